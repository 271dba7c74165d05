// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Kernel threads. One gets its engine task at its first wake-up; until then it is only a sleeping task_struct.
#include "core/abi/kthread.h"

#include <cstring>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/module_use.hpp"
#include "core/kernel/preempt.hpp"
#include "core/kernel/sched/completion.hpp"
#include "core/kernel/sched/thread.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

/// What one turn of a thread's main loop costs when nothing else can run.
constexpr engine::Nanoseconds loop_turn_ns = 100'000;

Thread& as_kthread(Thread& thread, Call call) {
    if ((thread.flags & PF_KTHREAD) == 0) {
        check::report_fatal(Kind::crash,
                            std::string(call.function) + "() needs a kernel thread, and \"" + thread.comm +
                                "\" is not one. Linux dereferences a null pointer here.",
                            call);
    }
    return thread;
}

Thread& create(int (*function)(void*), void* data, const char* name_format, va_list arguments, Call call) {
    Thread& thread = create_thread(GFP_KERNEL, call);
    format(thread.full_name, name_format, arguments, call);
    std::memcpy(thread.comm, thread.full_name.data(), TASK_COMM_LEN - 1);
    thread.__state = TASK_UNINTERRUPTIBLE;
    thread.flags = PF_KTHREAD | PF_NOFREEZE;
    thread.function = function;
    thread.data = data;
    return thread;
}

[[noreturn]] void exit_kthread(long result, Call call) {
    Thread& self = as_kthread(current_thread(), call);
    engine::current().function = nullptr;
    visit(self, engine::Action::write, call);
    self.result = static_cast<int>(result);
    retire(self);
    if (self.published) {
        engine::get().wait_for_grace_period({.call = call, .what = "an RCU grace period", .idle = true});
        engine::switch_point(engine::Action::write, &self, call);
    }
    put_thread(self, call);
    engine::get().exit_task();
    __builtin_unreachable();
}

void park_while_asked(Thread& self, Call call) {
    for (;;) {
        engine::switch_point(engine::Action::write, &self, call);
        {
            const Guard guard(self.watchers.guard);
            self.__state = self.should_park ? TASK_PARKED : TASK_RUNNING;
            if (!self.should_park) {
                return;
            }
            WaiterQueue(self.watchers).wake_all();
        }
        check::might_sleep(call);
        schedule_until(engine::never, nullptr, call);
    }
}

void unpark_locked(Thread& thread) {
    if (std::exchange(thread.should_park, false)) {
        wake_locked(thread, TASK_PARKED);
    }
}

engine::Wait wait_for(const Thread& thread, const char* what, Call call) {
    const auto blockers = [](const engine::Wait& wait, arena::Vector<const engine::Task*>& tasks) {
        if (const engine::Task* task = static_cast<const Thread*>(wait.object)->task) {
            tasks.push_back(task);
        }
    };
    return {.call = call, .object = &thread, .what = what, .blockers = blockers};
}

int stop(Thread& thread, bool put, Call call) {
    check::might_sleep(call);
    if (!visit(thread, engine::Action::write, call)) {
        return thread.result;
    }
    as_kthread(thread, call);
    {
        Guard guard(thread.watchers.guard);
        thread.references += put ? 0 : 1;
        thread.should_stop = true;
        thread.notified = true;
        unpark_locked(thread);
        wake_locked(thread, TASK_NORMAL);
        wait_until(thread.watchers, guard, wait_for(thread, "a kernel thread to exit", call),
                   [&] { return thread.__state == TASK_DEAD; });
    }
    const int result = thread.result;
    if (check::use(&thread, call)) {
        put_thread(thread, call);
    }
    return result;
}

bool is_asked(bool Thread::*request, Call call) {
    Thread& self = as_kthread(current_thread(), call);
    engine::switch_point(engine::Action::read, &self, call);
    const Guard guard(self.watchers.guard);
    return self.*request;
}

}  // namespace

bool is_kthread(const engine::Task& task) {
    return task.body == kthread;
}

void kthread(void* thread) {
    Thread& self = *static_cast<Thread*>(thread);
    engine::current().kernel = &self;
    const Call call = caller();
    engine::get().depends_on(&self);
    bool stopped = false;
    bool parked = false;
    {
        const Guard guard(self.watchers.guard);
        stopped = self.should_stop;
        parked = self.should_park;
    }
    if (parked && !stopped) {
        park_while_asked(self, call);
    }
    exit_kthread(stopped ? -EINTR : self.function(self.data), {"kthread_exit", call.site});
}

extern "C" task_struct* kthread_create(int (*function)(void*), void* data, const char* name_format, ...) {
    const Call call = caller();
    if (module_call_fails(GFP_KERNEL, call)) {
        return ERR_PTR<task_struct>(-ENOMEM);
    }
    va_list arguments;
    va_start(arguments, name_format);
    Thread& thread = create(function, data, name_format, arguments, call);
    va_end(arguments);
    return &thread;
}
VERBSIM_EXPORT(kthread_create);

extern "C" task_struct* kthread_run(int (*function)(void*), void* data, const char* name_format, ...) {
    const Call call = caller();
    if (module_call_fails(GFP_KERNEL, call)) {
        return ERR_PTR<task_struct>(-ENOMEM);
    }
    va_list arguments;
    va_start(arguments, name_format);
    Thread& thread = create(function, data, name_format, arguments, call);
    va_end(arguments);
    try_to_wake_up(thread, TASK_NORMAL, call);
    return &thread;
}
VERBSIM_EXPORT(kthread_run);

extern "C" void kthread_bind(task_struct* task, unsigned cpu) {
    const Call call = caller();
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::write, call);
    const int number = checked_cpu(cpu, call);
    {
        const Guard guard(thread.watchers.guard);
        if ((thread.__state & TASK_UNINTERRUPTIBLE) != 0) {
            thread.cpu = number;
            if (thread.task != nullptr && !thread.task->atomic()) {
                engine::get().bind(*thread.task, number);
            }
            thread.flags |= PF_NO_SETAFFINITY;
            return;
        }
    }
    check::report(Kind::warning, "kthread_bind() is called on a thread that has already been woken.", call);
}
VERBSIM_EXPORT(kthread_bind);

extern "C" void* kthread_data(task_struct* task) {
    const Call call = caller();
    visit(thread_of(task), engine::Action::read, call);
    return as_kthread(thread_of(task), call).data;
}
VERBSIM_EXPORT(kthread_data);

extern "C" int kthread_stop(task_struct* task) {
    return stop(thread_of(task), false, caller());
}
VERBSIM_EXPORT(kthread_stop);

extern "C" int kthread_stop_put(task_struct* task) {
    return stop(thread_of(task), true, caller());
}
VERBSIM_EXPORT(kthread_stop_put);

extern "C" bool kthread_should_stop() {
    const Call call = caller();
    if (is_asked(&Thread::should_stop, call)) {
        return true;
    }
    engine::current().daemon = true;
    engine::touch_watchdog();
    engine::get().relax(loop_turn_ns, call);
    return false;
}
VERBSIM_EXPORT(kthread_should_stop);

extern "C" int kthread_park(task_struct* task) {
    const Call call = caller();
    Thread& thread = thread_of(task);
    const bool is_current = &thread == current_thread_if_any();
    if (!is_current) {
        check::might_sleep(call);
    }
    if (!visit(thread, engine::Action::write, call)) {
        return -ENOSYS;
    }
    as_kthread(thread, call);
    bool exited = false;
    {
        Guard guard(thread.watchers.guard);
        exited = thread.__state == TASK_DEAD;
        if (!exited && !std::exchange(thread.should_park, true)) {
            if (!is_current) {
                wake_locked(thread, TASK_NORMAL);
                wait_until(thread.watchers, guard, wait_for(thread, "a kernel thread to park", call),
                           [&] { return thread.__state == TASK_PARKED; });
            }
            return 0;
        }
    }
    check::report(Kind::warning,
                  exited ? "kthread_park() is called on a thread that has exited."
                         : "kthread_park() is called on a thread that is already parked.",
                  call);
    return exited ? -ENOSYS : -EBUSY;
}
VERBSIM_EXPORT(kthread_park);

extern "C" void kthread_unpark(task_struct* task) {
    const Call call = caller();
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::write, call);
    as_kthread(thread, call);
    const Guard guard(thread.watchers.guard);
    unpark_locked(thread);
}
VERBSIM_EXPORT(kthread_unpark);

extern "C" bool kthread_should_park() {
    return is_asked(&Thread::should_park, caller());
}
VERBSIM_EXPORT(kthread_should_park);

extern "C" void kthread_parkme() {
    const Call call = caller();
    park_while_asked(as_kthread(current_thread(), call), call);
}
VERBSIM_EXPORT(kthread_parkme);

extern "C" void kthread_exit(long result) {
    exit_kthread(result, caller());
}
VERBSIM_EXPORT(kthread_exit);

extern "C" void kthread_complete_and_exit(completion* completion, long result) {
    const Call call = caller();
    if (completion != nullptr) {
        complete_one(*completion, call);
    }
    exit_kthread(result, call);
}
VERBSIM_EXPORT(kthread_complete_and_exit);

extern "C" void __module_put_and_kthread_exit(module* self, long result) {
    const Call call = caller("module_put_and_kthread_exit");
    put_module(self, call);
    exit_kthread(result, call);
}
VERBSIM_EXPORT(__module_put_and_kthread_exit);

}  // namespace verbsim::kernel
