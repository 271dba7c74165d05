// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Going to sleep and being woken, by the kernel's protocol: a task sets its state, tests its condition and calls
// schedule(). A wake-up sets the state back to TASK_RUNNING, so one that comes before the state is set is lost.
#include <string>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

constexpr engine::Nanoseconds relax_ns = 5'000;

void offer_cpu(Call call) {
    engine::touch_watchdog();
    engine::get().relax(relax_ns, call);
}

long sleep_in_state(unsigned state, long ticks, Call call) {
    check::might_schedule(call);
    set_state(state, call);
    return schedule_for(ticks, current_thread().queue, call);
}

}  // namespace

void set_state(unsigned state, Call call) {
    Thread& self = current_thread();
    engine::switch_point(engine::Action::pause, &self, call);
    const Guard guard(self.watchers.guard);
    self.__state = state;
    check::note_sleep_state(state != TASK_RUNNING ? &self.__state : nullptr, call);
}

bool wake_locked(Thread& thread, unsigned states) {
    if ((thread.__state & states & ~TASK_DEAD) == 0) {
        return false;
    }
    thread.__state = TASK_RUNNING;
    if (thread.task != nullptr) {
        engine::get().wake(*thread.task);
    } else {
        const auto* function = reinterpret_cast<const void*>(thread.function);
        thread.task = &engine::get().spawn({.name = thread.full_name.data(),
                                            .body = kthread,
                                            .argument = &thread,
                                            .cpu = thread.cpu,
                                            .party = engine::party_of(function)});
        thread.task->function = function;
    }
    return true;
}

bool try_to_wake_up(Thread& thread, unsigned states, Call call) {
    if (!visit(thread, engine::Action::write, call)) {
        return false;
    }
    const Guard guard(thread.watchers.guard);
    return wake_locked(thread, states);
}

bool schedule_until(engine::Nanoseconds deadline, const void* object, Call call) {
    Thread& self = current_thread();
    check::note_sleep_state(nullptr, call);
    engine::switch_point(engine::Action::pause, &self, call);
    Guard guard(self.watchers.guard);
    if (self.__state == TASK_RUNNING || self.signal_ends(self.__state)) {
        self.__state = TASK_RUNNING;
        guard.unlock();
        offer_cpu(call);
        guard.lock();
        return true;
    }
    const engine::Wait wait{.call = call, .object = object, .what = "a wake-up", .idle = is_idle(self.__state)};
    bool in_time = true;
    while (in_time && self.__state != TASK_RUNNING) {
        guard.unlock();
        in_time = engine::get().park(wait, deadline);
        if (!in_time) {
            // The timeout is a wake-up too, and races with the others.
            engine::switch_point(engine::Action::pause, &self, call);
        }
        guard.lock();
    }
    self.__state = TASK_RUNNING;
    return in_time;
}

long schedule_for(long ticks, const void* object, Call call) {
    if (ticks < 0) {
        check::report(Kind::warning, "The timeout, " + std::to_string(ticks) + " jiffies, is negative.", call);
        set_state(TASK_RUNNING, call);
        return 0;
    }
    const engine::Nanoseconds deadline = deadline_after(ticks);
    if (!schedule_until(deadline, object, call)) {
        return 0;
    }
    return deadline == engine::never ? ticks : ticks_until(deadline);
}

extern "C" void set_current_state(unsigned state) {
    set_state(state, caller());
}
VERBSIM_EXPORT(set_current_state);

extern "C" void __set_current_state(unsigned state) {
    set_state(state, caller());
}
VERBSIM_EXPORT(__set_current_state);

extern "C" void sched_annotate_sleep() {
    check::note_sleep_state(nullptr, caller());
}
VERBSIM_EXPORT(sched_annotate_sleep);

extern "C" int wake_up_process(task_struct* task) {
    return try_to_wake_up(thread_of(task), TASK_NORMAL, caller()) ? 1 : 0;
}
VERBSIM_EXPORT(wake_up_process);

extern "C" int wake_up_state(task_struct* task, unsigned state) {
    return try_to_wake_up(thread_of(task), state, caller()) ? 1 : 0;
}
VERBSIM_EXPORT(wake_up_state);

extern "C" bool task_is_running(task_struct* task) {
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::read, caller());
    const Guard guard(thread.watchers.guard);
    return thread.__state == TASK_RUNNING;
}
VERBSIM_EXPORT(task_is_running);

extern "C" void schedule() {
    const Call call = caller();
    check::might_schedule(call);
    schedule_until(engine::never, current_thread().queue, call);
}
VERBSIM_EXPORT(schedule);

extern "C" long schedule_timeout(long timeout) {
    const Call call = caller();
    check::might_schedule(call);
    // Its caller has set its state to wait for something, so this is a time-out and no plain sleep.
    Thread& self = current_thread();
    return schedule_for(timeout, self.queue != nullptr || timeout == no_timeout ? self.queue : &self, call);
}
VERBSIM_EXPORT(schedule_timeout);

extern "C" long schedule_timeout_interruptible(long timeout) {
    return sleep_in_state(TASK_INTERRUPTIBLE, timeout, caller());
}
VERBSIM_EXPORT(schedule_timeout_interruptible);

extern "C" long schedule_timeout_killable(long timeout) {
    return sleep_in_state(TASK_KILLABLE, timeout, caller());
}
VERBSIM_EXPORT(schedule_timeout_killable);

extern "C" long schedule_timeout_uninterruptible(long timeout) {
    return sleep_in_state(TASK_UNINTERRUPTIBLE, timeout, caller());
}
VERBSIM_EXPORT(schedule_timeout_uninterruptible);

extern "C" long schedule_timeout_idle(long timeout) {
    return sleep_in_state(TASK_IDLE, timeout, caller());
}
VERBSIM_EXPORT(schedule_timeout_idle);

extern "C" int cond_resched() {
    const Call call = caller();
    check::might_schedule(call);
    offer_cpu(call);
    return 0;
}
VERBSIM_EXPORT(cond_resched);

extern "C" bool need_resched() {
    offer_cpu(caller());
    return engine::get().choose(2) != 0;
}
VERBSIM_EXPORT(need_resched);

extern "C" void yield() {
    const Call call = caller();
    check::might_schedule(call);
    set_state(TASK_RUNNING, call);
    offer_cpu(call);
}
VERBSIM_EXPORT(yield);

extern "C" void cpu_relax() {
    engine::get().relax(relax_ns, caller());
}
VERBSIM_EXPORT(cpu_relax);

}  // namespace verbsim::kernel
