// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/locks.h"
#include "core/abi/primitives.h"
#include "core/check/lockdep.hpp"
#include "core/kernel/waiters.hpp"

/// The one algorithm behind spinlocks, rwlocks, mutexes and rwsems, with the validator told of each step.
///
/// A queued writer blocks new readers, except recursive ones. A running writer may overtake the queue, once: a
/// waiter that was woken in vain is handed the lock at the next release.
///
/// Code above core/kernel calls `mutex_lock` and its kin as a module does. Primitives that lock on behalf of their
/// caller use these, so that findings name that caller.
namespace verbsim::kernel {

/// Any of the kernel's lock structures.
struct LockRef {
    template <class Lock>
    LockRef(Lock* lock) : state(lock->state), map(lock->dep_map) {}  // NOLINT(google-explicit-constructor)
    LockRef(verbsim_lock& state, lockdep_map& map) : state(state), map(map) {}

    verbsim_lock& state;
    lockdep_map& map;
};

void init_lock(LockRef lock, const char* name, const lock_class_key* key, lockdep_wait_type wait, Call call);

/// 0, or -EINTR.
int lock_sleeping(LockRef lock, check::Acquisition how, Sleep sleep, Call call);

/// For a wait that may have to be given up, as for a wound/wait mutex.
struct Wariness {
    verbsim_resolve (*think)(void* argument);
    void* argument;
    bool backed_off = false;
};
/// 0, -EINTR or -EDEADLK.
int lock_warily(LockRef lock, check::Acquisition how, Sleep sleep, Wariness wariness, Call call);
/// No switch point.
void rouse_wary_waiters();

bool try_lock_sleeping(LockRef lock, check::Mode mode, Call call);
void unlock_sleeping(LockRef lock, check::Mode mode, Call call);
void destroy_mutex(LockRef lock, Call call);
void downgrade(LockRef lock, Call call);
/// A read lock that the validator does not see and that another task may release.
void lock_for_another(LockRef lock, Call call);
void unlock_for_another(LockRef lock, Call call);

/// What a spinning lock masks beside preemption.
enum class Mask : std::uint8_t { none, bottom_halves, interrupts };

/// A reader passes queued writers inside a handler and with bottom halves off, but not merely with interrupts off.
check::Mode rwlock_reader_mode(Mask mask);

/// Returns the interrupt flags from before.
unsigned long lock_spinning(LockRef lock, check::Acquisition how, Mask mask, Call call);
bool try_lock_spinning(LockRef lock, check::Mode mode, Mask mask, unsigned long& flags, Call call);
/// `flags` counts only with Mask::interrupts.
void unlock_spinning(LockRef lock, check::Mode mode, Mask mask, unsigned long flags, Call call);

bool is_locked(LockRef lock, Call call);
bool is_contended(LockRef lock, Call call);

}  // namespace verbsim::kernel
