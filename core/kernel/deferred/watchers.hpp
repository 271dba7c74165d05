// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {

using Blockers = arena::Vector<const engine::Task*>;

/// Tasks that each wait for a condition of their own on one subsystem's state. Only those whose condition has come
/// true are woken, so unrelated waits add no steps to a schedule. Use it under the subsystem's Guard.
class Watchers {
public:
    /// Parks until `done()`. `list(Blockers&)` names the tasks that must move first.
    template <class Done, class List>
    void wait(Guard& guard, const engine::Wait& description, Done done, List list) {
        struct Closure : Watcher {
            Done& done;
            List& list;
        };
        Closure self{{description}, done, list};
        self.satisfied = [](const Watcher& watcher) { return static_cast<const Closure&>(watcher).done(); };
        self.blockers = [](const engine::Wait& wait, Blockers& tasks) {
            static_cast<const Closure&>(wait).list(tasks);
        };
        while (!done()) {
            WaiterQueue(waiters_).append(self);
            sleep_once(guard, self);
            WaiterQueue(waiters_).remove(self);
        }
    }

    /// Call it after each change that a condition might depend on.
    void wake_satisfied() {
        Waiter* next = WaiterQueue(waiters_).first();
        while (next != nullptr) {
            auto& watcher = static_cast<Watcher&>(*next);
            next = watcher.next;
            if (watcher.satisfied(watcher)) {
                WaiterQueue(waiters_).wake(watcher);
            }
        }
    }

private:
    struct Watcher : engine::Wait, Waiter {
        bool (*satisfied)(const Watcher& watcher) = nullptr;
    };

    verbsim_waiters waiters_{};
};

}  // namespace verbsim::kernel
