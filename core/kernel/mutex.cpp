// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// struct mutex.
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lock_paths.hpp"

namespace verbsim::kernel {

void destroy_mutex(LockRef lock, Call call) {
    if (is_locked(lock, call)) {
        check::report(Kind::warning, "mutex_destroy() is called on a mutex that is locked.", call);
    } else {
        // Without its class, the next use takes the path that looks at the mark.
        std::atomic_ref(lock.state.destroyed).store(true, std::memory_order_relaxed);
        std::atomic_ref(lock.map.class_cache).store(nullptr, std::memory_order_release);
    }
}

extern "C" {

void __mutex_init(struct mutex* lock, const char* name, const lock_class_key* key) {
    init_lock(lock, name, key, LD_WAIT_SLEEP, caller("mutex_init"));
}

void mutex_destroy(struct mutex* lock) {
    destroy_mutex(lock, caller());
}

void mutex_lock(struct mutex* lock) {
    inlined::lock_sleeping(lock, {}, Sleep::uninterruptible, caller());
}

void mutex_lock_nested(struct mutex* lock, unsigned subclass) {
    lock_sleeping(lock, {.subclass = subclass}, Sleep::uninterruptible, caller());
}

void _mutex_lock_nest_lock(struct mutex* lock, lockdep_map* nest_lock) {
    lock_sleeping(lock, {.nest_lock = nest_lock}, Sleep::uninterruptible, caller("mutex_lock_nest_lock"));
}

int mutex_lock_interruptible(struct mutex* lock) {
    return lock_sleeping(lock, {}, Sleep::interruptible, caller());
}

int mutex_lock_interruptible_nested(struct mutex* lock, unsigned subclass) {
    return lock_sleeping(lock, {.subclass = subclass}, Sleep::interruptible, caller());
}

int mutex_lock_killable(struct mutex* lock) {
    return lock_sleeping(lock, {}, Sleep::killable, caller());
}

int mutex_lock_killable_nested(struct mutex* lock, unsigned subclass) {
    return lock_sleeping(lock, {.subclass = subclass}, Sleep::killable, caller());
}

int mutex_trylock(struct mutex* lock) {
    return static_cast<int>(try_lock_sleeping(lock, check::Mode::exclusive, caller()));
}

void mutex_unlock(struct mutex* lock) {
    inlined::unlock_sleeping(lock, check::Mode::exclusive, caller());
}

bool mutex_is_locked(struct mutex* lock) {
    return is_locked(lock, caller());
}

}  // extern "C"

VERBSIM_EXPORT(__mutex_init);
VERBSIM_EXPORT(mutex_destroy);
VERBSIM_EXPORT(mutex_lock);
VERBSIM_EXPORT(mutex_lock_nested);
VERBSIM_EXPORT(_mutex_lock_nest_lock);
VERBSIM_EXPORT(mutex_lock_interruptible);
VERBSIM_EXPORT(mutex_lock_interruptible_nested);
VERBSIM_EXPORT(mutex_lock_killable);
VERBSIM_EXPORT(mutex_lock_killable_nested);
VERBSIM_EXPORT(mutex_trylock);
VERBSIM_EXPORT(mutex_unlock);
VERBSIM_EXPORT(mutex_is_locked);

}  // namespace verbsim::kernel
