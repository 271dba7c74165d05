// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/engine/engine.hpp"

namespace verbsim::engine {

/// A task that has relaxed this often, with few steps between, is only waiting.
inline constexpr std::uint32_t spin_count = 4;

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
    /// When its wait began. A core's loop of timed waits at one place counts as one wait, and sets `waits_again`.
    Nanoseconds waiting_since = 0;
    bool waits_again = false;
    Site last_wait_site = 0;
    /// Since its last wait it has set a timer that is far off, and that would not catch up with it on any real machine.
    bool set_distant_alarm = false;
    /// It could run, but stands still so that a time-out can come.
    bool held = false;

    /// The CPU that it leases or, for a handler that has not started, the one on which it was raised; else -1.
    int cpu = -1;
    /// Where it was last seen, or -1.
    int last_cpu = -1;
    /// It is counted as taking up a CPU.
    bool occupies = false;
    /// The task under this handler.
    Fiber* host = nullptr;

    std::uint32_t relaxed = 0;
    std::uint32_t steps_since_relax = 0;
    /// Equal to the loop monitor's epoch while it goes round in vain.
    std::uint64_t repeats_in_epoch = 0;

    [[nodiscard]] bool started() const { return !stack.empty(); }
    [[nodiscard]] bool starts_to_poll_clock() const {
        return relaxed == spin_count && steps_since_relax == 0 && reads_clock && party == Party::user;
    }
};

inline Fiber& as_fiber(Task& task) {
    return static_cast<Fiber&>(task);
}

inline const Fiber& as_fiber(const Task& task) {
    return static_cast<const Fiber&>(task);
}

}  // namespace verbsim::engine
