/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/current.h>
#include <linux/errno.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "../../abi/wait.h"

#define __WAIT_QUEUE_HEAD_INITIALIZER(name)              \
	{                                                \
		.lock = __SPIN_LOCK_UNLOCKED(name.lock), \
		.head = { &(name).head, &(name).head },  \
	}
#define DECLARE_WAIT_QUEUE_HEAD(name) \
	struct wait_queue_head name = __WAIT_QUEUE_HEAD_INITIALIZER(name)

#define init_waitqueue_head(queue)                            \
	do {                                                  \
		static struct lock_class_key __key;           \
		__init_waitqueue_head(queue, #queue, &__key); \
	} while (0)

#define DECLARE_WAIT_QUEUE_HEAD_ONSTACK(name) \
	struct wait_queue_head name = ({      \
		init_waitqueue_head(&name);   \
		name;                         \
	})

#define __WAITQUEUE_INITIALIZER(name, task)                      \
	{                                                        \
		.private = (task), .func = default_wake_function \
	}
#define DECLARE_WAITQUEUE(name, task) \
	struct wait_queue_entry name = __WAITQUEUE_INITIALIZER(name, task)

#define DEFINE_WAIT_FUNC(name, function)                   \
	struct wait_queue_entry name = {                   \
		.private = current,                        \
		.func = (function),                        \
		.entry = { &(name).entry, &(name).entry }, \
	}
#define DEFINE_WAIT(name) DEFINE_WAIT_FUNC(name, autoremove_wake_function)
#define init_wait(entry) init_wait_entry(entry, 0)

static __always_inline void
init_waitqueue_func_entry(struct wait_queue_entry *entry,
			  wait_queue_func_t function)
{
	entry->func = function;
	entry->private = NULL;
	entry->flags = 0;
}

static __always_inline void init_waitqueue_entry(struct wait_queue_entry *entry,
						 struct task_struct *task)
{
	init_waitqueue_func_entry(entry, default_wake_function);
	entry->private = task;
}

#define wq_has_sleeper(queue)                  \
	({                                     \
		smp_mb();                      \
		(bool)waitqueue_active(queue); \
	})
#define wq_has_single_sleeper(queue) list_is_singular(&(queue)->head)

#define __add_wait_queue_entry_tail(queue, waiter) \
	list_add_tail(&(waiter)->entry, &(queue)->head)
#define __remove_wait_queue(queue, waiter) list_del(&(waiter)->entry)

#define wake_up_nr(queue, count) __wake_up(queue, TASK_NORMAL, count, NULL)
#define wake_up_interruptible_nr(queue, count) \
	__wake_up(queue, TASK_INTERRUPTIBLE, count, NULL)
#define wake_up_sync wake_up
#define wake_up_interruptible_sync wake_up_interruptible
#define wake_up_locked(queue) __wake_up_locked(queue, TASK_NORMAL, 1)
#define wake_up_all_locked(queue) __wake_up_locked(queue, TASK_NORMAL, 0)

#define poll_to_key(mask) ((void *)(unsigned long)(mask))
#define key_to_poll(key) ((unsigned int)(unsigned long)(key))
#define wake_up_poll(queue, mask) \
	__wake_up(queue, TASK_NORMAL, 1, poll_to_key(mask))
#define wake_up_interruptible_poll(queue, mask) \
	__wake_up(queue, TASK_INTERRUPTIBLE, 1, poll_to_key(mask))

#define __WAIT_FOR_EVER __LONG_MAX__

/*
 * Every wait for a condition, once a first test has failed. It gives the ticks
 * that are left, and at least 1, if the condition came true; 0 if time ran out;
 * or -ERESTARTSYS. @before and @after are statements around each sleep.
 */
#define __wait_loop(macro, queue, entry, object, condition, state, timeout,    \
		    before, after)                                             \
	({                                                                     \
		long __left = (timeout);                                       \
                                                                               \
		for (;;) {                                                     \
			long __signalled = verbsim_wait_prepare(macro, queue,  \
								entry, state); \
                                                                               \
			if (condition) {                                       \
				__left += !__left;                             \
				break;                                         \
			}                                                      \
			if (__left && __signalled)                             \
				__left = __signalled;                          \
			if (!__left || __signalled)                            \
				break;                                         \
			before;                                                \
			__left = verbsim_wait_sleep(macro, object, __left);    \
			after;                                                 \
		}                                                              \
		verbsim_wait_finish(macro, queue, entry);                      \
		__left;                                                        \
	})

#define __wait_on_queue(macro, queue, condition, state, flags, timeout,    \
			before, after)                                     \
	({                                                                 \
		struct wait_queue_entry __waiter;                          \
		long __result = (timeout);                                 \
                                                                           \
		if (condition) {                                           \
			__result += !__result;                             \
		} else if (__result) {                                     \
			init_wait_entry(&__waiter, flags);                 \
			__result = __wait_loop(macro, &(queue), &__waiter, \
					       &(queue), condition, state, \
					       __result, before, after);   \
		}                                                          \
		__result;                                                  \
	})

/* A wait with no timeout gives 0 for success. */
static __always_inline int __wait_status(long result)
{
	return result < 0 ? result : 0;
}

#define __wait_timed(macro, queue, condition, state, flags, timeout)   \
	({                                                             \
		verbsim_wait_might_sleep(macro);                       \
		__wait_on_queue(macro, queue, condition, state, flags, \
				timeout, , );                          \
	})
#define __wait_untimed(macro, queue, condition, state, flags)             \
	__wait_status(__wait_timed(macro, queue, condition, state, flags, \
				   __WAIT_FOR_EVER))

#define wait_event(queue, condition)                          \
	((void)__wait_untimed("wait_event", queue, condition, \
			      TASK_UNINTERRUPTIBLE, 0))
#define io_wait_event(queue, condition)                          \
	((void)__wait_untimed("io_wait_event", queue, condition, \
			      TASK_UNINTERRUPTIBLE, 0))
#define wait_event_idle(queue, condition)                                     \
	((void)__wait_untimed("wait_event_idle", queue, condition, TASK_IDLE, \
			      0))
#define wait_event_interruptible(queue, condition)                   \
	__wait_untimed("wait_event_interruptible", queue, condition, \
		       TASK_INTERRUPTIBLE, 0)
#define wait_event_freezable(queue, condition)                   \
	__wait_untimed("wait_event_freezable", queue, condition, \
		       TASK_INTERRUPTIBLE | TASK_FREEZABLE, 0)
#define wait_event_killable(queue, condition)                                  \
	__wait_untimed("wait_event_killable", queue, condition, TASK_KILLABLE, \
		       0)
#define wait_event_state(queue, condition, state) \
	__wait_untimed("wait_event_state", queue, condition, state, 0)

#define wait_event_interruptible_exclusive(queue, condition)                   \
	__wait_untimed("wait_event_interruptible_exclusive", queue, condition, \
		       TASK_INTERRUPTIBLE, WQ_FLAG_EXCLUSIVE)
#define wait_event_killable_exclusive(queue, condition)                   \
	__wait_untimed("wait_event_killable_exclusive", queue, condition, \
		       TASK_KILLABLE, WQ_FLAG_EXCLUSIVE)
#define wait_event_idle_exclusive(queue, condition)                          \
	((void)__wait_untimed("wait_event_idle_exclusive", queue, condition, \
			      TASK_IDLE, WQ_FLAG_EXCLUSIVE))

#define wait_event_timeout(queue, condition, timeout)        \
	__wait_timed("wait_event_timeout", queue, condition, \
		     TASK_UNINTERRUPTIBLE, 0, timeout)
#define wait_event_interruptible_timeout(queue, condition, timeout)        \
	__wait_timed("wait_event_interruptible_timeout", queue, condition, \
		     TASK_INTERRUPTIBLE, 0, timeout)
#define wait_event_freezable_timeout(queue, condition, timeout)        \
	__wait_timed("wait_event_freezable_timeout", queue, condition, \
		     TASK_INTERRUPTIBLE | TASK_FREEZABLE, 0, timeout)
#define wait_event_killable_timeout(queue, condition, timeout)        \
	__wait_timed("wait_event_killable_timeout", queue, condition, \
		     TASK_KILLABLE, 0, timeout)
#define wait_event_idle_timeout(queue, condition, timeout)                   \
	__wait_timed("wait_event_idle_timeout", queue, condition, TASK_IDLE, \
		     0, timeout)
#define wait_event_idle_exclusive_timeout(queue, condition, timeout)        \
	__wait_timed("wait_event_idle_exclusive_timeout", queue, condition, \
		     TASK_IDLE, WQ_FLAG_EXCLUSIVE, timeout)

/* These may start in atomic context, which @before leaves. */
#define __wait_between(macro, queue, condition, state, flags, timeout, before, \
		       after)                                                  \
	__wait_on_queue(macro, queue, condition, state, flags, timeout,        \
			before;                                                \
			verbsim_wait_might_schedule(macro), after)

#define wait_event_cmd(queue, condition, before, after)                 \
	((void)__wait_between("wait_event_cmd", queue, condition,       \
			      TASK_UNINTERRUPTIBLE, 0, __WAIT_FOR_EVER, \
			      before, after))
#define wait_event_exclusive_cmd(queue, condition, before, after)           \
	((void)__wait_between("wait_event_exclusive_cmd", queue, condition, \
			      TASK_UNINTERRUPTIBLE, WQ_FLAG_EXCLUSIVE,      \
			      __WAIT_FOR_EVER, before, after))

#define __wait_unlocking(macro, queue, condition, state, lock, timeout, \
			 command)                                       \
	__wait_between(macro, queue, condition, state, 0, timeout,      \
		       spin_unlock_irq(&(lock));                        \
		       command, spin_lock_irq(&(lock)))

#define wait_event_lock_irq_cmd(queue, condition, lock, command)             \
	((void)__wait_unlocking("wait_event_lock_irq", queue, condition,     \
				TASK_UNINTERRUPTIBLE, lock, __WAIT_FOR_EVER, \
				command))
#define wait_event_lock_irq(queue, condition, lock) \
	wait_event_lock_irq_cmd(queue, condition, lock, )
#define wait_event_interruptible_lock_irq_cmd(queue, condition, lock, command) \
	__wait_status(__wait_unlocking("wait_event_interruptible_lock_irq",    \
				       queue, condition, TASK_INTERRUPTIBLE,   \
				       lock, __WAIT_FOR_EVER, command))
#define wait_event_interruptible_lock_irq(queue, condition, lock) \
	wait_event_interruptible_lock_irq_cmd(queue, condition, lock, )
#define wait_event_lock_irq_timeout(queue, condition, lock, timeout)      \
	__wait_unlocking("wait_event_lock_irq_timeout", queue, condition, \
			 TASK_UNINTERRUPTIBLE, lock, timeout, )
#define wait_event_interruptible_lock_irq_timeout(queue, condition, lock,    \
						  timeout)                   \
	__wait_unlocking("wait_event_interruptible_lock_irq_timeout", queue, \
			 condition, TASK_INTERRUPTIBLE, lock, timeout, )

/* The caller holds the queue's own lock, which is dropped for each sleep. */
#define __wait_locked(macro, queue, condition, wait_flags, unlock, relock)    \
	({                                                                    \
		struct wait_queue_entry __waiter;                             \
		int __status = 0;                                             \
                                                                              \
		init_wait_entry(&__waiter, wait_flags);                       \
		while (!(condition)) {                                        \
			if (signal_pending(current)) {                        \
				__status = -ERESTARTSYS;                      \
				break;                                        \
			}                                                     \
			__add_wait_queue_entry_tail(&(queue), &__waiter);     \
			set_current_state(TASK_INTERRUPTIBLE);                \
			unlock(&(queue).lock);                                \
			verbsim_wait_might_schedule(macro);                   \
			verbsim_wait_sleep(macro, &(queue), __WAIT_FOR_EVER); \
			relock(&(queue).lock);                                \
			list_del_init(&__waiter.entry);                       \
		}                                                             \
		__status;                                                     \
	})

#define wait_event_interruptible_locked(queue, condition)                     \
	__wait_locked("wait_event_interruptible_locked", queue, condition, 0, \
		      spin_unlock, spin_lock)
#define wait_event_interruptible_locked_irq(queue, condition)                  \
	__wait_locked("wait_event_interruptible_locked_irq", queue, condition, \
		      0, spin_unlock_irq, spin_lock_irq)
#define wait_event_interruptible_exclusive_locked(queue, condition)       \
	__wait_locked("wait_event_interruptible_exclusive_locked", queue, \
		      condition, WQ_FLAG_EXCLUSIVE, spin_unlock, spin_lock)
#define wait_event_interruptible_exclusive_locked_irq(queue, condition)       \
	__wait_locked("wait_event_interruptible_exclusive_locked_irq", queue, \
		      condition, WQ_FLAG_EXCLUSIVE, spin_unlock_irq,          \
		      spin_lock_irq)
