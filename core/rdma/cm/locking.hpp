// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/completion.h"
#include "core/abi/locks.h"
#include "core/abi/refcount.h"

/// Scoped kernel locks and a count of users, for the connection managers. All of it is inlined, so that a report
/// names the function that locks.
namespace verbsim::rdma::cm {

class MutexHeld {
public:
    [[gnu::always_inline]] explicit MutexHeld(struct mutex& lock) : lock_(lock) { mutex_lock(&lock_); }
    MutexHeld(const MutexHeld&) = delete;
    MutexHeld& operator=(const MutexHeld&) = delete;
    [[gnu::always_inline]] ~MutexHeld() { mutex_unlock(&lock_); }

private:
    struct mutex& lock_;
};

/// With interrupts off.
class SpinHeld {
public:
    [[gnu::always_inline]] explicit SpinHeld(spinlock_t& lock) : lock_(lock), flags_(_spin_lock_irqsave(&lock, 0)) {}
    SpinHeld(const SpinHeld&) = delete;
    SpinHeld& operator=(const SpinHeld&) = delete;
    [[gnu::always_inline]] ~SpinHeld() { spin_unlock_irqrestore(&lock_, flags_); }

private:
    spinlock_t& lock_;
    unsigned long flags_;
};

/// The references to an object whose owner, who has the first, waits for the others before it frees the object.
class Users {
public:
    [[gnu::always_inline]] void get() { refcount_inc(&count_); }

    [[gnu::always_inline]] void put() {
        if (refcount_dec_and_test(&count_)) {
            complete(&gone_);
        }
    }

    [[gnu::always_inline]] void put_and_wait() {
        if (!refcount_dec_and_test(&count_)) {
            wait_for_completion(&gone_);
        }
    }

private:
    refcount_t count_{{1}};
    completion gone_{};
};

}  // namespace verbsim::rdma::cm
