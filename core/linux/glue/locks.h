/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "glue.h"

/* The first two arguments of the simulated kernel's lock functions, and the third. */
#define SPINNING(lock)                              \
	((struct verbsim_lock *)&(lock)->raw_lock), \
		(struct lockdep_map *)&(lock)->dep_map
#define SLEEPING(lock)                                        \
	((struct verbsim_lock *)&(lock)->wait_lock.raw_lock), \
		(struct lockdep_map *)&(lock)->dep_map
#define CALL(function, reads, manner)                          \
	({                                                     \
		static const struct verbsim_lock_call call = { \
			function, reads, VERBSIM_##manner      \
		};                                             \
		&call;                                         \
	})

/* While it points to something other than 0, every reader of an rwlock is recursive. */
extern const unsigned int *verbsim_readers_are_recursive;

static inline bool readers_are_recursive(void)
{
	return verbsim_readers_are_recursive && *verbsim_readers_are_recursive;
}
