// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/frames.hpp"

/// What the top of a blocked task's stack says about its wait.
namespace verbsim::sim::reader {

enum class WaitKind : std::uint8_t {
    /// The trace shows only the scheduler, as for wait_event(), or leaves that out too.
    unknown,
    mutex,
    rwsem,
    spinlock,
    semaphore,
    socket,
    completion,
    work,
    workqueue,
    timer,
    srcu,
    rcu,
    io,
    page,
    thread,
    sleep,
};

struct Wait {
    WaitKind kind = WaitKind::unknown;
    Mode mode = Mode::unknown;
    /// The lock that a wrapper such as rtnl_lock() stands for.
    std::string_view lock = {};
};

/// Empty unless the function is locking, waiting or scheduling.
std::optional<Wait> wait_named(std::string_view function);

struct Blockage {
    Wait wait;
    /// Of the innermost frame that is not locking, waiting or scheduling; the stack's size if there is none.
    std::size_t position = 0;
};

Blockage blockage_of(const Stack& stack);

/// One that has an owner.
constexpr bool is_lock(WaitKind kind) {
    return kind == WaitKind::mutex || kind == WaitKind::rwsem || kind == WaitKind::spinlock ||
           kind == WaitKind::semaphore || kind == WaitKind::socket;
}

/// "a mutex", "a completion".
std::string_view description_of(WaitKind kind);

/// Whether a task that sleeps there merely has nothing to do.
bool is_idle_in(std::string_view function);

}  // namespace verbsim::sim::reader
