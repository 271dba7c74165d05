/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * A thread that runs queued items in order. Linux has this in <linux/kthread.h>,
 * which includes it here.
 */

#include <linux/completion.h>
#include <linux/err.h>
#include <linux/list.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sprintf.h>
#include <linux/wait.h>

#include "../../abi/kthread.h"

struct kthread_work {
	struct list_head node;
	void (*func)(struct kthread_work *work);
	struct kthread_worker *worker;
	int canceling;
};

typedef void (*kthread_work_func_t)(struct kthread_work *work);

struct kthread_worker {
	/* Guards the list, @current_work, and the items' own members. */
	raw_spinlock_t lock;
	struct list_head work_list;
	struct kthread_work *current_work;
	struct task_struct *task;
};

#define KTHREAD_WORK_INIT(work, function)                               \
	{                                                               \
		.node = LIST_HEAD_INIT((work).node), .func = (function) \
	}
#define DEFINE_KTHREAD_WORK(work, function) \
	struct kthread_work work = KTHREAD_WORK_INIT(work, function)
#define kthread_init_work(work, function)                                 \
	((void)(*(work) = (struct kthread_work)KTHREAD_WORK_INIT(*(work), \
								 function)))
#define kthread_init_worker(worker) \
	__kthread_init_worker(worker, "(" #worker ")->lock", __lock_site_key())

static inline void __kthread_init_worker(struct kthread_worker *worker,
					 const char *name,
					 struct lock_class_key *key)
{
	*worker = (struct kthread_worker){ .work_list = LIST_HEAD_INIT(
						   worker->work_list) };
	__raw_spin_lock_init(&worker->lock, name, key);
}

static inline int kthread_worker_fn(void *data)
{
	struct kthread_worker *worker = data;
	struct kthread_work *work;

	WRITE_ONCE(worker->task, current);
	for (;;) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		raw_spin_lock_irq(&worker->lock);
		work = list_first_entry_or_null(&worker->work_list,
						struct kthread_work, node);
		if (work)
			list_del_init(&work->node);
		worker->current_work = work;
		raw_spin_unlock_irq(&worker->lock);
		if (work) {
			__set_current_state(TASK_RUNNING);
			work->func(work);
		} else {
			schedule();
		}
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

static inline struct kthread_worker *__kthread_start_worker(const char *name)
{
	struct kthread_worker *worker = kmalloc(sizeof(*worker), GFP_KERNEL);
	struct task_struct *task;

	if (!worker)
		return ERR_PTR(-ENOMEM);
	kthread_init_worker(worker);
	task = kthread_create(kthread_worker_fn, worker, "%s", name);
	if (IS_ERR(task)) {
		kfree(worker);
		return ERR_CAST(task);
	}
	worker->task = task;
	wake_up_process(task);
	return worker;
}

#define kthread_create_worker(flags, ...)                      \
	({                                                     \
		char __name[TASK_COMM_LEN];                    \
		(void)(flags);                                 \
		snprintf(__name, sizeof(__name), __VA_ARGS__); \
		__kthread_start_worker(__name);                \
	})
#define kthread_create_worker_on_cpu(cpu, ...) \
	((void)(cpu), kthread_create_worker(__VA_ARGS__))

/* Under the worker's lock. */
static inline void __kthread_insert_work(struct kthread_worker *worker,
					 struct kthread_work *work,
					 struct list_head *after)
{
	struct task_struct *task = READ_ONCE(worker->task);

	WARN_ON_ONCE(work->worker && work->worker != worker);
	list_add(&work->node, after);
	WRITE_ONCE(work->worker, worker);
	if (task && !worker->current_work)
		wake_up_process(task);
}

static inline bool kthread_queue_work(struct kthread_worker *worker,
				      struct kthread_work *work)
{
	guard(raw_spinlock_irqsave)(&worker->lock);

	if (work->canceling || !list_empty(&work->node))
		return false;
	__kthread_insert_work(worker, work, worker->work_list.prev);
	return true;
}

struct __kthread_barrier {
	struct kthread_work work;
	struct completion passed;
};

static inline void __kthread_pass_barrier(struct kthread_work *work)
{
	complete(&container_of(work, struct __kthread_barrier, work)->passed);
}

/* Waits for @work, or with none for all that is queued. */
static inline void __kthread_flush(struct kthread_worker *worker,
				   struct kthread_work *work)
{
	struct __kthread_barrier barrier;
	struct list_head *after = NULL;

	kthread_init_work(&barrier.work, __kthread_pass_barrier);
	init_completion(&barrier.passed);
	raw_spin_lock_irq(&worker->lock);
	if (!work)
		after = worker->work_list.prev;
	else if (!list_empty(&work->node))
		after = &work->node;
	else if (worker->current_work == work)
		after = &worker->work_list;
	if (after)
		__kthread_insert_work(worker, &barrier.work, after);
	raw_spin_unlock_irq(&worker->lock);
	if (after)
		wait_for_completion(&barrier.passed);
}

#define kthread_flush_worker(worker) __kthread_flush(worker, NULL)

static inline void kthread_flush_work(struct kthread_work *work)
{
	struct kthread_worker *worker = READ_ONCE(work->worker);

	if (worker)
		__kthread_flush(worker, work);
}

static inline bool kthread_cancel_work_sync(struct kthread_work *work)
{
	struct kthread_worker *worker = READ_ONCE(work->worker);
	bool was_queued = false, runs = false;

	if (!worker)
		return false;
	scoped_guard(raw_spinlock_irqsave, &worker->lock) {
		was_queued = !list_empty(&work->node);
		list_del_init(&work->node);
		runs = worker->current_work == work;
		work->canceling += runs;
	}
	if (runs) {
		__kthread_flush(worker, work);
		scoped_guard(raw_spinlock_irqsave, &worker->lock)
			work->canceling--;
	}
	return was_queued;
}

static inline void kthread_destroy_worker(struct kthread_worker *worker)
{
	kthread_flush_worker(worker);
	kthread_stop(worker->task);
	WARN_ON(!list_empty(&worker->work_list));
	kfree(worker);
}
