// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// spinlock_t and raw_spinlock_t, which differ only in name outside PREEMPT_RT.
#include "core/base/export.hpp"
#include "core/kernel/lock_paths.hpp"

namespace verbsim::kernel {
namespace {

using check::Mode;

int try_spinlock(LockRef lock, Mask mask, Call call) {
    unsigned long flags = 0;
    return static_cast<int>(try_lock_spinning(lock, Mode::exclusive, mask, flags, call));
}

}  // namespace

extern "C" {

void __spin_lock_init(spinlock_t* lock, const char* name, const lock_class_key* key) {
    init_lock(lock, name, key, LD_WAIT_SPIN, caller("spin_lock_init"));
}

void spin_lock(spinlock_t* lock) {
    inlined::lock_spinning(lock, {}, Mask::none, caller());
}

void spin_lock_nested(spinlock_t* lock, int subclass) {
    lock_spinning(lock, {.subclass = static_cast<unsigned>(subclass)}, Mask::none, caller());
}

void spin_lock_bh(spinlock_t* lock) {
    inlined::lock_spinning(lock, {}, Mask::bottom_halves, caller());
}

void spin_lock_irq(spinlock_t* lock) {
    lock_spinning(lock, {}, Mask::interrupts, caller());
}

unsigned long _spin_lock_irqsave(spinlock_t* lock, int subclass) {
    return inlined::lock_spinning(lock, {.subclass = static_cast<unsigned>(subclass)}, Mask::interrupts,
                                  caller("spin_lock_irqsave"));
}

int spin_trylock(spinlock_t* lock) {
    return try_spinlock(lock, Mask::none, caller());
}

bool _spin_trylock_irqsave(spinlock_t* lock, unsigned long* flags) {
    return try_lock_spinning(lock, Mode::exclusive, Mask::interrupts, *flags, caller("spin_trylock_irqsave"));
}

int spin_trylock_bh(spinlock_t* lock) {
    return try_spinlock(lock, Mask::bottom_halves, caller());
}

int spin_trylock_irq(spinlock_t* lock) {
    return try_spinlock(lock, Mask::interrupts, caller());
}

void _spin_lock_nest_lock(spinlock_t* lock, lockdep_map* nest_lock) {
    lock_spinning(lock, {.nest_lock = nest_lock}, Mask::none, caller("spin_lock_nest_lock"));
}

int spin_is_contended(spinlock_t* lock) {
    return static_cast<int>(is_contended(lock, caller()));
}

void spin_unlock(spinlock_t* lock) {
    inlined::unlock_spinning(lock, Mode::exclusive, Mask::none, 0, caller());
}

void spin_unlock_bh(spinlock_t* lock) {
    inlined::unlock_spinning(lock, Mode::exclusive, Mask::bottom_halves, 0, caller());
}

void spin_unlock_irq(spinlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::interrupts, irqs_enabled_flag, caller());
}

void spin_unlock_irqrestore(spinlock_t* lock, unsigned long flags) {
    inlined::unlock_spinning(lock, Mode::exclusive, Mask::interrupts, flags, caller());
}

int spin_is_locked(spinlock_t* lock) {
    return static_cast<int>(is_locked(lock, caller()));
}

void __raw_spin_lock_init(raw_spinlock_t* lock, const char* name, const lock_class_key* key) {
    init_lock(lock, name, key, LD_WAIT_SPIN, caller("raw_spin_lock_init"));
}

void raw_spin_lock(raw_spinlock_t* lock) {
    lock_spinning(lock, {}, Mask::none, caller());
}

void raw_spin_lock_nested(raw_spinlock_t* lock, int subclass) {
    lock_spinning(lock, {.subclass = static_cast<unsigned>(subclass)}, Mask::none, caller());
}

void raw_spin_lock_bh(raw_spinlock_t* lock) {
    lock_spinning(lock, {}, Mask::bottom_halves, caller());
}

void raw_spin_lock_irq(raw_spinlock_t* lock) {
    lock_spinning(lock, {}, Mask::interrupts, caller());
}

unsigned long _raw_spin_lock_irqsave(raw_spinlock_t* lock, int subclass) {
    return lock_spinning(lock, {.subclass = static_cast<unsigned>(subclass)}, Mask::interrupts,
                         caller("raw_spin_lock_irqsave"));
}

int raw_spin_trylock(raw_spinlock_t* lock) {
    return try_spinlock(lock, Mask::none, caller());
}

bool _raw_spin_trylock_irqsave(raw_spinlock_t* lock, unsigned long* flags) {
    return try_lock_spinning(lock, Mode::exclusive, Mask::interrupts, *flags, caller("raw_spin_trylock_irqsave"));
}

void raw_spin_unlock(raw_spinlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::none, 0, caller());
}

void raw_spin_unlock_bh(raw_spinlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::bottom_halves, 0, caller());
}

void raw_spin_unlock_irq(raw_spinlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::interrupts, irqs_enabled_flag, caller());
}

void raw_spin_unlock_irqrestore(raw_spinlock_t* lock, unsigned long flags) {
    unlock_spinning(lock, Mode::exclusive, Mask::interrupts, flags, caller());
}

int raw_spin_is_locked(raw_spinlock_t* lock) {
    return static_cast<int>(is_locked(lock, caller()));
}

}  // extern "C"

VERBSIM_EXPORT(__spin_lock_init);
VERBSIM_EXPORT(spin_lock);
VERBSIM_EXPORT(spin_lock_nested);
VERBSIM_EXPORT(spin_lock_bh);
VERBSIM_EXPORT(spin_lock_irq);
VERBSIM_EXPORT(_spin_lock_irqsave);
VERBSIM_EXPORT(spin_trylock);
VERBSIM_EXPORT(_spin_trylock_irqsave);
VERBSIM_EXPORT(spin_trylock_bh);
VERBSIM_EXPORT(spin_trylock_irq);
VERBSIM_EXPORT(_spin_lock_nest_lock);
VERBSIM_EXPORT(spin_is_contended);
VERBSIM_EXPORT(spin_unlock);
VERBSIM_EXPORT(spin_unlock_bh);
VERBSIM_EXPORT(spin_unlock_irq);
VERBSIM_EXPORT(spin_unlock_irqrestore);
VERBSIM_EXPORT(spin_is_locked);
VERBSIM_EXPORT(__raw_spin_lock_init);
VERBSIM_EXPORT(raw_spin_lock);
VERBSIM_EXPORT(raw_spin_lock_nested);
VERBSIM_EXPORT(raw_spin_lock_bh);
VERBSIM_EXPORT(raw_spin_lock_irq);
VERBSIM_EXPORT(_raw_spin_lock_irqsave);
VERBSIM_EXPORT(raw_spin_trylock);
VERBSIM_EXPORT(_raw_spin_trylock_irqsave);
VERBSIM_EXPORT(raw_spin_unlock);
VERBSIM_EXPORT(raw_spin_unlock_bh);
VERBSIM_EXPORT(raw_spin_unlock_irq);
VERBSIM_EXPORT(raw_spin_unlock_irqrestore);
VERBSIM_EXPORT(raw_spin_is_locked);

}  // namespace verbsim::kernel
