// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rwlock_t, which is fair to writers except in interrupt context.
#include "core/base/export.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/preempt.hpp"

namespace verbsim::kernel {
namespace {

using check::Mode;

check::Acquisition reader(Mask mask) {
    return {rwlock_reader_mode(mask)};
}

}  // namespace

Mode rwlock_reader_mode(Mask mask) {
    return engine::current().in_interrupt() || mask == Mask::bottom_halves ? Mode::recursive : Mode::shared;
}

extern "C" {

void __rwlock_init(rwlock_t* lock, const char* name, const lock_class_key* key) {
    init_lock(lock, name, key, LD_WAIT_CONFIG, caller("rwlock_init"));
}

void read_lock(rwlock_t* lock) {
    lock_spinning(lock, reader(Mask::none), Mask::none, caller());
}

void read_lock_bh(rwlock_t* lock) {
    lock_spinning(lock, reader(Mask::bottom_halves), Mask::bottom_halves, caller());
}

void read_lock_irq(rwlock_t* lock) {
    lock_spinning(lock, reader(Mask::interrupts), Mask::interrupts, caller());
}

unsigned long _read_lock_irqsave(rwlock_t* lock) {
    return lock_spinning(lock, reader(Mask::interrupts), Mask::interrupts, caller("read_lock_irqsave"));
}

int read_trylock(rwlock_t* lock) {
    unsigned long flags = 0;
    return static_cast<int>(try_lock_spinning(lock, Mode::shared, Mask::none, flags, caller()));
}

void read_unlock(rwlock_t* lock) {
    unlock_spinning(lock, Mode::shared, Mask::none, 0, caller());
}

void read_unlock_bh(rwlock_t* lock) {
    unlock_spinning(lock, Mode::shared, Mask::bottom_halves, 0, caller());
}

void read_unlock_irq(rwlock_t* lock) {
    unlock_spinning(lock, Mode::shared, Mask::interrupts, irqs_enabled_flag, caller());
}

void read_unlock_irqrestore(rwlock_t* lock, unsigned long flags) {
    unlock_spinning(lock, Mode::shared, Mask::interrupts, flags, caller());
}

void write_lock(rwlock_t* lock) {
    lock_spinning(lock, {}, Mask::none, caller());
}

void write_lock_bh(rwlock_t* lock) {
    lock_spinning(lock, {}, Mask::bottom_halves, caller());
}

void write_lock_irq(rwlock_t* lock) {
    lock_spinning(lock, {}, Mask::interrupts, caller());
}

unsigned long _write_lock_irqsave(rwlock_t* lock) {
    return lock_spinning(lock, {}, Mask::interrupts, caller("write_lock_irqsave"));
}

int write_trylock(rwlock_t* lock) {
    unsigned long flags = 0;
    return static_cast<int>(try_lock_spinning(lock, Mode::exclusive, Mask::none, flags, caller()));
}

void write_unlock(rwlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::none, 0, caller());
}

void write_unlock_bh(rwlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::bottom_halves, 0, caller());
}

void write_unlock_irq(rwlock_t* lock) {
    unlock_spinning(lock, Mode::exclusive, Mask::interrupts, irqs_enabled_flag, caller());
}

void write_unlock_irqrestore(rwlock_t* lock, unsigned long flags) {
    unlock_spinning(lock, Mode::exclusive, Mask::interrupts, flags, caller());
}

void write_lock_nested(rwlock_t* lock, int subclass) {
    lock_spinning(lock, {.subclass = static_cast<unsigned>(subclass)}, Mask::none, caller());
}

}  // extern "C"

VERBSIM_EXPORT(__rwlock_init);
VERBSIM_EXPORT(read_lock);
VERBSIM_EXPORT(read_lock_bh);
VERBSIM_EXPORT(read_lock_irq);
VERBSIM_EXPORT(_read_lock_irqsave);
VERBSIM_EXPORT(read_trylock);
VERBSIM_EXPORT(read_unlock);
VERBSIM_EXPORT(read_unlock_bh);
VERBSIM_EXPORT(read_unlock_irq);
VERBSIM_EXPORT(read_unlock_irqrestore);
VERBSIM_EXPORT(write_lock);
VERBSIM_EXPORT(write_lock_bh);
VERBSIM_EXPORT(write_lock_irq);
VERBSIM_EXPORT(_write_lock_irqsave);
VERBSIM_EXPORT(write_trylock);
VERBSIM_EXPORT(write_unlock);
VERBSIM_EXPORT(write_unlock_bh);
VERBSIM_EXPORT(write_unlock_irq);
VERBSIM_EXPORT(write_unlock_irqrestore);
VERBSIM_EXPORT(write_lock_nested);

}  // namespace verbsim::kernel
