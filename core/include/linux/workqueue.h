/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/lockdep.h>
#include <linux/rcupdate.h>
#include <linux/timer.h>

#include "../../abi/workqueue.h"

extern struct workqueue_struct *system_wq;
extern struct workqueue_struct *system_percpu_wq;
extern struct workqueue_struct *system_highpri_wq;
extern struct workqueue_struct *system_long_wq;
extern struct workqueue_struct *system_unbound_wq;
extern struct workqueue_struct *system_dfl_wq;
extern struct workqueue_struct *system_freezable_wq;
extern struct workqueue_struct *system_power_efficient_wq;
extern struct workqueue_struct *system_freezable_power_efficient_wq;
extern struct workqueue_struct *system_bh_wq;
extern struct workqueue_struct *system_bh_highpri_wq;

#define alloc_ordered_workqueue(format, flags, ...)                     \
	alloc_workqueue(format, WQ_UNBOUND | __WQ_ORDERED | (flags), 1, \
			##__VA_ARGS__)
#define create_workqueue(name) \
	alloc_workqueue("%s", __WQ_LEGACY | WQ_MEM_RECLAIM, 1, name)
#define create_singlethread_workqueue(name) \
	alloc_ordered_workqueue("%s", __WQ_LEGACY | WQ_MEM_RECLAIM, name)
#define create_freezable_workqueue(name)                            \
	alloc_workqueue("%s",                                       \
			__WQ_LEGACY | WQ_MEM_RECLAIM | WQ_UNBOUND | \
				WQ_FREEZABLE,                       \
			1, name)

#define __WORK_INITIALIZER(work, function)                                \
	{                                                                 \
		.func = (function),                                       \
		.lockdep_map = { .name = #work, .key = (void *)&(work) }, \
	}
#define __DELAYED_WORK_INITIALIZER(dwork, function, timer_flags)             \
	{                                                                    \
		.work = __WORK_INITIALIZER((dwork).work, function),          \
		.timer = __TIMER_INITIALIZER(delayed_work_timer_fn,          \
					     (timer_flags) | TIMER_IRQSAFE), \
	}
#define DECLARE_WORK(name, function) \
	struct work_struct name = __WORK_INITIALIZER(name, function)
#define DECLARE_DELAYED_WORK(name, function) \
	struct delayed_work name = __DELAYED_WORK_INITIALIZER(name, function, 0)
#define DECLARE_DEFERRABLE_WORK(name, function) \
	struct delayed_work name =              \
		__DELAYED_WORK_INITIALIZER(name, function, TIMER_DEFERRABLE)

/* The parentheses around an item become part of its class name, as in Linux. */
#define __INIT_WORK_NAMED(item, function)                                  \
	do {                                                               \
		static struct lock_class_key __key;                        \
		__init_work_key(item, function, "(work_completion)" #item, \
				&__key);                                   \
	} while (0)
#define __INIT_WORK(item, function, on_stack) __INIT_WORK_NAMED(item, function)
#define INIT_WORK(item, function) __INIT_WORK((item), function, 0)
#define __INIT_DELAYED_WORK(item, function, timer_flags)            \
	do {                                                        \
		INIT_WORK(&(item)->work, function);                 \
		__init_timer(&(item)->timer, delayed_work_timer_fn, \
			     (timer_flags) | TIMER_IRQSAFE);        \
	} while (0)
#define INIT_DELAYED_WORK(item, function) __INIT_DELAYED_WORK(item, function, 0)
#define INIT_DEFERRABLE_WORK(item, function) \
	__INIT_DELAYED_WORK(item, function, TIMER_DEFERRABLE)
#define INIT_RCU_WORK(item, function) INIT_WORK(&(item)->work, function)

#define INIT_WORK_ONSTACK INIT_WORK
#define INIT_DELAYED_WORK_ONSTACK INIT_DELAYED_WORK
#define INIT_DEFERRABLE_WORK_ONSTACK INIT_DEFERRABLE_WORK
#define INIT_RCU_WORK_ONSTACK INIT_RCU_WORK
#define destroy_work_on_stack(item) __destroy_on_stack(item)
#define destroy_delayed_work_on_stack(item) __destroy_on_stack(item)

#define from_work(owner, item, member) \
	container_of(item, typeof(*owner), member)
#define to_delayed_work(item) container_of(item, struct delayed_work, work)
#define to_rcu_work(item) container_of(item, struct rcu_work, work)

#define delayed_work_pending(item) work_pending(&(item)->work)
#define queue_work_node(node, wq, item) ((void)(node), queue_work(wq, item))
#define __flush_workqueue flush_workqueue
#define flush_scheduled_work() flush_workqueue(system_wq)

static __always_inline bool enable_and_queue_work(struct workqueue_struct *wq,
						  struct work_struct *work)
{
	if (!enable_work(work))
		return false;
	queue_work(wq, work);
	return true;
}

struct execute_work {
	struct work_struct work;
};

/* Returns 0 if @function has run, and 1 if it has been left to a worker. */
static __always_inline int execute_in_process_context(work_func_t function,
						      struct execute_work *ew)
{
	if (!in_interrupt()) {
		function(&ew->work);
		return 0;
	}
	INIT_WORK(&ew->work, function);
	schedule_work(&ew->work);
	return 1;
}
