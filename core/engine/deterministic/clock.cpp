// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/clock.hpp"

#include <algorithm>

namespace verbsim::engine {

AlarmId Clock::set(Nanoseconds deadline, const Alarm& alarm) {
    const AlarmId id{deadline, ++serial_};
    if (deadline != never) {
        alarms_.emplace(id, alarm);
        next_deadline_ = std::min(next_deadline_, deadline);
        user_alarms_ += alarm.party == Party::user ? 1 : 0;
        lone_sleeps_ += alarm.purpose == Purpose::lone_sleep ? 1 : 0;
        foreground_alarms_ += alarm.party != Party::resident ? 1 : 0;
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
    old_alarms_ = foreground_alarms_;
}

void Clock::erase(arena::Map<AlarmId, Alarm>::iterator alarm) {
    if (alarm->second.party != Party::resident) {
        --foreground_alarms_;
        user_alarms_ -= alarm->second.party == Party::user ? 1 : 0;
        lone_sleeps_ -= alarm->second.purpose == Purpose::lone_sleep ? 1 : 0;
        old_alarms_ -= alarm->first.serial <= last_old_serial_ ? 1 : 0;
    }
    alarms_.erase(alarm);
    next_deadline_ = alarms_.empty() ? never : alarms_.begin()->first.deadline;
}

}  // namespace verbsim::engine
