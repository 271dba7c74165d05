/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

/* Room for the simulated kernel's state of a lock. A mutex or rwsem keeps its own in its wait_lock. */
typedef struct verbsim_lock_room {
	unsigned long words[5];
} arch_spinlock_t, arch_rwlock_t;

#define __ARCH_SPIN_LOCK_UNLOCKED \
	{                         \
	}
#define __ARCH_RW_LOCK_UNLOCKED \
	{                       \
	}
