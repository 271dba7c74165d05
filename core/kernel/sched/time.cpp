// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Clocks, sleeps and busy delays.
#include "core/abi/time.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/premise.hpp"
#include "core/check/report.hpp"
#include "core/engine/lockup.hpp"
#include "core/engine/tick.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

using engine::Nanoseconds;

constexpr Nanoseconds microsecond = 1'000;
constexpr Nanoseconds millisecond = 1'000'000;
constexpr Nanoseconds second = 1'000'000'000;
/// Drivers take a time of 0 to mean "never", so the monotonic clock does not start there.
constexpr Nanoseconds uptime_at_start = second;
/// 1 January 2025, the same in every run.
constexpr Nanoseconds wall_time_at_start = 1'735'689'600 * second;

struct Jiffies {
    /// How far a deviation has put it ahead.
    unsigned long offset = 0;
    /// It stands for a 32-bit machine's, whose `jiffies_64` does not wrap with it.
    bool wraps_alone = false;
    std::atomic<bool> has_been_read = false;
};

Nanoseconds read_clock(Call call) {
    engine::current().reads_clock = true;
    engine::get().note_progress();
    // A core stamps packets and files with the time, and polls no clock.
    if (machine().owner_of(call.site) != Owner::core) {
        engine::poll_point(20 * microsecond, call);
    }
    return engine::get().now();
}

/// Without the offset, which the first read chooses.
unsigned long read_ticks(Call call) {
    const unsigned long ticks = initial_jiffies + read_clock(call) / tick_ns;
    auto& state = arena::part<Jiffies>();
    if (state.has_been_read || state.has_been_read.exchange(true)) {
        return ticks;
    }
    if (const std::uint32_t way = engine::get().deviate(engine::Deviation::Kind::jiffies_wrap, 3); way != 0) {
        state.wraps_alone = way == 1;
        state.offset = state.wraps_alone ? ULONG_MAX - 1 - ticks : static_cast<std::uint32_t>(UINT32_MAX - 1 - ticks);
        check::note_premise(
            {state.wraps_alone ? "jiffies was about to wrap round, as it does five minutes after a 32-bit machine boots"
                               : "jiffies was about to outgrow 32 bits, as it does five minutes after boot",
             "Keep times in an unsigned long, and compare them with time_after() and its kin.",
             {{"It was first read", engine::origin_of(call)}}});
    }
    return ticks;
}

/// `never` if the time is too far off to count.
Nanoseconds after(unsigned long count, Nanoseconds unit) {
    const Nanoseconds now = engine::get().now();
    return count < (engine::never / 2 - now) / unit ? now + count * unit : engine::never;
}

/// Neither a wake-up nor a signal shortens it.
void sleep_until(Nanoseconds deadline, Call call) {
    unsigned word = 0;
    Guard guard(word);
    const engine::Wait wait{.call = call, .what = "time to pass"};
    while (sleep_once(guard, wait, Sleep::uninterruptible, deadline) != Woken::by_deadline) {
    }
}

long ticks_of(unsigned milliseconds) {
    if (milliseconds > std::numeric_limits<int>::max()) {
        return no_timeout / 2 - 1;
    }
    return static_cast<long>((milliseconds * millisecond + tick_ns - 1) / tick_ns);
}

void sleep_milliseconds(unsigned milliseconds, Call call) {
    if (milliseconds == 0) {
        engine::get().relax(microsecond, call);
        return;
    }
    check::might_schedule(call);
    sleep_until(deadline_after(ticks_of(milliseconds)), call);
}

void sleep_microseconds(unsigned long microseconds, Call call) {
    check::might_schedule(call);
    sleep_until(after(microseconds, microsecond), call);
}

/// When each task began its latest series of delays; `never` once that has been reported.
struct Spins {
    arena::Map<std::uint32_t, Nanoseconds> since_by_task;
};

/// Delays from one place with no other step between them are one, as are those of a tree's mdelay().
void expect_short_spin(Nanoseconds deadline, Call call) {
    const engine::Task& task = engine::current();
    Nanoseconds& since = arena::part<Spins>().since_by_task[task.id];
    if (task.step.call.site != call.site) {
        since = engine::get().now();
    }
    if (since != engine::never && deadline - since > engine::soft_lockup_seconds * second) {
        since = engine::never;
        check::report(Kind::livelock,
                      fmt::format("{} keeps its CPU in {}() for over {} seconds, which Linux calls a soft lockup.",
                                  task.name.data(), call.function, engine::soft_lockup_seconds),
                      call);
    }
}

void spin_until(Nanoseconds deadline, Call call) {
    if (engine::is_deterministic()) {
        expect_short_spin(deadline, call);
    }
    const engine::Wait wait{.call = call, .what = "time to pass", .spins = true};
    while (engine::get().park(wait, deadline)) {
    }
}

}  // namespace

unsigned long jiffies_now() {
    return initial_jiffies + engine::get().now() / tick_ns + arena::part<Jiffies>().offset;
}

Nanoseconds deadline_after(long ticks) {
    if (ticks == no_timeout) {
        return engine::never;
    }
    const Nanoseconds deadline = after(static_cast<unsigned long>(std::max(ticks, 0L)) + 1, tick_ns);
    return deadline == engine::never ? deadline : deadline - deadline % tick_ns;
}

long ticks_until(Nanoseconds deadline) {
    if (deadline == engine::never) {
        return no_timeout;
    }
    return std::max(static_cast<long>(deadline / tick_ns) - static_cast<long>(engine::get().now() / tick_ns) - 1, 0L);
}

extern "C" u64 get_jiffies_64() {
    const unsigned long ticks = read_ticks(caller("jiffies"));
    const auto& state = arena::part<Jiffies>();
    return ticks + (state.wraps_alone ? 0 : state.offset);
}
VERBSIM_EXPORT(get_jiffies_64);

extern "C" unsigned long verbsim_jiffies() {
    const unsigned long ticks = read_ticks(caller("jiffies"));
    return ticks + arena::part<Jiffies>().offset;
}
VERBSIM_EXPORT(verbsim_jiffies);

/// For code on real threads that reads `jiffies` as a variable.
extern "C" void verbsim_keep_jiffies(std::uint64_t* counter) {
    arena::part<engine::Tick>() = {counter, initial_jiffies, tick_ns};
}
VERBSIM_EXPORT(verbsim_keep_jiffies);

extern "C" ktime_t ktime_get() {
    return static_cast<ktime_t>(uptime_at_start + read_clock(caller()));
}
VERBSIM_EXPORT(ktime_get);

extern "C" ktime_t ktime_get_real() {
    return static_cast<ktime_t>(wall_time_at_start + read_clock(caller()));
}
VERBSIM_EXPORT(ktime_get_real);

extern "C" void msleep(unsigned milliseconds) {
    sleep_milliseconds(milliseconds, caller());
}
VERBSIM_EXPORT(msleep);

extern "C" unsigned long msleep_interruptible(unsigned milliseconds) {
    const Call call = caller();
    long ticks = ticks_of(milliseconds);
    engine::switch_point(engine::Action::read, &current_thread(), call);
    if (ticks != 0) {
        check::might_schedule(call);
    }
    while (ticks != 0 && !signal_ends(Sleep::interruptible)) {
        set_state(TASK_INTERRUPTIBLE, call);
        ticks = schedule_for(ticks, nullptr, call);
    }
    return static_cast<unsigned>(static_cast<unsigned long>(ticks) * (tick_ns / millisecond));
}
VERBSIM_EXPORT(msleep_interruptible);

extern "C" void ssleep(unsigned seconds) {
    sleep_milliseconds(seconds * 1000, caller());
}
VERBSIM_EXPORT(ssleep);

extern "C" void usleep_range(unsigned long least_us, unsigned long /*most_us*/) {
    sleep_microseconds(least_us, caller());
}
VERBSIM_EXPORT(usleep_range);

extern "C" void usleep_range_state(unsigned long least_us, unsigned long /*most_us*/, unsigned /*state*/) {
    sleep_microseconds(least_us, caller());
}
VERBSIM_EXPORT(usleep_range_state);

extern "C" void fsleep(unsigned long microseconds) {
    const Call call = caller();
    if (microseconds > 20'000) {
        sleep_milliseconds(static_cast<unsigned>((microseconds + 999) / 1000), call);
    } else if (microseconds > 10) {
        sleep_microseconds(microseconds, call);
    } else {
        spin_until(after(microseconds, microsecond), call);
    }
}
VERBSIM_EXPORT(fsleep);

extern "C" void ndelay(unsigned long nanoseconds) {
    spin_until(after(nanoseconds, 1), caller());
}
VERBSIM_EXPORT(ndelay);

extern "C" void udelay(unsigned long microseconds) {
    spin_until(after(microseconds, microsecond), caller());
}
VERBSIM_EXPORT(udelay);

extern "C" void mdelay(unsigned long milliseconds) {
    spin_until(after(milliseconds, millisecond), caller());
}
VERBSIM_EXPORT(mdelay);

}  // namespace verbsim::kernel
