// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A seqlock and a bit spinlock, between the loader and a kthread worker.
// expect: explore --schedules 300 --check data-race => clean
// expect: run --engine threaded => clean
// expect: explore --schedules 3000 --param bug=1 => warning
// expect: explore --schedules 3000 --param bug=2 => warning
// expect: explore --schedules 3000 --param bug=3 => use-after-free ...
#include <linux/bit_spinlock.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/seqlock.h>

enum { NO_RETRY = 1, NO_BIT_LOCK, NO_CANCEL };

static int bug;
module_param(bug, int, 0);

static DEFINE_SEQLOCK(pair_lock);
static int pair[2];
static unsigned long count_lock;
static int count;

static void add_one(void)
{
	if (bug != NO_BIT_LOCK)
		bit_spin_lock(0, &count_lock);
	count++;
	if (bug != NO_BIT_LOCK)
		bit_spin_unlock(0, &count_lock);
}

static void update(struct kthread_work *work)
{
	write_seqlock(&pair_lock);
	WRITE_ONCE(pair[0], 1);
	WRITE_ONCE(pair[1], 1);
	write_sequnlock(&pair_lock);
	add_one();
}

static void touch(struct kthread_work *work)
{
	WARN_ON(READ_ONCE(work->func) != touch);
}

static int __init start(void)
{
	struct kthread_worker *worker = kthread_create_worker(0, "w%d", 1);
	struct kthread_work *other = kmalloc(sizeof(*other), GFP_KERNEL);
	DEFINE_KTHREAD_WORK(work, update);
	unsigned int start;
	bool torn;

	kthread_init_work(other, touch);
	WARN_ON(!kthread_queue_work(worker, &work));
	do {
		start = read_seqbegin(&pair_lock);
		torn = READ_ONCE(pair[0]) != READ_ONCE(pair[1]);
	} while (read_seqretry(&pair_lock, start) && bug != NO_RETRY);
	WARN_ON(torn);
	add_one();
	kthread_flush_work(&work);
	WARN_ON(count != 2);

	kthread_queue_work(worker, other);
	if (bug != NO_CANCEL)
		kthread_cancel_work_sync(other);
	kfree(other);
	kthread_destroy_worker(worker);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
