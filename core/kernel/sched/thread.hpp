// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>

#include "core/abi/slab.h"
#include "core/kernel/task.hpp"
#include "core/kernel/waiters.hpp"

/// What the files of this folder share about a task. Steps that touch a Thread name its address as their object.
namespace verbsim::kernel {

class UserMemory;

/// The whole of a `task_struct`. It comes from kmalloc, so that a use after its last reference has gone is reported.
struct Thread : task_struct {
    /// Tasks that wait for this one to park or exit. Its guard also guards `__state` and the fields down to `result`.
    verbsim_waiters watchers{};
    /// Null before a kthread's first wake-up, and after the exit.
    engine::Task* task = nullptr;
    /// A living task holds one itself.
    int references = 1;
    /// Bit N - 1 stands for signal N.
    std::uint64_t pending_signals = 0;
    std::uint64_t handled_signals = 0;
    std::uint64_t ignored_signals = 0;
    std::uint64_t kernel_only_signals = 0;
    /// TIF_NOTIFY_SIGNAL: ends interruptible sleeps as a signal does.
    bool notified = false;
    bool should_stop = false;
    bool should_park = false;
    /// What `kthread_bind` has asked for.
    int cpu = engine::any_cpu;
    int result = 0;

    /// Used only by the task itself: the wait queue that it last prepared to sleep on, for reports.
    const void* queue = nullptr;
    /// A module has seen it as `current`, so RCU readers may know its address.
    bool published = false;
    /// A tree's core keeps its own `task_struct` here. It is freed with this one.
    void* extension = nullptr;
    void (*end_extension)(void* extension) = nullptr;
    /// The process on whose behalf it runs; null for the simulated one.
    UserMemory* user_memory = nullptr;

    /// Set once, by `kthread_create`.
    int (*function)(void* data) = nullptr;
    void* data = nullptr;
    std::array<char, 32> full_name{};

    /// Whether a signal ends a sleep in `state`. Call it under the guard.
    [[nodiscard]] bool signal_ends(unsigned state) const;
};

inline Thread& thread_of(task_struct* task) {
    return *static_cast<Thread*>(task);
}

inline Thread& current_thread() {
    return static_cast<Thread&>(current_task_struct());
}

/// Null if the current task has no `task_struct` yet. Nobody can then signal it or wake it by name.
inline Thread* current_thread_if_any() {
    return static_cast<Thread*>(engine::current().kernel);
}

Thread& create_thread(gfp_t flags, Call call);
/// A switch point on the thread. False if it has been freed, which has then been reported.
bool visit(Thread& thread, engine::Action action, Call call);
/// Marks the current task's thread as dead and parts it from the task. The task's reference remains to be dropped.
void retire(Thread& self);
void put_thread(Thread& thread, Call call);
/// The body of every kthread's task. The argument is its Thread.
void kthread(void* thread);

void set_state(unsigned state, Call call);
/// Wakes the thread if its state is among `states`, and says whether it did. Call it under the guard.
bool wake_locked(Thread& thread, unsigned states);
bool try_to_wake_up(Thread& thread, unsigned states, Call call);

/// `schedule()` without its check for atomic context: sleeps until the task is TASK_RUNNING, and says false if the
/// deadline came first. `object` is the wait queue or variable that a report should name, or null.
bool schedule_until(engine::Nanoseconds deadline, const void* object, Call call);
/// The same as `schedule_timeout()`.
long schedule_for(long ticks, const void* object, Call call);

constexpr Sleep sleep_of(unsigned state) {
    if ((state & TASK_INTERRUPTIBLE) != 0) {
        return Sleep::interruptible;
    }
    return (state & TASK_WAKEKILL) != 0 ? Sleep::killable : Sleep::uninterruptible;
}

constexpr unsigned state_of(Sleep sleep) {
    if (sleep == Sleep::interruptible) {
        return TASK_INTERRUPTIBLE;
    }
    return sleep == Sleep::killable ? TASK_KILLABLE : TASK_UNINTERRUPTIBLE;
}

/// The states that the kernel's hung-task detector ignores.
constexpr bool is_idle(unsigned state) {
    return (state & (TASK_INTERRUPTIBLE | TASK_NOLOAD | TASK_PARKED)) != 0;
}

}  // namespace verbsim::kernel
