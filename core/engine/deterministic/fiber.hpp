// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/engine/engine.hpp"

namespace verbsim::engine {

/// A task as the deterministic engine sees it.
struct Fiber : Task {
    static constexpr std::uint32_t nowhere = ~0U;

    /// Its registers while another fiber runs; null until its first step.
    void* saved_context = nullptr;
    std::uint32_t live_index = nowhere;
    std::uint32_t ready_index = nowhere;
    std::uint32_t atomic_index = nowhere;

    bool timed_out = false;
    AlarmId timeout;

    /// The CPU that it leases or, for a handler that has not started, the one on which it was raised; else -1.
    int cpu = -1;
    /// The task under this handler.
    Fiber* host = nullptr;

    std::uint32_t relaxed = 0;
    std::uint32_t steps_since_relax = 0;
    /// Equal to the loop monitor's epoch while it goes round in vain.
    std::uint64_t repeats_in_epoch = 0;

    [[nodiscard]] bool started() const { return !stack.empty(); }
};

inline Fiber& as_fiber(Task& task) {
    return static_cast<Fiber&>(task);
}

inline const Fiber& as_fiber(const Task& task) {
    return static_cast<const Fiber&>(task);
}

}  // namespace verbsim::engine
