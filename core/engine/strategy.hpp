// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/engine/deviation.hpp"
#include "core/engine/task.hpp"

namespace verbsim::engine {

/// The clock is offered like a task. Its step moves time to the next alarm and rings it. It is `timed` if that would
/// make one of the user's waits time out early.
inline constexpr std::uint32_t clock_task_id = 0;

struct Choice {
    /// Never empty, and in no useful order. Each task's `step` is what it would do.
    std::span<Task* const> tasks;
    /// The task that took the last step, if it is among `tasks`. To pick another is to preempt it.
    Task* previous;
    /// How often `previous` has said, in a row, that it is waiting for someone else.
    std::uint32_t previous_relaxed;
};

/// Decides a schedule. It lives outside the machine, and is asked at each step, even if there is only one task.
///
/// The engine decides alone, fairly and from the run's seed, when every task is going round a loop that changes
/// nothing, and after `guided_steps`: so no strategy can starve a task for ever.
class Strategy {
public:
    virtual ~Strategy() = default;

    /// `seed` differs from schedule to schedule.
    virtual void begin(std::uint64_t seed) = 0;
    /// One of `choice.tasks`, or null to abandon the run.
    virtual Task* pick(const Choice& choice) = 0;
    /// From 0 to `count - 1`, where 0 is the most ordinary outcome.
    virtual std::uint32_t number(std::uint32_t count) = 0;
    /// The value of a deviation, below `count`; 0 declines it. It is asked only for the kinds in `deviations`.
    virtual std::uint32_t deviate(Deviation::Kind /*kind*/, std::uint32_t /*occasion*/, std::uint32_t /*count*/) {
        return 0;
    }
    /// As `Engine::depends_on`, in a run with `trace_order`.
    virtual void depends_on(const void* /*object*/) {}

    /// The kinds of deviation that it wants to be offered in this run.
    unsigned deviations = 0;

    /// With this set for a run, a task that comes to an unlock straight from the lock goes on, and the strategy is not
    /// asked. Tasks that only wait for locks cannot tell (Lipton, CACM 1975), unless an interrupt could land there.
    bool fuses_unlocks = false;
};

inline constexpr std::uint64_t guided_steps = 100'000;

/// What a strategy answered in one run. With the seed, it is all that a replay needs.
struct Decisions {
    struct Turn {
        std::uint32_t task;
        std::uint32_t steps;

        friend bool operator==(const Turn&, const Turn&) = default;
    };

    std::vector<Turn> turns;
    std::vector<std::uint32_t> numbers;
    std::vector<Deviation> deviations = {};

    friend bool operator==(const Decisions&, const Decisions&) = default;
};

}  // namespace verbsim::engine
