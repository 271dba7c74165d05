// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <thread>

#include "core/base/arena.hpp"
#include "core/engine/threaded/engine.hpp"
#include "core/engine/threaded/state.hpp"
#include "core/engine/tick.hpp"

namespace verbsim::engine {
namespace {

using Lock = ThreadedState::Lock;

constexpr Nanoseconds hang_check_period_ns = 50'000'000;
constexpr Nanoseconds parking_check_period_ns = 200'000;

/// Gives the time of the next tick.
Nanoseconds count_ticks(Nanoseconds now) {
    const Tick* tick = arena::part_if_started<Tick>();
    if (tick == nullptr || tick->period_ns == 0) {
        return never;
    }
    __atomic_store_n(tick->counter, tick->start + now / tick->period_ns, __ATOMIC_RELAXED);
    return (now / tick->period_ns + 1) * tick->period_ns;
}

}  // namespace

Nanoseconds ThreadedEngine::now() {
    return static_cast<Nanoseconds>(std::chrono::nanoseconds(ThreadedState::Clock::now() - state_->start).count());
}

AlarmId ThreadedEngine::set_alarm(Nanoseconds deadline, void (*ring)(void*), void* argument, Party /*party*/) {
    ThreadedState& state = *state_;
    const Lock lock(state.mutex);
    const AlarmId id{deadline, ++state.last_alarm_serial};
    if (deadline != never &&
        state.alarms.emplace(id, ThreadedState::Alarm{ring, argument}).first == state.alarms.begin()) {
        state.clock_changed.notify_one();
    }
    return id;
}

void ThreadedEngine::cancel_alarm(AlarmId alarm) {
    const Lock lock(state_->mutex);
    state_->alarms.erase(alarm);
}

void ThreadedEngine::keep_time() {
    ThreadedState& state = *state_;
    Lock lock(state.mutex);
    for (Nanoseconds next_check = now() + hang_check_period_ns; !state.halted;) {
        const Nanoseconds next_alarm = state.alarms.empty() ? never : state.alarms.begin()->first.deadline;
        const Nanoseconds next_tick = count_ticks(now());
        const bool parking = state.phase == ThreadedState::Phase::parking;
        if (parking && state.running == 0) {
            state.phase = state.live.empty() ? ThreadedState::Phase::running : ThreadedState::Phase::paused;
            return;
        }
        if (next_check <= now()) {
            if (reports_hang()) {
                state.halted = true;
            }
            next_check = now() + hang_check_period_ns;
        } else if (next_alarm <= now()) {
            const ThreadedState::Alarm alarm = state.alarms.extract(state.alarms.begin()).mapped();
            ++state.running;
            lock.unlock();
            alarm.ring(alarm.argument);
            lock.lock();
            --state.running;
        } else {
            const Nanoseconds next_look = parking ? now() + parking_check_period_ns : next_check;
            state.clock_changed.wait_until(lock, state.time_point(std::min({next_alarm, next_look, next_tick})));
        }
    }
}

/// A parked task's state holds still, since it needs the mutex to go on. Only when all are parked does everyone's.
bool ThreadedEngine::reports_hang() {
    std::vector<Task*> tasks = state_->parked_tasks();
    if (state_->running != 0 || state_->next_event() != never) {
        std::erase_if(tasks, [](const Task* task) { return !task->wait->acquires; });
        return observer_.find_deadlock(tasks);
    }
    if (!observer_.find_deadlock(tasks)) {
        observer_.on_stall(Stall::nothing_can_run, tasks);
    }
    return true;
}

bool ThreadedEngine::settle(Nanoseconds span, std::uint64_t steps) {
    constexpr Nanoseconds step_ns = 20'000;
    constexpr std::chrono::microseconds poll_period(200);
    ThreadedState& state = *state_;
    const Nanoseconds deadline = now() + span;
    Nanoseconds busy_deadline = now() + steps * step_ns;
    for (;; std::this_thread::sleep_for(poll_period)) {
        switch_point(Action::pause, nullptr, {});
        const Lock lock(state.mutex);
        // A periodic timer's handler is no task that never rests.
        busy_deadline = state.running > 1 ? busy_deadline : now() + steps * step_ns;
        if (state.running > 1 ? now() > busy_deadline : state.next_event() > deadline) {
            return state.running > 1 || state.next_event() != never;
        }
    }
}

}  // namespace verbsim::engine
