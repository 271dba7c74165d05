/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#define DEFINE_SRCU(srcu) \
	struct srcu_struct srcu = { .dep_map = { .name = #srcu } }
#define DEFINE_STATIC_SRCU(srcu) static DEFINE_SRCU(srcu)

#define __init_srcu_named(srcu)                               \
	({                                                    \
		static struct lock_class_key __srcu_key;      \
		__init_srcu_struct(srcu, #srcu, &__srcu_key); \
	})
#define init_srcu_struct __init_srcu_named

#define srcu_read_lock_held(srcu) lockdep_is_held(srcu)
#define srcu_dereference_check(p, srcu, c)                            \
	__rcu_read_if((c) || srcu_read_lock_held(srcu), READ_ONCE(p), \
		      rcu_dereference_check)
#define srcu_dereference(p, srcu) srcu_dereference_check(p, srcu, 0)

#define smp_mb__after_srcu_read_lock() smp_mb()
#define smp_mb__after_srcu_read_unlock() smp_mb()

DEFINE_LOCK_GUARD_1(srcu, struct srcu_struct,
		    _T->idx = srcu_read_lock(_T->lock),
		    srcu_read_unlock(_T->lock, _T->idx), int idx)
