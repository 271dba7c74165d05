// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena_containers.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::engine {

/// Virtual time and its alarms.
///
/// An alarm that is due within `racing_ns` of the last moment at which nothing else could run races with the running
/// tasks; a later one waits for the next such moment. Measuring from that moment, and not from the present, keeps a
/// chain of short sleeps from running a long time-out down while the task that would answer is kept waiting.
class Clock {
public:
    /// Four jiffies.
    static constexpr Nanoseconds racing_ns = 16'000'000;

    /// What an alarm of the user's is for.
    enum class Purpose : std::uint8_t {
        /// A timer, or the pause in a polling loop: either may stand for a time-out.
        timer,
        /// It ends a wait for something other than time.
        timeout,
        /// Tests put their tasks in order with such sleeps, so tasks are not held back for one.
        lone_sleep,
    };

    struct Alarm {
        void (*ring)(void*);
        void* argument;
        Party party;
        Purpose purpose = Purpose::timer;
    };

    [[nodiscard]] Nanoseconds now() const { return now_; }
    void pass(Nanoseconds span) { now_ += span; }
    void note_idle() { racing_until_ = now_ + racing_ns; }

    AlarmId set(Nanoseconds deadline, const Alarm& alarm);
    void cancel(AlarmId alarm);

    [[nodiscard]] bool has_alarm() const { return next_deadline_ != never; }
    [[nodiscard]] bool has_user_alarm() const { return user_alarms_ != 0; }
    /// One of the user's that is no lone sleep.
    [[nodiscard]] bool has_user_timeout() const { return user_alarms_ != lone_sleeps_; }
    /// One that is not a resident's.
    [[nodiscard]] bool has_foreground_alarm() const { return foreground_alarms_ != 0; }
    [[nodiscard]] Nanoseconds next_deadline() const { return next_deadline_; }
    [[nodiscard]] const Alarm& next_alarm() const { return alarms_.begin()->second; }
    [[nodiscard]] bool alarm_races() const { return next_deadline_ <= racing_until_ || next_deadline_ <= now_; }
    /// Moves to the first alarm and rings it.
    void ring_next();

    /// How many times every foreground alarm has been replaced by a newer one since `restart_generations`.
    [[nodiscard]] std::uint64_t generations() const { return generations_; }
    void restart_generations();

private:
    void erase(arena::Map<AlarmId, Alarm>::iterator alarm);
    void start_generation();

    Nanoseconds now_ = 0;
    Nanoseconds racing_until_ = racing_ns;
    Nanoseconds next_deadline_ = never;
    std::uint64_t serial_ = 0;
    std::uint64_t generations_ = 0;
    std::uint64_t last_old_serial_ = 0;
    std::size_t old_alarms_ = 0;
    std::size_t user_alarms_ = 0;
    std::size_t lone_sleeps_ = 0;
    std::size_t foreground_alarms_ = 0;
    arena::Map<AlarmId, Alarm> alarms_;
};

}  // namespace verbsim::engine
