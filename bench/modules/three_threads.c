// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The least that a search can be asked to do: three threads enter thirty
 * critical sections under two mutexes. baselines/fibers.cpp is its floor.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>

#define THREADS 3
#define SECTIONS_PER_THREAD 10

static DEFINE_MUTEX(left_lock);
static DEFINE_MUTEX(right_lock);
static DECLARE_COMPLETION(thread_done);
static int left, right;

static void count_under(struct mutex *lock, int *counter)
{
	mutex_lock(lock);
	++*counter;
	mutex_unlock(lock);
}

static int count_both(void *unused)
{
	for (int done = 0; done < SECTIONS_PER_THREAD; done += 2) {
		count_under(&left_lock, &left);
		count_under(&right_lock, &right);
	}
	complete(&thread_done);
	return 0;
}

static int __init start(void)
{
	for (int i = 0; i < THREADS; i++)
		BUG_ON(IS_ERR(kthread_run(count_both, NULL, "counter%d", i)));
	for (int i = 0; i < THREADS; i++)
		wait_for_completion(&thread_done);
	WARN_ON(left + right != THREADS * SECTIONS_PER_THREAD);
	return 0;
}

module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
