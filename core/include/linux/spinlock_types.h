/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/lockdep.h>
#include "../../abi/locks.h"

#define __RAW_SPIN_LOCK_INITIALIZER(name)                      \
	{                                                      \
		.dep_map = __DEP_MAP_INIT(#name, LD_WAIT_SPIN) \
	}
#define __RAW_SPIN_LOCK_UNLOCKED(name) \
	(raw_spinlock_t) __RAW_SPIN_LOCK_INITIALIZER(name)
#define DEFINE_RAW_SPINLOCK(name) \
	raw_spinlock_t name = __RAW_SPIN_LOCK_INITIALIZER(name)

#define __SPIN_LOCK_INITIALIZER(name)                            \
	{                                                        \
		.dep_map = __DEP_MAP_INIT(#name, LD_WAIT_CONFIG) \
	}
#define __SPIN_LOCK_UNLOCKED(name) (spinlock_t) __SPIN_LOCK_INITIALIZER(name)
#define DEFINE_SPINLOCK(name) spinlock_t name = __SPIN_LOCK_INITIALIZER(name)

#define __RW_LOCK_UNLOCKED(name) (rwlock_t) __SPIN_LOCK_INITIALIZER(name)
#define DEFINE_RWLOCK(name) rwlock_t name = __SPIN_LOCK_INITIALIZER(name)
