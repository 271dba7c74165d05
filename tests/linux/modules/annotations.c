// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a tree's headers do inline reaches the checkers as it does from verbsim's own.
//
// with a tree: explore --schedules 50 --check data-race => clean
// with a tree: run --param case=nested_sleep --param bug=1 => warning; not TASK_RUNNING
// with a tree: explore --param case=meant_race --check data-race --param bug=1 => data-race
// with a tree: explore --param case=asked_to_yield --param bug=1 => sleep-in-atomic
// with a tree: run --param case=references --param bug=1 => refcount; More references are dropped
// with a tree: run --param case=reclaim --param bug=1 => circular-locking
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "cases.h"

static DEFINE_MUTEX(mutex);
static DEFINE_SPINLOCK(spinlock);

static void nested_sleep(void)
{
	set_current_state(TASK_INTERRUPTIBLE);
	if (!bug)
		sched_annotate_sleep();
	mutex_lock(&mutex);
	mutex_unlock(&mutex);
	__set_current_state(TASK_RUNNING);
}

static int level;

static void set_or_peek(long sets)
{
	if (sets)
		WRITE_ONCE(level, 1);
	else
		EXPECT((bug ? level : data_race(level)) <= 1);
}

static void meant_race(void)
{
	in_threads(2, set_or_peek);
}

static void asked_to_yield(void)
{
	spin_lock(&spinlock);
	if (need_resched())
		bug ? cond_resched() : cond_resched_lock(&spinlock);
	spin_unlock(&spinlock);
}

static void references(void)
{
	refcount_t count = REFCOUNT_INIT(1);

	EXPECT(refcount_dec_and_test(&count));
	EXPECT(!bug || !refcount_dec_and_test(&count));
}

/* A copy may fault, and a fault may reclaim. */
static void reclaim(void)
{
	fs_reclaim_acquire(GFP_KERNEL);
	mutex_lock(&mutex);
	mutex_unlock(&mutex);
	fs_reclaim_release(GFP_KERNEL);
	if (bug)
		mutex_lock(&mutex);
	EXPECT(put_user(1, (int __user *)NULL));
	if (bug)
		mutex_unlock(&mutex);
}

MODULE_OF_CASES(CASE(nested_sleep), CASE(meant_race), CASE(asked_to_yield),
		CASE(references), CASE(reclaim));
