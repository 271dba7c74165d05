// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How long things may take: how long the first task lets the others run, time-outs that come early, and waits that
// last too long.
#include <algorithm>
#include <array>

#include "core/engine/deterministic/engine.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

constexpr Nanoseconds hour_ns = 3'600'000'000'000;

/// By the value of Deviation::Kind::stay. A long stay also lasts while any of the user's alarms is set.
struct StayLength {
    Nanoseconds span;
    std::uint64_t steps;
};
constexpr std::array<StayLength, 4> stay_lengths{
    {{usual_stay_ns, usual_stay_steps}, {hour_ns / 12, long_stay_steps}, {hour_ns, 256'000}, {hour_ns, 4'000'000}}};

/// The user's tasks are let go after this many steps, whether or not a time-out has come.
constexpr std::uint64_t most_held_steps = 50'000;

/// Longer than any of a core's protocols takes to give up.
constexpr Nanoseconds longest_core_wait_ns = hour_ns;
/// Linux reports an uninterruptible wait after two minutes, but such a wait may yet end. One is taken for a hang after
/// more than a day or, if that would take long to reach, after two hours.
constexpr Nanoseconds hung_ns = 25 * hour_ns;
constexpr Nanoseconds hung_when_busy_ns = 2 * hour_ns;
constexpr std::uint64_t busy_steps = 10'000'000;

}  // namespace

bool DeterministicEngine::settle(Nanoseconds span, std::uint64_t steps) {
    release_held();
    if (state_.ready.size() > 1 || state_.clock.has_alarm()) {
        state_.settler = &as_fiber(current());
        state_.settle_deadline = now() + span;
        state_.settle_step = this->steps() + steps;
        state_.next_health_check_step = std::min(state_.next_health_check_step, state_.settle_step);
        state_.plain_until_step = 0;
        park({.call = {"settle", 0}, .idle = true}, never);
    }
    return state_.ready.size() > 1 || state_.clock.has_alarm();
}

void DeterministicEngine::stay_loaded(bool can_unload) {
    release_held();
    depends_on(nullptr);
    state_.init_is_over = true;
    if (state_.ready.size() == 1 && !state_.clock.has_foreground_alarm()) {
        return;
    }
    if (can_unload && deviate(Deviation::Kind::unload, 2) != 0) {
        return;
    }
    // If nothing is left of the user's, a longer stay would be the same.
    const bool can_vary = can_unload || state_.clock.has_user_alarm() || others_are_busy();
    const std::uint32_t length =
        std::max(can_vary ? deviate(Deviation::Kind::stay, stay_lengths.size()) : 0, can_unload ? 0U : 1U);
    state_.stay = {.is_on = true, .is_long = length != 0, .can_unload = can_unload};
    settle(stay_lengths[length].span, stay_lengths[length].steps);
    state_.stay = {};
    state_.waits_count_from = now();
}

bool DeterministicEngine::end_settling(bool idle) {
    const Clock& clock = state_.clock;
    const RunState::Stay& stay = state_.stay;
    const bool is_quiet =
        idle && !(stay.is_long && clock.has_user_alarm()) &&
        (clock.next_deadline() > state_.settle_deadline || (stay.is_on && !clock.has_foreground_alarm()));
    if (!is_quiet && steps() < state_.settle_step) {
        return false;
    }
    result_.bounds.stay |= stay.is_on && (clock.has_user_alarm() || (!is_quiet && !state_.ready.empty()));
    wake_settler();
    return true;
}

void DeterministicEngine::wake_settler() {
    wake(*std::exchange(state_.settler, nullptr));
}

void DeterministicEngine::offer_unload() {
    if (state_.settler != nullptr && state_.stay.can_unload && deviate(Deviation::Kind::unload, 2) != 0) {
        wake_settler();
    }
}

void DeterministicEngine::offer_timeout(const Fiber* previous) {
    const bool polls = previous != nullptr && previous->starts_to_poll_clock();
    if (state_.hold != RunState::Hold::none || !(polls || state_.clock.has_user_timeout())) {
        return;
    }
    const auto can_be_held = [&](const Task* task) {
        return task->party == Party::user && !as_fiber(*task).set_distant_alarm && !(polls && task == previous);
    };
    if (std::none_of(state_.ready.begin(), state_.ready.end(), can_be_held)) {
        return;
    }
    if (state_.holds == most_holds) {
        result_.bounds.timeouts = true;
        return;
    }
    const std::uint32_t length = deviate(Deviation::Kind::timeout, polls ? 2 : 3);
    if (length == 0) {
        return;
    }
    ++state_.holds;
    state_.hold = length == 1 && !polls ? RunState::Hold::until_an_alarm : RunState::Hold::while_alarms_last;
    state_.release_step = steps() + most_held_steps;
    state_.waits_count_from = now();
    std::copy_if(state_.ready.begin(), state_.ready.end(), std::back_inserter(state_.held), can_be_held);
    for (Task* task : state_.held) {
        as_fiber(*task).held = true;
        state_.update_readiness(as_fiber(*task));
    }
}

void DeterministicEngine::release_held() {
    if (state_.hold == RunState::Hold::none) {
        return;
    }
    state_.waits_count_from = now();
    for (Task* task : state_.held) {
        as_fiber(*task).held = false;
        state_.update_readiness(as_fiber(*task));
    }
    state_.held.clear();
    state_.hold = RunState::Hold::none;
}

void DeterministicEngine::look_for_long_wait() {
    if (state_.stay.is_on || state_.hold != RunState::Hold::none) {
        return;
    }
    const auto time_since = [this](Nanoseconds start) { return now() - std::max(start, state_.waits_count_from); };
    if (!state_.clock.has_user_alarm() && time_since(state_.user_active_at) > longest_core_wait_ns) {
        stall(Stall::endless_loop);
    }
    for (const Task* task : state_.live) {
        const Fiber& fiber = as_fiber(*task);
        const bool is_blocked = task->wait != nullptr && !task->wait->idle && task->party != Party::resident &&
                                (!task->timed || (fiber.waits_again && !task->daemon));
        const Nanoseconds longest = steps() - task->rested_step > busy_steps ? hung_when_busy_ns : hung_ns;
        if (is_blocked && time_since(fiber.waiting_since) > longest) {
            stall(Stall::long_wait);
        }
    }
}

}  // namespace verbsim::engine
