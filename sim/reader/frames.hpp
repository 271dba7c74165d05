// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "sim/reader/splat.hpp"

/// What a stack says about the lock that is taken at its top.
namespace verbsim::sim::reader {

enum class Type : std::uint8_t {
    unknown,
    mutex,
    rwsem,
    spinlock,
    raw_spinlock,
    rwlock,
    rcu,
    srcu,
    work,
    workqueue,
    timer
};

constexpr bool spins(Type type) {
    return type == Type::spinlock || type == Type::raw_spinlock || type == Type::rwlock;
}

/// What a spinning lock turns off as it is taken.
enum class Masking : std::uint8_t { none, bottom_halves, interrupts };

struct Operation {
    Type type = Type::unknown;
    Mode mode = Mode::unknown;
    Masking masking = Masking::none;
    bool cancels = false;
    bool allocates = false;
    /// It is a trylock that is repeated until it succeeds.
    bool polls = false;
    /// The workqueue code takes the lock as it starts an item: nobody waits here.
    bool starts_work = false;
    /// The kernel function that was called, and the function that called it. Either may be empty.
    std::string function = {};
    std::string caller = {};
};

/// Without leading underscores and "raw_".
std::string_view bare(std::string_view function);

/// For one function, such as down_read; the type is unknown if it is no locking function.
Operation operation_named(std::string_view function);

Operation operation_of(const Stack& stack);

/// The function that a work item or timer runs in this stack, if any.
std::string callback_of(const Stack& stack);

Interrupt interrupt_of(const Stack& stack);

/// The frame that shows the stack to be from boot, probing or the loading of a module, if any.
std::string start_up_frame(const Stack& stack);

}  // namespace verbsim::sim::reader
