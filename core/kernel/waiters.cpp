// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/waiters.hpp"

#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

/// Parks with the task's state set, so that signals and `wake_up_process` reach it. As in Linux, the task is
/// TASK_RUNNING afterwards, whatever state its caller had prepared.
bool park_in_state(Thread& self, unsigned state, const engine::Wait& wait, engine::Nanoseconds deadline) {
    Guard guard(self.watchers.guard);
    bool in_time = true;
    if (!self.signal_ends(state)) {
        self.__state = state;
        guard.unlock();
        in_time = engine::get().park(wait, deadline);
        guard.lock();
    }
    self.__state = TASK_RUNNING;
    return in_time;
}

}  // namespace

void WaiterQueue::append(Waiter& waiter) {
    waiter.previous = static_cast<Waiter*>(waiters_.last);
    waiter.next = nullptr;
    waiter.queued = true;
    if (waiter.previous != nullptr) {
        waiter.previous->next = &waiter;
    } else {
        waiters_.first = &waiter;
    }
    waiters_.last = &waiter;
}

void WaiterQueue::remove(Waiter& waiter) {
    if (!waiter.queued) {
        return;
    }
    waiter.queued = false;
    if (waiter.previous != nullptr) {
        waiter.previous->next = waiter.next;
    } else {
        waiters_.first = waiter.next;
    }
    if (waiter.next != nullptr) {
        waiter.next->previous = waiter.previous;
    } else {
        waiters_.last = waiter.previous;
    }
}

void WaiterQueue::wake(Waiter& waiter) {
    remove(waiter);
    engine::get().wake(*waiter.task);
}

void WaiterQueue::wake_first() {
    if (Waiter* waiter = first()) {
        wake(*waiter);
    }
}

void WaiterQueue::wake_all() {
    while (Waiter* waiter = first()) {
        wake(*waiter);
    }
}

Woken sleep_once(Guard& guard, const engine::Wait& wait, Sleep sleep, engine::Nanoseconds deadline) {
    if (signal_ends(sleep)) {
        return Woken::by_signal;
    }
    guard.unlock();
    Thread* self = wait.spins ? nullptr : current_thread_if_any();
    const bool in_time =
        self != nullptr ? park_in_state(*self, state_of(sleep), wait, deadline) : engine::get().park(wait, deadline);
    guard.lock();
    if (signal_ends(sleep)) {
        return Woken::by_signal;
    }
    return in_time ? Woken::normally : Woken::by_deadline;
}

}  // namespace verbsim::kernel
