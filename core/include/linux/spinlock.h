/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bottom_half.h>
#include <linux/cleanup.h>
#include <linux/irqflags.h>
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/preempt.h>
#include <linux/spinlock_types.h>

#define raw_spin_lock_init(lock) \
	__raw_spin_lock_init(lock, #lock, __lock_site_key())
#define raw_spin_lock_irqsave(lock, flags) \
	raw_spin_lock_irqsave_nested(lock, flags, 0)
#define raw_spin_lock_irqsave_nested(lock, flags, subclass) \
	__save_flags_from(flags, _raw_spin_lock_irqsave(lock, subclass))
#define raw_spin_trylock_irqsave(lock, flags) \
	_raw_spin_trylock_irqsave(lock, &(flags))
#define assert_raw_spin_locked(lock) BUG_ON(!raw_spin_is_locked(lock))

#define spin_lock_init(lock) __spin_lock_init(lock, #lock, __lock_site_key())
#define spin_lock_nest_lock(lock, nest_lock) \
	_spin_lock_nest_lock(lock, &(nest_lock)->dep_map)
#define spin_lock_irqsave(lock, flags) spin_lock_irqsave_nested(lock, flags, 0)
#define spin_lock_irqsave_nested(lock, flags, subclass) \
	__save_flags_from(flags, _spin_lock_irqsave(lock, subclass))
#define spin_trylock_irqsave(lock, flags) _spin_trylock_irqsave(lock, &(flags))
#define assert_spin_locked(lock) BUG_ON(!spin_is_locked(lock))

#define rwlock_init(lock) __rwlock_init(lock, #lock, __lock_site_key())
#define read_lock_irqsave(lock, flags) \
	__save_flags_from(flags, _read_lock_irqsave(lock))
#define write_lock_irqsave(lock, flags) \
	__save_flags_from(flags, _write_lock_irqsave(lock))
#define write_trylock_irqsave(lock, flags)                               \
	({                                                               \
		local_irq_save(flags);                                   \
		write_trylock(lock) ? 1 : (local_irq_restore(flags), 0); \
	})

static __always_inline int raw_spin_trylock_irq(raw_spinlock_t *lock)
{
	unsigned long flags;

	return raw_spin_trylock_irqsave(lock, flags);
}

/* True, with the lock taken by @lock, if this took the count to zero. */
#define __atomic_dec_and_lock(count, lock, unlock) \
	(!atomic_add_unless(count, -1, 1) &&       \
	 (lock, atomic_dec_and_test(count) || (unlock, false)))

static __always_inline int atomic_dec_and_lock(atomic_t *count,
					       spinlock_t *lock)
{
	return __atomic_dec_and_lock(count, spin_lock(lock), spin_unlock(lock));
}

static __always_inline int atomic_dec_and_raw_lock(atomic_t *count,
						   raw_spinlock_t *lock)
{
	return __atomic_dec_and_lock(count, raw_spin_lock(lock),
				     raw_spin_unlock(lock));
}

static __always_inline int _atomic_dec_and_lock_irqsave(atomic_t *count,
							spinlock_t *lock,
							unsigned long *flags)
{
	return __atomic_dec_and_lock(count,
				     *flags = _spin_lock_irqsave(lock, 0),
				     spin_unlock_irqrestore(lock, *flags));
}
#define atomic_dec_and_lock_irqsave(count, lock, flags) \
	_atomic_dec_and_lock_irqsave(count, lock, &(flags))

/* clang-format off */
DEFINE_GUARD(raw_spinlock, raw_spinlock_t *, raw_spin_lock(_T), raw_spin_unlock(_T))
DEFINE_GUARD(raw_spinlock_irq, raw_spinlock_t *, raw_spin_lock_irq(_T), raw_spin_unlock_irq(_T))
DEFINE_GUARD(raw_spinlock_bh, raw_spinlock_t *, raw_spin_lock_bh(_T), raw_spin_unlock_bh(_T))
DEFINE_LOCK_GUARD_1(raw_spinlock_irqsave, raw_spinlock_t, raw_spin_lock_irqsave(_T->lock, _T->flags),
		    raw_spin_unlock_irqrestore(_T->lock, _T->flags), unsigned long flags)
DEFINE_GUARD(spinlock, spinlock_t *, spin_lock(_T), spin_unlock(_T))
DEFINE_GUARD(spinlock_irq, spinlock_t *, spin_lock_irq(_T), spin_unlock_irq(_T))
DEFINE_GUARD(spinlock_bh, spinlock_t *, spin_lock_bh(_T), spin_unlock_bh(_T))
DEFINE_LOCK_GUARD_1(spinlock_irqsave, spinlock_t, spin_lock_irqsave(_T->lock, _T->flags),
		    spin_unlock_irqrestore(_T->lock, _T->flags), unsigned long flags)
DEFINE_GUARD(read_lock, rwlock_t *, read_lock(_T), read_unlock(_T))
DEFINE_GUARD(read_lock_irq, rwlock_t *, read_lock_irq(_T), read_unlock_irq(_T))
DEFINE_GUARD(read_lock_bh, rwlock_t *, read_lock_bh(_T), read_unlock_bh(_T))
DEFINE_LOCK_GUARD_1(read_lock_irqsave, rwlock_t, read_lock_irqsave(_T->lock, _T->flags),
		    read_unlock_irqrestore(_T->lock, _T->flags), unsigned long flags)
DEFINE_GUARD(write_lock, rwlock_t *, write_lock(_T), write_unlock(_T))
DEFINE_GUARD(write_lock_irq, rwlock_t *, write_lock_irq(_T), write_unlock_irq(_T))
DEFINE_GUARD(write_lock_bh, rwlock_t *, write_lock_bh(_T), write_unlock_bh(_T))
DEFINE_LOCK_GUARD_1(write_lock_irqsave, rwlock_t, write_lock_irqsave(_T->lock, _T->flags),
		    write_unlock_irqrestore(_T->lock, _T->flags), unsigned long flags)
DEFINE_GUARD_COND(spinlock, _try, spin_trylock(_T))
/* clang-format on */
