// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/engine/deterministic/engine.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

/// A loop is endless once random, fair scheduling has led to no new state in this many steps, and every sleeper has
/// been round this many times.
constexpr std::uint64_t endless_steps = 20'000;
constexpr std::uint64_t endless_generations = 64;
constexpr std::uint64_t pointless_steps = 256;
constexpr std::uint64_t pointless_generations = 4;

}  // namespace

Fiber& DeterministicEngine::next_task(Fiber* previous) {
    for (;;) {
        if (steps() >= state_.next_health_check_step) {
            check_health();
        }
        if ((strategy_->deviations & bit_of(Deviation::Kind::timeout)) != 0) {
            offer_timeout(previous);
        }
        const Clock& clock = state_.clock;
        const bool plain =
            !state_.cpus.restrict_tasks() && state_.loops.stale_steps() == 0 && state_.ready.size() <= most_candidates;
        state_.plain_until_step = plain ? std::min(state_.next_health_check_step, guided_steps) : 0;
        std::span<Task* const> tasks = state_.ready;
        const bool may_ring_early = options_.race_timeouts && clock.has_alarm();
        result_.bounds.early_alarms |= may_ring_early && state_.early_alarms >= most_early_alarms;
        const bool alarm_races = clock.alarm_races() || (may_ring_early && state_.early_alarms < most_early_alarms);
        if (alarm_races || !plain) {
            gather_candidates(previous);
            if (alarm_races && !candidates_.empty()) {
                state_.clock_task.timed =
                    clock.next_alarm().purpose == Clock::Purpose::timeout && clock.next_deadline() > now();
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
    if (steps() + state_.extra_steps >= options_.step_limit) {
        stall(Stall::step_limit);
    }
    if (!state_.stay.is_on && state_.hold == RunState::Hold::none && now() - state_.waits_count_from > time_limit) {
        stall(Stall::long_wait);
    }
    find_deadlock();
    if (state_.hold != RunState::Hold::none && steps() >= state_.release_step) {
        release_held();
    }
    offer_unload();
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

/// The ready tasks that have a CPU to run on and that are not going round in vain.
void DeterministicEngine::gather_candidates(Fiber* previous) {
    candidates_.clear();
    // Among thousands, a look at each task would miss the cache.
    const bool all_can_go = !state_.cpus.restrict_tasks() && state_.loops.stale_steps() == 0;
    const auto offer = [&](Fiber& task) {
        if (all_can_go ||
            (task.ready_index != Fiber::nowhere && !state_.loops.repeats(task) && state_.has_cpu_for(task))) {
            candidates_.push_back(&task);
        }
    };
    const std::size_t count = state_.ready.size();
    if (count > most_candidates && state_.cpus.all_occupied()) {
        for (Task* task : state_.atomic_tasks) {
            offer(as_fiber(*task));
        }
        for (Task* device : state_.devices) {
            if (!device->atomic()) {
                offer(as_fiber(*device));
            }
        }
        return;
    }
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

/// Gives up on tasks that have long done nothing new. True if that lets others go on.
bool DeterministicEngine::ends_repeating() {
    Clock& clock = state_.clock;
    // Staying loaded or holding tasks back has no more use, and need not prove anything.
    const bool is_optional = state_.hold != RunState::Hold::none || (state_.stay.is_long && state_.settler != nullptr);
    if (state_.loops.stale_steps() < (is_optional ? pointless_steps : endless_steps)) {
        clock.restart_generations();
        return false;
    }
    if (clock.has_foreground_alarm() &&
        clock.generations() < (is_optional ? pointless_generations : endless_generations)) {
        return false;
    }
    if (!is_optional) {
        stall(candidates_.empty() && !clock.has_alarm() ? Stall::nothing_can_run : Stall::endless_loop);
    }
    state_.hold != RunState::Hold::none ? release_held() : wake_settler();
    state_.loops.on_progress();
    return true;
}

/// No task has anything new to do. Gives a task that repeats itself, the clock, or null after letting another go on.
Task* DeterministicEngine::choose_among_repeaters() {
    constexpr std::uint64_t rounds_before_alarm = 8;
    candidates_.clear();
    for (Task* task : state_.ready) {
        if (state_.loops.repeats(as_fiber(*task)) && state_.has_cpu_for(as_fiber(*task))) {
            candidates_.push_back(task);
        }
    }
    if (ends_repeating()) {
        return nullptr;
    }
    const bool idle = candidates_.empty() || (state_.loops.stale_steps() > rounds_before_alarm * candidates_.size() &&
                                              state_.own_choices.below(rounds_before_alarm) == 0);
    if (idle && state_.hold != RunState::Hold::none) {
        if (state_.clock.has_user_timeout() && state_.clock.next_alarm().purpose != Clock::Purpose::lone_sleep) {
            return &state_.clock_task;
        }
        release_held();
        return nullptr;
    }
    // Outside a stay, the settler waits out a loop that is not meant to last, so that it can be shown to be endless.
    const bool is_quiet = idle && (state_.stay.is_on || std::all_of(candidates_.begin(), candidates_.end(),
                                                                    [](const Task* task) { return task->daemon; }));
    if (is_quiet && state_.settler != nullptr && end_settling(true)) {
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
    // Linux's watchdogs would report a longer one. A time-out of 30 s ends a little later than that.
    constexpr Nanoseconds longest_hold_ns = 31'000'000'000;
    if (idle && state_.hold != RunState::Hold::none &&
        state_.clock.next_deadline() > state_.waits_count_from + longest_hold_ns) {
        release_held();
        return;
    }
    // A time-out must not get to report a hang that is already certain as some lesser failure.
    if (state_.live.size() <= most_candidates) {
        find_deadlock();
    }
    constexpr std::uint64_t alarms_between_looks = 1024;
    if (idle && ++state_.idle_alarms % alarms_between_looks == 0) {
        look_for_long_wait();
    }
    Clock& clock = state_.clock;
    const bool is_early = !idle && !clock.alarm_races();
    const bool is_users = clock.next_alarm().party == Party::user;
    state_.early_alarms += is_early ? 1 : 0;
    result_.timed_out_early |= is_early || (idle ? state_.hold != RunState::Hold::none : state_.clock_task.timed);
    state_.extra_steps += steps_per_alarm;
    if (state_.stay.is_long) {
        state_.settle_step -= std::min(state_.settle_step, stay_steps_per_alarm);
    }
    Task* self = std::exchange(detail::current_task, nullptr);
    clock.ring_next();
    detail::current_task = self;
    if (is_users) {
        state_.user_active_at = now();
        if (state_.hold == RunState::Hold::until_an_alarm) {
            release_held();
        }
    }
    if (idle) {
        clock.note_idle();
        offer_unload();
    }
}

std::uint32_t DeterministicEngine::deviate(Deviation::Kind kind, std::uint32_t count) {
    if (count <= 1 || (strategy_->deviations & bit_of(kind)) == 0) {
        return 0;
    }
    result_.had_choice = true;
    if (steps() >= guided_steps) {
        result_.chose_alone = true;
        return 0;
    }
    const std::uint32_t occasion = state_.occasions[static_cast<std::size_t>(kind)]++;
    const std::uint32_t value = strategy_->deviate(kind, occasion, count);
    if (value != 0) {
        result_.deviations.push_back({kind, occasion, value});
        note_progress();
    }
    return value;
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
