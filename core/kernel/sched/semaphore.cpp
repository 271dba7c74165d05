// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Counting semaphores. `up` hands its unit straight to the first waiter, so nobody overtakes the queue.
#include "core/abi/semaphore.h"

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/sched/initialised.hpp"
#include "core/kernel/task.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

void enter(semaphore& sem, engine::Action action, Call call) {
    engine::switch_point(action, &sem, call);
    check::use(&sem, call);
    expect_initialised(sem, "a semaphore", call);
}

bool take_free_unit(semaphore& sem) {
    if (sem.count == 0) {
        return false;
    }
    --sem.count;
    engine::get().note_progress();
    return true;
}

int take(semaphore& sem, Sleep sleep, long ticks, Call call) {
    check::might_sleep(call);
    enter(sem, engine::Action::lock, call);
    Guard guard(sem.wait_list.guard);
    if (take_free_unit(sem)) {
        return 0;
    }
    if (ticks <= 0) {
        return -ETIME;
    }
    const engine::Wait wait{.call = call, .object = &sem, .what = "a semaphore", .idle = sleep == Sleep::interruptible};
    const engine::Nanoseconds deadline = deadline_after(ticks);
    Waiter self;
    WaiterQueue(sem.wait_list).append(self);
    Woken woken = Woken::normally;
    while (self.queued && woken == Woken::normally) {
        woken = sleep_once(guard, wait, sleep, deadline);
    }
    check::use(&sem, call);
    if (!self.queued) {
        return 0;
    }
    WaiterQueue(sem.wait_list).remove(self);
    return woken == Woken::by_signal ? -EINTR : -ETIME;
}

}  // namespace

extern "C" void sema_init(semaphore* sem, int count) {
    const Call call = caller();
    engine::switch_point(engine::Action::write, sem, call);
    check::use(sem, call);
    *sem = {.count = static_cast<unsigned>(count), .self = sem};
}
VERBSIM_EXPORT(sema_init);

extern "C" void down(semaphore* sem) {
    take(*sem, Sleep::uninterruptible, no_timeout, caller());
}
VERBSIM_EXPORT(down);

extern "C" int down_interruptible(semaphore* sem) {
    return take(*sem, Sleep::interruptible, no_timeout, caller());
}
VERBSIM_EXPORT(down_interruptible);

extern "C" int down_killable(semaphore* sem) {
    return take(*sem, Sleep::killable, no_timeout, caller());
}
VERBSIM_EXPORT(down_killable);

extern "C" int down_timeout(semaphore* sem, long timeout) {
    return take(*sem, Sleep::uninterruptible, timeout, caller());
}
VERBSIM_EXPORT(down_timeout);

extern "C" int down_trylock(semaphore* sem) {
    enter(*sem, engine::Action::lock, caller());
    const Guard guard(sem->wait_list.guard);
    return take_free_unit(*sem) ? 0 : 1;
}
VERBSIM_EXPORT(down_trylock);

extern "C" void up(semaphore* sem) {
    enter(*sem, engine::Action::write, caller());
    const Guard guard(sem->wait_list.guard);
    WaiterQueue waiters(sem->wait_list);
    if (waiters.first() != nullptr) {
        waiters.wake_first();
    } else {
        ++sem->count;
    }
}
VERBSIM_EXPORT(up);

}  // namespace verbsim::kernel
