// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {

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
    const bool in_time = engine::get().park(wait, deadline);
    guard.lock();
    if (signal_ends(sleep)) {
        return Woken::by_signal;
    }
    return in_time ? Woken::normally : Woken::by_deadline;
}

}  // namespace verbsim::kernel
