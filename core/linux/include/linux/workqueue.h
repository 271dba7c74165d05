/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/workqueue.h>
#include <verbsim/kernel.h>

/* The simulated kernel keeps its own state where Linux has `data` and `entry`. */
void verbsim_init_work(struct work_struct *work, work_func_t function,
		       const char *name, struct lock_class_key *key)
	__simulated(__init_work_key);
bool verbsim_work_pending(const struct work_struct *work)
	__simulated(work_pending);

#undef __WORK_INITIALIZER
#undef __INIT_WORK
#undef __INIT_WORK_KEY
#undef work_pending
#define __WORK_INITIALIZER(work, function)                                  \
	{                                                                   \
		.func = (function), __WORK_INIT_LOCKDEP_MAP(#work, &(work)) \
	}
#define __INIT_WORK_KEY(work, function, on_stack, key) \
	verbsim_init_work(work, function, "(work_completion)" #work, key)
#define __INIT_WORK(work, function, on_stack)                      \
	({                                                         \
		static struct lock_class_key __key;                \
		__INIT_WORK_KEY(work, function, on_stack, &__key); \
	})
#define work_pending(work) verbsim_work_pending(work)
