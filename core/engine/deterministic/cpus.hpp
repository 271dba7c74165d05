// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/engine/deterministic/fiber.hpp"

namespace verbsim::engine {

/// The pool of CPU numbers, and where handlers may land.
///
/// A task has no CPU until it asks for one or raises a handler, and then keeps it while it stays atomic. A handler
/// shares the CPU of the task under it.
class Cpus {
public:
    /// -1 if every CPU is leased.
    int cpu_of(Fiber& task);
    void release(Fiber& task);

    /// Ties a handler that has not started to the raiser's CPU.
    void pin(Fiber& handler, Fiber& raiser);
    [[nodiscard]] bool can_start(const Fiber& handler) const;

    /// The task on which a pinned handler has to land; null if it is free to land anywhere.
    [[nodiscard]] Fiber* forced_host(const Fiber& handler) const;
    /// Landing on a task that is not atomic is the same as not running that task, so only atomic ones are offered.
    [[nodiscard]] static bool may_host(const Fiber& task, const Fiber& handler);
    /// `host` is null for an idle CPU.
    void start(Fiber& handler, Fiber* host);

private:
    [[nodiscard]] bool has_pending(int cpu) const;
    void lease(Fiber& task, int cpu);

    std::array<Fiber*, cpu_count> tenants_{};
    /// In the order in which they were raised.
    arena::Vector<Fiber*> pinned_;
};

}  // namespace verbsim::engine
