// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel thread with a queue of work. The worker's lock guards its lists, and the work that is on them. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "glue.h"

SIMULATED(int, timer_delete_sync, struct timer_list *);

void __kthread_init_worker(struct kthread_worker *worker, const char *name,
			   struct lock_class_key *key)
{
	memset(worker, 0, sizeof(*worker));
	__raw_spin_lock_init(&worker->lock, name, key, LD_WAIT_SPIN);
	INIT_LIST_HEAD(&worker->work_list);
	INIT_LIST_HEAD(&worker->delayed_work_list);
}

static struct kthread_work *start_next(struct kthread_worker *worker)
{
	struct kthread_work *work;

	raw_spin_lock_irq(&worker->lock);
	work = list_first_entry_or_null(&worker->work_list, struct kthread_work,
					node);
	if (work)
		list_del_init(&work->node);
	worker->current_work = work;
	raw_spin_unlock_irq(&worker->lock);
	return work;
}

static void set_thread(struct kthread_worker *worker, struct task_struct *task)
{
	raw_spin_lock_irq(&worker->lock);
	WARN(task && worker->task && worker->task != task,
	     "a kthread_worker is given a second thread");
	if (worker->task != task)
		worker->task = task;
	raw_spin_unlock_irq(&worker->lock);
}

int kthread_worker_fn(void *argument)
{
	struct kthread_worker *worker = argument;

	set_thread(worker, current);
	for (;;) {
		struct kthread_work *work;

		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		work = start_next(worker);
		if (work) {
			__set_current_state(TASK_RUNNING);
			work->func(work);
			cond_resched();
		} else {
			schedule();
		}
	}
	__set_current_state(TASK_RUNNING);
	set_thread(worker, NULL);
	return 0;
}

static struct kthread_worker *create(int cpu, unsigned int flags,
				     const char *format, va_list arguments)
{
	struct kthread_worker *worker = kmalloc(sizeof(*worker), GFP_KERNEL);
	struct task_struct *task;

	if (!worker)
		return ERR_PTR(-ENOMEM);
	kthread_init_worker(worker);
	task = kthread_create(
		kthread_worker_fn, worker, "%pV",
		&(struct va_format){ format, (va_list *)arguments });
	if (IS_ERR(task)) {
		kfree(worker);
		return ERR_CAST(task);
	}
	if (cpu >= 0)
		kthread_bind(task, cpu);
	worker->flags = flags;
	worker->task = task;
	/* Since Linux has had kthread_run_worker(), it is that which wakes the thread. */
#ifndef kthread_run_worker
	wake_up_process(task);
#endif
	return worker;
}

#define CREATE(cpu, flags, format)                              \
	({                                                      \
		struct kthread_worker *worker;                  \
		va_list arguments;                              \
                                                                \
		va_start(arguments, format);                    \
		worker = create(cpu, flags, format, arguments); \
		va_end(arguments);                              \
		worker;                                         \
	})

static __used struct kthread_worker *create_on_cpu(int cpu, unsigned int flags,
						   const char *format, ...)
{
	return CREATE(cpu, flags, format);
}

#ifdef kthread_run_worker
struct kthread_worker *kthread_create_worker_on_node(unsigned int flags,
						     int node,
						     const char *format, ...)
{
	return CREATE(-1, flags, format);
}

struct kthread_worker *kthread_create_worker_on_cpu(int cpu, unsigned int flags,
						    const char *format)
{
	return create_on_cpu(cpu, flags, format, cpu);
}
#else
struct kthread_worker *kthread_create_worker(unsigned int flags,
					     const char *format, ...)
{
	return CREATE(-1, flags, format);
}
ALIAS(kthread_create_worker_on_cpu, create_on_cpu);
#endif

void kthread_destroy_worker(struct kthread_worker *worker)
{
	struct task_struct *task = worker->task;

	if (WARN(!task,
		 "kthread_destroy_worker() is given a worker with no thread"))
		return;
	kthread_flush_worker(worker);
	kthread_stop(task);
	WARN(!list_empty(&worker->work_list) ||
		     !list_empty(&worker->delayed_work_list),
	     "a kthread_worker is destroyed with work still queued");
	kfree(worker);
}

static void enlist(struct kthread_worker *worker, struct kthread_work *work,
		   struct list_head *before)
{
	WARN(work->worker && work->worker != worker,
	     "a kthread_work moves to another worker without being initialised again");
	list_add_tail(&work->node, before);
	if (work->worker != worker)
		WRITE_ONCE(work->worker, worker);
}

static void make_due(struct kthread_worker *worker, struct kthread_work *work,
		     struct list_head *before)
{
	enlist(worker, work, before);
	if (worker->task && !worker->current_work)
		wake_up_process(worker->task);
}

/* With a @delay, @work is that of a kthread_delayed_work. */
static bool queue_locked(struct kthread_worker *worker,
			 struct kthread_work *work, unsigned long delay)
{
	if (work->canceling || !list_empty(&work->node))
		return false;
	if (delay) {
		enlist(worker, work, &worker->delayed_work_list);
		mod_timer(&container_of(work, struct kthread_delayed_work, work)
				   ->timer,
			  jiffies + delay);
	} else {
		make_due(worker, work, &worker->work_list);
	}
	return true;
}

static bool queue(struct kthread_worker *worker, struct kthread_work *work,
		  unsigned long delay)
{
	unsigned long flags;
	bool queued;

	raw_spin_lock_irqsave(&worker->lock, flags);
	queued = queue_locked(worker, work, delay);
	raw_spin_unlock_irqrestore(&worker->lock, flags);
	return queued;
}

bool kthread_queue_work(struct kthread_worker *worker,
			struct kthread_work *work)
{
	return queue(worker, work, 0);
}

bool kthread_queue_delayed_work(struct kthread_worker *worker,
				struct kthread_delayed_work *delayed,
				unsigned long delay)
{
	return queue(worker, &delayed->work, delay);
}

void kthread_delayed_work_timer_fn(struct timer_list *timer)
{
	struct kthread_work *work =
		&container_of(timer, struct kthread_delayed_work, timer)->work;
	struct kthread_worker *worker = READ_ONCE(work->worker);
	unsigned long flags;

	raw_spin_lock_irqsave(&worker->lock, flags);
	list_del_init(&work->node);
	queue_locked(worker, work, 0);
	raw_spin_unlock_irqrestore(&worker->lock, flags);
}

struct barrier {
	struct kthread_work work;
	struct completion reached;
};

static void reach_barrier(struct kthread_work *work)
{
	complete(&container_of(work, struct barrier, work)->reached);
}

/* Waits for @work, or with none for all that is queued. */
static void flush(struct kthread_worker *worker, struct kthread_work *work)
{
	struct list_head *before = NULL;
	/* The checker of stack variables does not know the glue's frames. */
	struct barrier *barrier = verbsim_allocate(sizeof(*barrier));

	kthread_init_work(&barrier->work, reach_barrier);
	init_completion(&barrier->reached);
	raw_spin_lock_irq(&worker->lock);
	if (!work)
		before = &worker->work_list;
	else if (!list_empty(&work->node))
		before = work->node.next;
	else if (worker->current_work == work)
		before = worker->work_list.next;
	if (before)
		make_due(worker, &barrier->work, before);
	raw_spin_unlock_irq(&worker->lock);
	if (before)
		wait_for_completion(&barrier->reached);
	kfree(barrier);
}

void kthread_flush_work(struct kthread_work *work)
{
	struct kthread_worker *worker = READ_ONCE(work->worker);

	if (worker)
		flush(worker, work);
}

void kthread_flush_worker(struct kthread_worker *worker)
{
	flush(worker, NULL);
}

/* Drops the lock for a wait, during which nobody can queue @work. */
#define WHILE_CANCELLING(worker, work, flags, wait)                 \
	({                                                          \
		(work)->canceling++;                                \
		raw_spin_unlock_irqrestore(&(worker)->lock, flags); \
		wait;                                               \
		raw_spin_lock_irqsave(&(worker)->lock, flags);      \
		(work)->canceling--;                                \
	})

static bool unlist(struct kthread_work *work)
{
	bool listed = !list_empty(&work->node);

	if (listed)
		list_del_init(&work->node);
	return listed;
}

bool kthread_mod_delayed_work(struct kthread_worker *worker,
			      struct kthread_delayed_work *delayed,
			      unsigned long delay)
{
	struct kthread_work *work = &delayed->work;
	unsigned long flags;
	bool was_pending;

	raw_spin_lock_irqsave(&worker->lock, flags);
	if (work->worker)
		WHILE_CANCELLING(worker, work, flags,
				 sim_timer_delete_sync(&delayed->timer));
	was_pending = work->canceling || unlist(work);
	queue_locked(worker, work, delay);
	raw_spin_unlock_irqrestore(&worker->lock, flags);
	return was_pending;
}

static bool cancel(struct kthread_work *work, struct timer_list *timer)
{
	struct kthread_worker *worker = READ_ONCE(work->worker);
	unsigned long flags;
	bool was_pending;

	if (!worker)
		return false;
	raw_spin_lock_irqsave(&worker->lock, flags);
	if (timer)
		WHILE_CANCELLING(worker, work, flags,
				 sim_timer_delete_sync(timer));
	was_pending = unlist(work);
	if (worker->current_work == work)
		WHILE_CANCELLING(worker, work, flags, flush(worker, work));
	raw_spin_unlock_irqrestore(&worker->lock, flags);
	return was_pending;
}

bool kthread_cancel_work_sync(struct kthread_work *work)
{
	return cancel(work, NULL);
}

bool kthread_cancel_delayed_work_sync(struct kthread_delayed_work *delayed)
{
	return cancel(&delayed->work, &delayed->timer);
}
