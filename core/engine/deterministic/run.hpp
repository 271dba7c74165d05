// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/engine/strategy.hpp"

namespace verbsim::engine {

class DeterministicEngine;

/// An alarm that rings counts as this many steps towards the limit, so that endless sleeping meets it soon too.
inline constexpr std::uint64_t steps_per_alarm = 50;
/// And this many of a module's memory accesses count as one.
inline constexpr std::uint64_t accesses_per_step = 16;
inline constexpr std::uint64_t default_step_limit = 50'000'000;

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
    /// Of the sequence of tasks and sites; comparable within one process.
    std::uint64_t digest = 0;
    /// What the strategy answered: each step's task, and the numbers.
    std::vector<std::uint32_t> picks;
    std::vector<std::uint32_t> numbers;

    [[nodiscard]] Decisions decisions() const;
};

}  // namespace verbsim::engine
