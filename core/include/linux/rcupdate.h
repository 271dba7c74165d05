/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bottom_half.h>
#include <linux/cleanup.h>
#include <linux/compiler.h>
#include <linux/irqflags.h>
#include <linux/lockdep.h>
#include <linux/preempt.h>
#include <linux/types.h>

#include "../../abi/rcu.h"

#define RCU_LOCKDEP_WARN(condition, message)                                 \
	do {                                                                 \
		if (debug_locks && (condition))                              \
			lockdep_rcu_suspicious(__FILE__, __LINE__, message); \
	} while (0)

#define __rcu_read_if(allowed, value, function)                       \
	({                                                            \
		RCU_LOCKDEP_WARN(!(allowed),                          \
				 "suspicious " #function "() usage"); \
		value;                                                \
	})

#define rcu_dereference_raw(p) READ_ONCE(p)
#define rcu_access_pointer(p) READ_ONCE(p)
#define rcu_dereference_protected(p, c) \
	__rcu_read_if(c, (p), rcu_dereference_protected)
#define rcu_dereference_check(p, c)                              \
	__rcu_read_if((c) || rcu_read_lock_held(), READ_ONCE(p), \
		      rcu_dereference_check)
#define rcu_dereference_bh_check(p, c)                              \
	__rcu_read_if((c) || rcu_read_lock_bh_held(), READ_ONCE(p), \
		      rcu_dereference_check)
#define rcu_dereference_sched_check(p, c)                              \
	__rcu_read_if((c) || rcu_read_lock_sched_held(), READ_ONCE(p), \
		      rcu_dereference_check)
#define rcu_dereference(p) rcu_dereference_check(p, 0)
#define rcu_dereference_bh(p) rcu_dereference_bh_check(p, 0)
#define rcu_dereference_sched(p) rcu_dereference_sched_check(p, 0)
#define rcu_pointer_handoff(p) (p)
#define unrcu_pointer(p) (p)

#define RCU_INITIALIZER(value) (value)
#define RCU_POINTER_INITIALIZER(member, value) .member = (value)
#define RCU_INIT_POINTER(p, value) WRITE_ONCE(p, value)
#define rcu_assign_pointer(p, value) smp_store_release(&(p), (typeof(p))(value))
#define rcu_replace_pointer(p, value, c)                                  \
	({                                                                \
		typeof(value) __before = rcu_dereference_protected(p, c); \
		rcu_assign_pointer(p, value);                             \
		__before;                                                 \
	})

#define lockdep_assert_in_rcu_read_lock() lockdep_assert(rcu_read_lock_held())
#define lockdep_assert_in_rcu_reader() lockdep_assert(rcu_read_lock_any_held())

#define call_rcu_hurry call_rcu

#define kfree_rcu(object, member)                                             \
	do {                                                                  \
		typeof(object) __doomed = (object);                           \
		if (__doomed)                                                 \
			kvfree_call_rcu(&__doomed->member, (void *)__doomed); \
	} while (0)
#define kfree_rcu_mightsleep(object)                     \
	do {                                             \
		void *__doomed = (void *)(object);       \
		if (__doomed)                            \
			kvfree_call_rcu(NULL, __doomed); \
	} while (0)
#define kvfree_rcu kfree_rcu
#define kvfree_rcu_mightsleep kfree_rcu_mightsleep
#define kvfree_rcu_barrier rcu_barrier

/* These only serve CONFIG_DEBUG_OBJECTS. */
#define init_rcu_head(head) ((void)(head))
#define init_rcu_head_on_stack(head) ((void)(head))
#define destroy_rcu_head(head) ((void)(head))
#define destroy_rcu_head_on_stack(head) __destroy_on_stack(head)

DEFINE_LOCK_GUARD_0(rcu, rcu_read_lock(), rcu_read_unlock())
