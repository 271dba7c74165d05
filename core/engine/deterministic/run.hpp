// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/engine/strategy.hpp"

namespace verbsim::engine {

class DeterministicEngine;

/// An alarm that rings counts as this many steps towards the limit, which is about what it costs.
inline constexpr std::uint64_t steps_per_alarm = 4;
/// And this many of a module's memory accesses count as one.
inline constexpr std::uint64_t accesses_per_step = 16;
/// Twice what a timer takes that fires at every tick for a day.
inline constexpr std::uint64_t default_step_limit = 500'000'000;

/// How often in one run the user's tasks may stand still for a time-out, and with `race_timeouts` how many alarms may
/// ring early. A periodic timer would otherwise take over the run.
inline constexpr std::uint32_t most_holds = 4;
inline constexpr std::uint32_t most_early_alarms = 8;
/// The shortest of the long stays. There an alarm counts as `stay_steps_per_alarm`.
inline constexpr std::uint64_t long_stay_steps = 16'000;
inline constexpr std::uint64_t stay_steps_per_alarm = 50;

/// The engine's bounds that have kept something out of a run.
struct Bounds {
    /// `most_holds`, and `most_early_alarms`.
    bool timeouts = false;
    bool early_alarms = false;
    /// The modules' stay ended while they still had something to do.
    bool stay = false;
};

struct RunOptions {
    /// For `entropy` and for what the engine decides alone.
    std::uint64_t seed = 0;
    std::uint64_t step_limit = default_step_limit;
    /// Any alarm may ring while tasks can still run.
    bool race_timeouts = false;
    /// Tell the observer of every step and handover.
    bool trace_order = false;
    /// The tasks and alarms that are left stay, for the machine's snapshot, which must be taken next.
    bool boot = false;
};

struct RunResult {
    std::uint64_t steps = 0;
    std::uint32_t preemptions = 0;
    /// Some step or number could have gone another way.
    bool had_choice = false;
    /// The engine made such a choice itself, so the strategy did not see them all.
    bool chose_alone = false;
    /// The watchdog ended it, so it took far longer than its steps suggest.
    bool spun = false;
    /// As `Engine::timed_out_early`.
    bool timed_out_early = false;
    Bounds bounds = {};
    /// Of the sequence of tasks and sites; comparable within one process.
    std::uint64_t digest = 0;
    /// What the strategy answered: each step's task, the numbers, and the deviations that it took.
    std::vector<std::uint32_t> picks;
    std::vector<std::uint32_t> numbers;
    std::vector<Deviation> deviations = {};

    [[nodiscard]] Decisions decisions() const;
};

}  // namespace verbsim::engine
