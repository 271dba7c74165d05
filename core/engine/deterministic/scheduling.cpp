// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/engine/deterministic/cpus.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

/// With --race-timeouts. A periodic timer would otherwise take over the run.
constexpr std::uint32_t most_early_alarms = 8;
/// A loop is endless once random, fair scheduling has led to no new state in this many steps, and every sleeper has
/// been round this many times.
constexpr std::uint64_t endless_steps = 20'000;
constexpr std::uint64_t endless_generations = 64;

}  // namespace

Fiber& DeterministicEngine::next_task(Fiber* previous) {
    for (;;) {
        if (steps() >= state_.next_health_check_step) {
            check_health();
        }
        const bool plain = state_.pinned_handlers == 0 && state_.loops.stale_steps() == 0 && !state_.crowded;
        state_.plain_until_step = plain ? std::min(state_.next_health_check_step, guided_steps) : 0;
        std::span<Task* const> tasks = state_.ready;
        const bool alarm_races = state_.clock.alarm_races() || (options_.race_timeouts && state_.clock.has_alarm() &&
                                                                state_.early_alarms < most_early_alarms);
        if (alarm_races || state_.pinned_handlers != 0 || state_.loops.stale_steps() != 0 ||
            tasks.size() > most_candidates) {
            gather_candidates(previous);
            if (alarm_races && !candidates_.empty()) {
                candidates_.push_back(&state_.clock_task);
            }
            tasks = candidates_;
        }

        Task* chosen = nullptr;
        bool idle = false;
        if (!tasks.empty()) {
            chosen = steps() < guided_steps ? ask_strategy(tasks, previous) : choose_alone(tasks);
        } else {
            chosen = choose_among_repeaters();
            idle = true;
        }
        if (chosen == nullptr) {
            continue;
        }
        if (chosen != &state_.clock_task) {
            return as_fiber(*chosen);
        }
        ring_alarm(idle);
    }
}

void DeterministicEngine::check_health() {
    if (steps() + state_.extra_steps >= options_.step_limit || now() > time_limit) {
        stall(Stall::step_limit);
    }
    find_deadlock();
    // The look for a deadlock takes time in proportion to the tasks, so it is spaced in proportion too.
    state_.next_health_check_step = steps() + 256 + 8 * state_.live.size();
    if (state_.settler != nullptr && !end_settling(false)) {
        state_.next_health_check_step = std::min(state_.next_health_check_step, state_.settle_step);
    }
}

void DeterministicEngine::find_deadlock() {
    if (std::exchange(state_.deadlock_possible, false) && observer_.find_deadlock(tasks())) {
        halt();
    }
}

bool DeterministicEngine::end_settling(bool idle) {
    if (steps() < state_.settle_step && !(idle && state_.clock.next_deadline() > state_.settle_deadline)) {
        return false;
    }
    wake(*std::exchange(state_.settler, nullptr));
    return true;
}

/// The ready tasks that can start and that are not going round in vain.
void DeterministicEngine::gather_candidates(Fiber* previous) {
    candidates_.clear();
    // Among thousands, a look at each task would miss the cache.
    const bool all_can_go = state_.pinned_handlers == 0 && state_.loops.stale_steps() == 0;
    const auto offer = [&](Fiber& task) {
        if (all_can_go ||
            (!state_.loops.repeats(task) && (task.started() || task.cpu < 0 || arena::part<Cpus>().can_start(task)))) {
            candidates_.push_back(&task);
        }
    };
    const std::size_t count = state_.ready.size();
    std::size_t start = 0;
    if (count > most_candidates) {
        start = state_.own_choices.below(count);
        result_.chose_alone = true;
    }
    if (previous != nullptr && previous->ready_index != Fiber::nowhere) {
        offer(*previous);
    }
    for (std::size_t index = 0; index < count && candidates_.size() < most_candidates; ++index) {
        Fiber& task = as_fiber(*state_.ready[start + index < count ? start + index : start + index - count]);
        if (&task != previous) {
            offer(task);
        }
    }
}

/// No task has anything new to do. Gives a task that repeats itself, the clock, or null after waking the settler.
Task* DeterministicEngine::choose_among_repeaters() {
    constexpr std::uint64_t rounds_before_alarm = 8;
    candidates_.clear();
    for (Task* task : state_.ready) {
        if (state_.loops.repeats(as_fiber(*task))) {
            candidates_.push_back(task);
        }
    }
    const std::uint64_t stale_steps = state_.loops.stale_steps();
    if (stale_steps < endless_steps) {
        state_.clock.restart_generations();
    } else if (!state_.clock.has_alarm() || state_.clock.generations() >= endless_generations) {
        stall(candidates_.empty() && !state_.clock.has_alarm() ? Stall::nothing_can_run : Stall::endless_loop);
    }
    const bool idle = candidates_.empty() || (stale_steps > rounds_before_alarm * candidates_.size() &&
                                              state_.own_choices.below(rounds_before_alarm) == 0);
    if (idle && state_.settler != nullptr && end_settling(true)) {
        return nullptr;
    }
    if (idle && state_.clock.has_alarm()) {
        return &state_.clock_task;
    }
    if (candidates_.empty()) {
        stall(Stall::nothing_can_run);
    }
    return choose_alone(candidates_);
}

Task* DeterministicEngine::choose_alone(std::span<Task* const> tasks) {
    if (tasks.size() > 1) {
        result_.had_choice = true;
        result_.chose_alone = true;
    }
    return tasks[state_.own_choices.below(tasks.size())];
}

void DeterministicEngine::ring_alarm(bool idle) {
    // A time-out must not get to report a hang that is already certain as some lesser failure.
    if (state_.live.size() <= most_candidates) {
        find_deadlock();
    }
    if (!idle && !state_.clock.alarm_races()) {
        ++state_.early_alarms;
    }
    state_.extra_steps += steps_per_alarm;
    Task* self = std::exchange(detail::current_task, nullptr);
    state_.clock.ring_next();
    detail::current_task = self;
    if (idle) {
        state_.clock.note_idle();
    }
}

std::uint32_t DeterministicEngine::choose(std::uint32_t count) {
    if (count <= 1) {
        return 0;
    }
    result_.had_choice = true;
    note_progress();
    if (steps() >= guided_steps) {
        result_.chose_alone = true;
        return state_.own_choices.below(count);
    }
    return result_.numbers.emplace_back(strategy_->number(count));
}

}  // namespace verbsim::engine
