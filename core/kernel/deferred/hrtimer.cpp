// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <limits>

#include "core/abi/time.h"
#include "core/abi/timer.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/handlers.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;

constexpr int realtime_clock = 0;
constexpr int tai_clock = 11;
constexpr s64 end_of_time = std::numeric_limits<s64>::max();

s64 add_saturating(s64 time, s64 interval) {
    s64 sum = 0;
    return __builtin_add_overflow(time, interval, &sum) ? end_of_time : sum;
}

s64 clock_now(const hrtimer& timer) {
    return static_cast<s64>(engine::get().now()) + timer.clock_offset;
}

void expire_hrtimer(void* object);

constexpr HandlerKind hard_timer{"hrtimer", "__run_hrtimer", "a pending hrtimer", engine::Context::hardirq,
                                 expire_hrtimer};
constexpr HandlerKind soft_timer{"hrtimer", "__run_hrtimer", "a pending hrtimer", engine::Context::softirq,
                                 expire_hrtimer};

void arm(hrtimer& timer, int cpu, Call call) {
    const s64 offset = timer.clock_offset;
    const auto deadline = static_cast<engine::Nanoseconds>(std::max(timer.expires, offset) - offset);
    handlers().arm(timer.is_soft != 0 ? soft_timer : hard_timer, &timer, reinterpret_cast<const void*>(timer.function),
                   timer.expires == end_of_time ? engine::never : deadline, cpu, call);
}

bool step(Action action, const hrtimer* timer, Call call) {
    engine::switch_point(action, timer, call);
    if (!check::use(timer, call)) {
        return false;
    }
    if (timer->is_initialised == 0) {
        check::report_fatal(Kind::crash, "This uses an hrtimer that has not been initialised.", call);
    }
    return true;
}

void expire_hrtimer(void* object) {
    auto* timer = static_cast<hrtimer*>(object);
    const Call call = call_into("__run_hrtimer", timer->function);
    const CallbackFrame frame;
    const hrtimer_restart restart = timer->function(timer);
    frame.check_return("returns from an hrtimer function", call);
    if (restart != HRTIMER_NORESTART && step(Action::write, timer, call)) {
        const Guard guard(handlers().guard);
        if (!handlers().pending(timer)) {
            arm(*timer, engine::get().fixed_cpu(), call);
        }
    }
}

}  // namespace

extern "C" {

void hrtimer_init(hrtimer* timer, int clock, hrtimer_mode mode) {
    const Call call = caller();
    check::use(timer, call);
    handlers().expect_idle(timer, call);
    *timer = {.is_soft = (mode & HRTIMER_MODE_SOFT) != 0 ? 1U : 0U, .is_initialised = 1};
    // A relative timer must not move when the wall clock is set, so the kernel puts it on the monotonic clock.
    if (clock == tai_clock || (clock == realtime_clock && (mode & HRTIMER_MODE_REL) == 0)) {
        const s64 wall_time = ktime_get_real();
        timer->clock_offset = wall_time - static_cast<s64>(engine::get().now());
    }
}

void hrtimer_start(hrtimer* timer, s64 time, hrtimer_mode mode) {
    const Call call = caller();
    if (!step(Action::write, timer, call)) {
        return;
    }
    if (timer->function == nullptr) {
        check::report(Kind::warning, "This starts an hrtimer that has no function.", call);
        return;
    }
    if (((mode & HRTIMER_MODE_SOFT) != 0) != (timer->is_soft != 0)) {
        check::report(Kind::warning, "HRTIMER_MODE_SOFT differs between hrtimer_init() and this start.", call);
    }
    const Guard guard(handlers().guard);
    timer->expires = (mode & HRTIMER_MODE_REL) != 0 ? add_saturating(clock_now(*timer), time) : time;
    arm(*timer, (mode & HRTIMER_MODE_PINNED) != 0 ? engine::this_cpu : engine::any_cpu, call);
}

int hrtimer_cancel(hrtimer* timer) {
    const Call call = caller();
    step(Action::write, timer, call);
    Guard guard(handlers().guard);
    if (handlers().running(timer)) {
        handlers().wait_while_running(
            guard, timer, {.call = call, .object = timer, .what = "an hrtimer function to return", .spins = true});
        check::use(timer, call);
    }
    return handlers().cancel(timer) ? 1 : 0;
}

int hrtimer_try_to_cancel(hrtimer* timer) {
    step(Action::write, timer, caller());
    const Guard guard(handlers().guard);
    if (handlers().running(timer)) {
        return -1;
    }
    return handlers().cancel(timer) ? 1 : 0;
}

bool hrtimer_active(const hrtimer* timer) {
    step(Action::read, timer, caller());
    const Guard guard(handlers().guard);
    return handlers().pending(timer) || handlers().running(timer);
}

bool hrtimer_is_queued(const hrtimer* timer) {
    const Call call = caller();
    engine::switch_point(Action::read, timer, call);
    check::use(timer, call);
    const Guard guard(handlers().guard);
    return handlers().pending(timer);
}

int hrtimer_callback_running(const hrtimer* timer) {
    step(Action::read, timer, caller());
    const Guard guard(handlers().guard);
    return handlers().running(timer) ? 1 : 0;
}

u64 hrtimer_forward(hrtimer* timer, s64 now, s64 interval) {
    const Call call = caller();
    step(Action::write, timer, call);
    const Guard guard(handlers().guard);
    if (now < timer->expires) {
        return 0;
    }
    if (handlers().pending(timer)) {
        check::report(Kind::warning, "This forwards an hrtimer that is pending.", call);
        return 0;
    }
    interval = std::max<s64>(interval, 1);
    const s64 missed = (now - timer->expires) / interval;
    timer->expires = add_saturating(timer->expires + missed * interval, interval);
    return static_cast<u64>(missed) + 1;
}

s64 hrtimer_cb_get_time(const hrtimer* timer) {
    check::use(timer, caller());
    engine::get().note_progress();
    return clock_now(*timer);
}

}  // extern "C"

VERBSIM_EXPORT(hrtimer_init);
VERBSIM_EXPORT(hrtimer_start);
VERBSIM_EXPORT(hrtimer_cancel);
VERBSIM_EXPORT(hrtimer_try_to_cancel);
VERBSIM_EXPORT(hrtimer_active);
VERBSIM_EXPORT(hrtimer_is_queued);
VERBSIM_EXPORT(hrtimer_callback_running);
VERBSIM_EXPORT(hrtimer_forward);
VERBSIM_EXPORT(hrtimer_cb_get_time);

}  // namespace verbsim::kernel
