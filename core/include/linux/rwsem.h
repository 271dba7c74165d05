/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/cleanup.h>
#include <linux/err.h>
#include <linux/spinlock.h>

#define __RWSEM_INITIALIZER(name)                               \
	{                                                       \
		.dep_map = __DEP_MAP_INIT(#name, LD_WAIT_SLEEP) \
	}
#define DECLARE_RWSEM(name) struct rw_semaphore name = __RWSEM_INITIALIZER(name)

#define init_rwsem(sem) __init_rwsem(sem, #sem, __lock_site_key())
#define down_write_nest_lock(sem, nest_lock) \
	_down_write_nest_lock(sem, &(nest_lock)->dep_map)
#define rwsem_assert_held(sem) lockdep_assert_held(sem)
#define rwsem_assert_held_write(sem) lockdep_assert_held_write(sem)

/* clang-format off */
DEFINE_GUARD(rwsem_read, struct rw_semaphore *, down_read(_T), up_read(_T))
DEFINE_GUARD_COND(rwsem_read, _try, down_read_trylock(_T))
DEFINE_GUARD(rwsem_write, struct rw_semaphore *, down_write(_T), up_write(_T))
DEFINE_GUARD_COND(rwsem_write, _try, down_write_trylock(_T))
DEFINE_GUARD_COND(rwsem_read, _intr, !down_read_interruptible(_T))
/* clang-format on */
