// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/abi/types.h"
#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {

/// Which signals end a sleep.
enum class Sleep : std::uint8_t { uninterruptible, killable, interruptible };

/// Whether the current task has a signal that ends such a sleep.
bool signal_ends(Sleep sleep);

/// A task's place in a queue. It lives on that task's stack.
struct Waiter {
    engine::Task* task = &engine::current();
    Waiter* next = nullptr;
    Waiter* previous = nullptr;
    bool queued = false;
};

/// First-in, first-out operations on a primitive's `verbsim_waiters`, all under its Guard.
class WaiterQueue {
public:
    explicit WaiterQueue(verbsim_waiters& waiters) : waiters_(waiters) {}

    [[nodiscard]] Waiter* first() const { return static_cast<Waiter*>(waiters_.first); }
    void append(Waiter& waiter);
    /// Does nothing if it is not queued.
    void remove(Waiter& waiter);
    /// Removes the waiter and wakes its task.
    void wake(Waiter& waiter);
    void wake_first();
    void wake_all();

private:
    verbsim_waiters& waiters_;
};

enum class Woken : std::uint8_t { normally, by_deadline, by_signal };

/// Drops `guard`, parks once and takes `guard` again. Like `park`, it may return normally for no reason.
Woken sleep_once(Guard& guard, const engine::Wait& wait, Sleep sleep = Sleep::uninterruptible,
                 engine::Nanoseconds deadline = engine::never);

/// Sleeps on `waiters` until `done()`, which is tested under `guard` and wins over a signal or the deadline.
template <class Condition>
Woken wait_until(verbsim_waiters& waiters, Guard& guard, const engine::Wait& wait, Condition done,
                 Sleep sleep = Sleep::uninterruptible, engine::Nanoseconds deadline = engine::never) {
    Woken woken = Woken::normally;
    while (!done()) {
        if (woken != Woken::normally) {
            return woken;
        }
        Waiter self;
        WaiterQueue(waiters).append(self);
        woken = sleep_once(guard, wait, sleep, deadline);
        WaiterQueue(waiters).remove(self);
    }
    return Woken::normally;
}

}  // namespace verbsim::kernel
