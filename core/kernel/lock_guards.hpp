// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <type_traits>

#include "core/abi/rcu.h"
#include "core/kernel/lock.hpp"

/// The kernel's `guard()`: each holds a simulated lock to the end of its scope.
namespace verbsim::kernel {

/// Locks as a module does. It is inlined, so that a report names the function that locks. What `take` returns, if
/// anything, goes to `release`, and `arguments` follow the lock in the call of `take`.
template <class Lock, auto take, auto release, auto... arguments>
class LockGuard {
public:
    [[gnu::always_inline]] explicit LockGuard(Lock& lock) : lock_(lock) {
        if constexpr (has_token) {
            token_ = take(&lock, arguments...);
        } else {
            take(&lock, arguments...);
        }
    }
    LockGuard(const LockGuard&) = delete;
    LockGuard& operator=(const LockGuard&) = delete;
    [[gnu::always_inline]] ~LockGuard() {
        if constexpr (has_token) {
            release(&lock_, token_);
        } else {
            release(&lock_);
        }
    }

private:
    using Result = std::invoke_result_t<decltype(take), Lock*, decltype(arguments)...>;
    static constexpr bool has_token = !std::is_void_v<Result>;

    Lock& lock_;
    std::conditional_t<has_token, Result, bool> token_{};
};

using MutexGuard = LockGuard<mutex, mutex_lock, mutex_unlock>;
using SpinlockGuard = LockGuard<spinlock_t, spin_lock, spin_unlock>;
using SpinlockIrqsaveGuard = LockGuard<spinlock_t, _spin_lock_irqsave, spin_unlock_irqrestore, 0>;
using ReadLockIrqsaveGuard = LockGuard<rwlock_t, _read_lock_irqsave, read_unlock_irqrestore>;
using RwsemReadGuard = LockGuard<rw_semaphore, down_read, up_read>;
using SrcuGuard = LockGuard<srcu_struct, srcu_read_lock, srcu_read_unlock>;

/// For a primitive that takes a mutex or a spinlock on behalf of `call`, which findings then name.
template <class Lock>
class CallerGuard {
public:
    CallerGuard(Lock& lock, Call call, Mask mask = Mask::none) : lock_(lock), call_(call), mask_(mask) {
        if constexpr (std::is_same_v<Lock, mutex>) {
            lock_sleeping(&lock, {}, Sleep::uninterruptible, call);
        } else {
            flags_ = lock_spinning(&lock, {}, mask, call);
        }
    }
    CallerGuard(const CallerGuard&) = delete;
    CallerGuard& operator=(const CallerGuard&) = delete;
    ~CallerGuard() {
        if constexpr (std::is_same_v<Lock, mutex>) {
            unlock_sleeping(&lock_, check::Mode::exclusive, call_);
        } else {
            unlock_spinning(&lock_, check::Mode::exclusive, mask_, flags_, call_);
        }
    }

private:
    Lock& lock_;
    Call call_;
    Mask mask_;
    unsigned long flags_ = 0;
};

}  // namespace verbsim::kernel
