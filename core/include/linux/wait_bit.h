/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/wait.h>

#define wait_on_bit_io wait_on_bit
#define wait_on_bit_lock_io wait_on_bit_lock

#define __wait_on_variable(macro, variable, condition, state, timeout)      \
	({                                                                  \
		struct wait_bit_queue_entry __waiter;                       \
		long __result = (timeout);                                  \
                                                                            \
		verbsim_wait_might_sleep(macro);                            \
		if (condition) {                                            \
			__result += !__result;                              \
		} else if (__result) {                                      \
			init_wait_var_entry(&__waiter, variable, 0);        \
			__result = __wait_loop(                             \
				macro, __var_waitqueue(__waiter.key.flags), \
				&__waiter.wq_entry, __waiter.key.flags,     \
				condition, state, __result, , );            \
		}                                                           \
		__result;                                                   \
	})

#define wait_var_event(variable, condition)                              \
	((void)__wait_on_variable("wait_var_event", variable, condition, \
				  TASK_UNINTERRUPTIBLE, __WAIT_FOR_EVER))
#define wait_var_event_timeout(variable, condition, timeout)              \
	__wait_on_variable("wait_var_event_timeout", variable, condition, \
			   TASK_UNINTERRUPTIBLE, timeout)
#define wait_var_event_killable(variable, condition)                          \
	__wait_status(__wait_on_variable("wait_var_event_killable", variable, \
					 condition, TASK_KILLABLE,            \
					 __WAIT_FOR_EVER))
#define wait_var_event_interruptible(variable, condition)                \
	__wait_status(__wait_on_variable("wait_var_event_interruptible", \
					 variable, condition,            \
					 TASK_INTERRUPTIBLE, __WAIT_FOR_EVER))
