// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Times a loop of locks on one or more threads at once. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

static char *loop = "mutex";
module_param(loop, charp, 0);
static unsigned long rounds = 1000;
module_param(rounds, ulong, 0);
static int threads = 1;
module_param(threads, int, 0);

/* On the heap, as a driver's locks are, so the memory checker has its work. */
struct locks {
	struct mutex outer_mutex, inner_mutex;
	spinlock_t outer_spinlock, inner_spinlock;
	struct rw_semaphore rwsem;
	int __rcu *shared;
	int value;
	void (*body)(struct locks *locks, unsigned long count);
};

static DECLARE_COMPLETION(finished);

static void nest_mutexes(struct locks *locks, unsigned long count)
{
	while (count--) {
		mutex_lock(&locks->outer_mutex);
		mutex_lock(&locks->inner_mutex);
		mutex_unlock(&locks->inner_mutex);
		mutex_unlock(&locks->outer_mutex);
	}
}

static void nest_spinlocks(struct locks *locks, unsigned long count)
{
	while (count--) {
		spin_lock(&locks->outer_spinlock);
		spin_lock(&locks->inner_spinlock);
		spin_unlock(&locks->inner_spinlock);
		spin_unlock(&locks->outer_spinlock);
	}
}

static void read_under_rcu(struct locks *locks, unsigned long count)
{
	while (count--) {
		rcu_read_lock();
		(void)READ_ONCE(*rcu_dereference(locks->shared));
		rcu_read_unlock();
	}
}

static void read_under_rwsem(struct locks *locks, unsigned long count)
{
	while (count--) {
		down_read(&locks->rwsem);
		(void)READ_ONCE(locks->value);
		up_read(&locks->rwsem);
	}
}

static int helper(void *argument)
{
	struct locks *locks = argument;

	locks->body(locks, rounds);
	kthread_complete_and_exit(&finished, 0);
}

static int __init locks_init(void)
{
	struct locks *locks = kzalloc(sizeof(*locks), GFP_KERNEL);
	int helpers = 0;
	u64 start;

	if (!locks)
		return -ENOMEM;
	mutex_init(&locks->outer_mutex);
	mutex_init(&locks->inner_mutex);
	spin_lock_init(&locks->outer_spinlock);
	spin_lock_init(&locks->inner_spinlock);
	init_rwsem(&locks->rwsem);
	RCU_INIT_POINTER(locks->shared, &locks->value);
	locks->body = !strcmp(loop, "mutex")	? nest_mutexes :
		      !strcmp(loop, "spinlock") ? nest_spinlocks :
		      !strcmp(loop, "rcu")	? read_under_rcu :
						  read_under_rwsem;

	start = ktime_get_ns();
	while (helpers + 1 < threads &&
	       !WARN_ON(IS_ERR(kthread_run(helper, locks, "helper"))))
		helpers++;
	locks->body(locks, rounds);
	while (helpers--)
		wait_for_completion(&finished);
	pr_info("elapsed_ns=%llu\n", ktime_get_ns() - start);
	kfree(locks);
	return 0;
}
module_init(locks_init);

MODULE_DESCRIPTION("Lock benchmarks");
MODULE_LICENSE("GPL");
