/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/cleanup.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/spinlock.h>

#define __MUTEX_INITIALIZER(name)                               \
	{                                                       \
		.dep_map = __DEP_MAP_INIT(#name, LD_WAIT_SLEEP) \
	}
#define DEFINE_MUTEX(name) struct mutex name = __MUTEX_INITIALIZER(name)

#define mutex_init(lock) __mutex_init(lock, #lock, __lock_site_key())
#define mutex_init_with_key(lock, key) __mutex_init(lock, #lock, key)
#define mutex_lock_nest_lock(lock, nest_lock) \
	_mutex_lock_nest_lock(lock, &(nest_lock)->dep_map)
#define mutex_lock_io(lock) mutex_lock(lock)
#define mutex_lock_io_nested(lock, subclass) mutex_lock_nested(lock, subclass)

static __always_inline int atomic_dec_and_mutex_lock(atomic_t *count,
						     struct mutex *lock)
{
	return __atomic_dec_and_lock(count, mutex_lock(lock),
				     mutex_unlock(lock));
}

/* clang-format off */
DEFINE_GUARD(mutex, struct mutex *, mutex_lock(_T), mutex_unlock(_T))
DEFINE_GUARD_COND(mutex, _try, mutex_trylock(_T))
DEFINE_GUARD_COND(mutex, _intr, !mutex_lock_interruptible(_T))
/* clang-format on */
