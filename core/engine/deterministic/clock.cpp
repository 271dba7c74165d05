// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/clock.hpp"

#include <algorithm>

namespace verbsim::engine {

AlarmId Clock::set(Nanoseconds deadline, void (*ring)(void*), void* argument) {
    const AlarmId id{deadline, ++serial_};
    if (deadline != never) {
        alarms_.emplace(id, Alarm{ring, argument});
        next_deadline_ = std::min(next_deadline_, deadline);
    }
    return id;
}

void Clock::cancel(AlarmId alarm) {
    if (const auto found = alarms_.find(alarm); found != alarms_.end()) {
        erase(found);
    }
}

void Clock::ring_next() {
    if (old_alarms_ == 0) {
        ++generations_;
        start_generation();
    }
    const Alarm alarm = alarms_.begin()->second;
    now_ = std::max(now_, next_deadline_);
    erase(alarms_.begin());
    alarm.ring(alarm.argument);
}

void Clock::restart_generations() {
    generations_ = 0;
    start_generation();
}

void Clock::start_generation() {
    last_old_serial_ = serial_;
    old_alarms_ = alarms_.size();
}

void Clock::erase(arena::Map<AlarmId, Alarm>::iterator alarm) {
    if (alarm->first.serial <= last_old_serial_) {
        --old_alarms_;
    }
    alarms_.erase(alarm);
    next_deadline_ = alarms_.empty() ? never : alarms_.begin()->first.deadline;
}

}  // namespace verbsim::engine
