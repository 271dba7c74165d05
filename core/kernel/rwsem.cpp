// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// struct rw_semaphore. Its readers are never recursive.
#include "core/base/export.hpp"
#include "core/kernel/lock_paths.hpp"

namespace verbsim::kernel {

using check::Mode;

extern "C" {

void __init_rwsem(rw_semaphore* sem, const char* name, const lock_class_key* key) {
    init_lock(sem, name, key, LD_WAIT_SLEEP, caller("init_rwsem"));
}

void down_read(rw_semaphore* sem) {
    inlined::lock_sleeping(sem, {Mode::shared}, Sleep::uninterruptible, caller());
}

void down_read_nested(rw_semaphore* sem, int subclass) {
    lock_sleeping(sem, {Mode::shared, static_cast<unsigned>(subclass)}, Sleep::uninterruptible, caller());
}

int down_read_killable(rw_semaphore* sem) {
    return lock_sleeping(sem, {Mode::shared}, Sleep::killable, caller());
}

int down_read_killable_nested(rw_semaphore* sem, int subclass) {
    return lock_sleeping(sem, {Mode::shared, static_cast<unsigned>(subclass)}, Sleep::killable, caller());
}

int down_read_trylock(rw_semaphore* sem) {
    return static_cast<int>(try_lock_sleeping(sem, Mode::shared, caller()));
}

void up_read(rw_semaphore* sem) {
    inlined::unlock_sleeping(sem, Mode::shared, caller());
}

void down_write(rw_semaphore* sem) {
    lock_sleeping(sem, {Mode::exclusive}, Sleep::uninterruptible, caller());
}

void down_write_nested(rw_semaphore* sem, int subclass) {
    lock_sleeping(sem, {Mode::exclusive, static_cast<unsigned>(subclass)}, Sleep::uninterruptible, caller());
}

int down_write_killable(rw_semaphore* sem) {
    return lock_sleeping(sem, {Mode::exclusive}, Sleep::killable, caller());
}

int down_write_killable_nested(rw_semaphore* sem, int subclass) {
    return lock_sleeping(sem, {Mode::exclusive, static_cast<unsigned>(subclass)}, Sleep::killable, caller());
}

int down_write_trylock(rw_semaphore* sem) {
    return static_cast<int>(try_lock_sleeping(sem, Mode::exclusive, caller()));
}

void up_write(rw_semaphore* sem) {
    unlock_sleeping(sem, Mode::exclusive, caller());
}

int down_read_interruptible(rw_semaphore* sem) {
    return lock_sleeping(sem, {Mode::shared}, Sleep::interruptible, caller());
}

void down_read_non_owner(rw_semaphore* sem) {
    lock_for_another(sem, caller());
}

void up_read_non_owner(rw_semaphore* sem) {
    unlock_for_another(sem, caller());
}

void _down_write_nest_lock(rw_semaphore* sem, lockdep_map* nest_lock) {
    lock_sleeping(sem, {.nest_lock = nest_lock}, Sleep::uninterruptible, caller("down_write_nest_lock"));
}

void downgrade_write(rw_semaphore* sem) {
    downgrade(sem, caller());
}

int rwsem_is_locked(rw_semaphore* sem) {
    return static_cast<int>(is_locked(sem, caller()));
}

int rwsem_is_contended(rw_semaphore* sem) {
    return static_cast<int>(is_contended(sem, caller()));
}

}  // extern "C"

VERBSIM_EXPORT(__init_rwsem);
VERBSIM_EXPORT(down_read);
VERBSIM_EXPORT(down_read_nested);
VERBSIM_EXPORT(down_read_killable);
VERBSIM_EXPORT(down_read_killable_nested);
VERBSIM_EXPORT(down_read_trylock);
VERBSIM_EXPORT(up_read);
VERBSIM_EXPORT(down_write);
VERBSIM_EXPORT(down_write_nested);
VERBSIM_EXPORT(down_write_killable);
VERBSIM_EXPORT(down_write_killable_nested);
VERBSIM_EXPORT(down_write_trylock);
VERBSIM_EXPORT(up_write);
VERBSIM_EXPORT(down_read_interruptible);
VERBSIM_EXPORT(down_read_non_owner);
VERBSIM_EXPORT(up_read_non_owner);
VERBSIM_EXPORT(_down_write_nest_lock);
VERBSIM_EXPORT(downgrade_write);
VERBSIM_EXPORT(rwsem_is_locked);
VERBSIM_EXPORT(rwsem_is_contended);

}  // namespace verbsim::kernel
