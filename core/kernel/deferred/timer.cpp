// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/deferred/timer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/abi/workqueue.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/handlers.hpp"
#include "core/kernel/preempt.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;

void expire(void* object) {
    auto* timer = static_cast<timer_list*>(object);
    const auto function = [&] {
        const Guard guard(handlers().guard);
        return timer->function;
    }();
    if (function == nullptr) {
        return;
    }
    const Call call = call_into("call_timer_fn", function);
    // The function may free its timer.
    lockdep_map map = timer->lockdep_map;
    const bool irq_safe = (timer->flags & TIMER_IRQSAFE) != 0;
    const unsigned long flags = irq_safe ? disable_interrupts() : 0;
    check::acquire(map, {}, call);
    const CallbackFrame frame;
    function(timer);
    frame.check_return("returns from a timer function", call);
    check::release(map, call);
    if (irq_safe) {
        restore_interrupts(flags, call);
    }
}

/// With real threads the work item may be cancelled and freed by now, so its timer is not read.
void expire_work_timer(void* object) {
    delayed_work_timer_fn(static_cast<timer_list*>(object));
}

constexpr HandlerKind plain_timer{"timer", "call_timer_fn", "a pending timer", engine::Context::softirq, expire};
constexpr HandlerKind work_timer{.task_name = "timer",
                                 .dispatcher = "delayed_work_timer_fn",
                                 .description = nullptr,
                                 .context = engine::Context::softirq,
                                 .run = expire_work_timer,
                                 .shared = true};

const HandlerKind& kind_of(const timer_list* timer) {
    return timer->function == delayed_work_timer_fn ? work_timer : plain_timer;
}

const void* subject_of(const timer_list* timer) {
    const Guard guard(handlers().guard);
    return kind_of(timer).shared ? static_cast<const void*>(&handlers()) : timer;
}

bool step(Action action, const timer_list* timer, Call call) {
    engine::switch_point(action, subject_of(timer), call);
    return check::use(timer, call);
}

/// A timer that was never set up is reported, and from then on counts as shut down.
bool step_to_change(timer_list* timer, Call call) {
    if (!step(Action::write, timer, call)) {
        return false;
    }
    if (!check::is_initialised(timer->lockdep_map)) [[unlikely]] {
        check::report(Kind::warning, fmt::format("This calls {}() on a timer that was never set up.", call.function),
                      call);
        *timer = {};
        check::init_lock(timer->lockdep_map, "(uninitialised)", &__lockdep_no_validate__);
    }
    return true;
}

/// A timer whose time has passed runs at the next tick.
engine::Nanoseconds deadline_of(unsigned long expires) {
    const auto ahead = static_cast<std::uint64_t>(std::max(static_cast<long>(expires - jiffies_now()), 1L));
    const std::uint64_t tick = engine::get().now() / tick_ns + ahead;
    return tick < engine::never / tick_ns ? tick * tick_ns : engine::never;
}

enum class Change : std::uint8_t { add, modify, modify_pending, reduce };

int change(timer_list* timer, unsigned long expires, Change how, Call call, int cpu = engine::any_cpu) {
    if (!step_to_change(timer, call)) {
        return 0;
    }
    const Guard guard(handlers().guard);
    const bool pending = handlers().pending(timer);
    if (pending && how == Change::add) {
        check::report(Kind::warning, "This adds a timer that is already pending.", call);
        return 1;
    }
    if (timer->function == nullptr || (!pending && how == Change::modify_pending)) {
        return 0;
    }
    const auto later_by = static_cast<long>(expires - timer->expires);
    if (pending && (later_by == 0 || (how == Change::reduce && later_by > 0))) {
        return 1;
    }
    timer->expires = expires;
    if (cpu != engine::any_cpu) {
        timer->flags |= TIMER_PINNED;
    } else if ((timer->flags & TIMER_PINNED) != 0) {
        cpu = engine::this_cpu;
    }
    handlers().arm(kind_of(timer), timer, reinterpret_cast<const void*>(timer->function), deadline_of(expires), cpu,
                   call);
    return pending ? 1 : 0;
}

int detach(timer_list* timer, bool shutdown) {
    if (shutdown) {
        timer->function = nullptr;
    }
    return handlers().cancel(timer) ? 1 : 0;
}

int remove(timer_list* timer, bool shutdown, Call call) {
    step_to_change(timer, call);
    const Guard guard(handlers().guard);
    return detach(timer, shutdown);
}

int remove_and_wait(timer_list* timer, bool shutdown, Call call) {
    step_to_change(timer, call);
    const unsigned long flags = disable_interrupts();
    check::acquire(timer->lockdep_map, {}, call);
    check::release(timer->lockdep_map, call);
    restore_interrupts(flags, call);
    if (engine::current().context == engine::Context::hardirq && (timer->flags & TIMER_IRQSAFE) == 0) {
        check::report(Kind::warning, "A hard interrupt handler waits for a timer that is not TIMER_IRQSAFE.", call);
    }

    const engine::Wait wait{.call = call,
                            .object = subject_of(timer),
                            .what = "a timer function to return",
                            .lock = &timer->lockdep_map,
                            .spins = true};
    Guard guard(handlers().guard);
    if (handlers().running(timer)) {
        handlers().wait_while_running(guard, timer, wait);
        check::use(timer, call);
    }
    return detach(timer, shutdown);
}

}  // namespace

void arm_work_timer(timer_list& timer, const void* work_function, unsigned long delay, Call call) {
    timer.expires = jiffies_now() + delay;
    handlers().arm(work_timer, &timer, work_function, deadline_of(timer.expires), engine::any_cpu, call);
}

extern "C" {

void init_timer_key(timer_list* timer, void (*function)(timer_list*), unsigned flags, const char* name,
                    lock_class_key* key) {
    const Call call = caller("timer_setup");
    check::use(timer, call);
    handlers().expect_idle(timer, call);
    timer->function = function;
    timer->flags = flags;
    check::init_lock(timer->lockdep_map, name, key);
}

int timer_pending(const timer_list* timer) {
    step(Action::read, timer, caller());
    const Guard guard(handlers().guard);
    return handlers().pending(timer) ? 1 : 0;
}

void add_timer(timer_list* timer) {
    change(timer, timer->expires, Change::add, caller());
}

void add_timer_on(timer_list* timer, int cpu) {
    const Call call = caller();
    change(timer, timer->expires, Change::add, call, checked_cpu(cpu, call));
}

int mod_timer(timer_list* timer, unsigned long expires) {
    return change(timer, expires, Change::modify, caller());
}

int mod_timer_pending(timer_list* timer, unsigned long expires) {
    return change(timer, expires, Change::modify_pending, caller());
}

int timer_reduce(timer_list* timer, unsigned long expires) {
    return change(timer, expires, Change::reduce, caller());
}

int del_timer(timer_list* timer) {
    return remove(timer, false, caller());
}

static int delete_timer(timer_list* timer) {
    return remove(timer, false, caller("timer_delete"));
}

int timer_shutdown(timer_list* timer) {
    return remove(timer, true, caller());
}

int del_timer_sync(timer_list* timer) {
    return remove_and_wait(timer, false, caller());
}

int timer_delete_sync(timer_list* timer) {
    return remove_and_wait(timer, false, caller());
}

int timer_shutdown_sync(timer_list* timer) {
    return remove_and_wait(timer, true, caller());
}

int try_to_del_timer_sync(timer_list* timer) {
    step_to_change(timer, caller());
    const Guard guard(handlers().guard);
    return handlers().running(timer) ? -1 : detach(timer, false);
}

}  // extern "C"

VERBSIM_EXPORT(init_timer_key);
VERBSIM_EXPORT(timer_pending);
VERBSIM_EXPORT(add_timer);
VERBSIM_EXPORT(add_timer_on);
VERBSIM_EXPORT(mod_timer);
VERBSIM_EXPORT(mod_timer_pending);
VERBSIM_EXPORT(timer_reduce);
VERBSIM_EXPORT(del_timer);
VERBSIM_EXPORT_AS(timer_delete, delete_timer);
VERBSIM_EXPORT(timer_shutdown);
VERBSIM_EXPORT(del_timer_sync);
VERBSIM_EXPORT(timer_delete_sync);
VERBSIM_EXPORT(timer_shutdown_sync);
VERBSIM_EXPORT(try_to_del_timer_sync);

}  // namespace verbsim::kernel
