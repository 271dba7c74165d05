/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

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
