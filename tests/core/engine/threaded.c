// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The primitives and the checkers on real threads.
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/srcu.h>
#include <linux/timer.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

#define ROUNDS 3000

static DEFINE_MUTEX(lock_a);
static DEFINE_MUTEX(lock_b);
static DEFINE_SPINLOCK(spin);
static DECLARE_RWSEM(sem);
static DECLARE_COMPLETION(event);
static int counts[3];

static void run_four(void (*function)(void))
{
	for (int i = 0; i < 4; i++)
		start_actor(function);
	join_actors(4);
}

static void count_under_locks(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		mutex_lock(&lock_a);
		counts[0]++;
		mutex_unlock(&lock_a);
		down_write(&sem);
		counts[1]++;
		downgrade_write(&sem);
		spin_lock(&spin);
		counts[2]++;
		spin_unlock(&spin);
		up_read(&sem);
	}
}

// expect: run --engine threaded --param variant=0 => clean
static void locks_exclude(void)
{
	run_four(count_under_locks);
	for (int i = 0; i < 3; i++)
		WARN_ON(counts[i] != 4 * ROUNDS);
}

struct entry {
	int value;
	struct rcu_head rcu;
};

static struct entry __rcu *current_entry;
DEFINE_STATIC_SRCU(srcu);

static void read_and_replace(void)
{
	for (int i = 0; i < 200; i++) {
		struct entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
		int index;

		entry->value = 7;
		mutex_lock(&lock_a);
		entry = rcu_replace_pointer(current_entry, entry, true);
		mutex_unlock(&lock_a);
		index = srcu_read_lock(&srcu);
		rcu_read_lock();
		WARN_ON(rcu_dereference(current_entry)->value != 7);
		rcu_read_unlock();
		srcu_read_unlock(&srcu, index);
		if (i % 8) {
			kfree_rcu(entry, rcu);
			continue;
		}
		synchronize_rcu();
		synchronize_srcu(&srcu);
		kfree(entry);
	}
}

// expect: run --engine threaded --param variant=1 => clean
static void grace_periods(void)
{
	run_four(read_and_replace);
	kfree(rcu_dereference_protected(current_entry, true));
	rcu_barrier();
}

static DECLARE_WAIT_QUEUE_HEAD(queue);
static DEFINE_XARRAY_ALLOC(table);

static void work_function(struct work_struct *work)
{
	u32 id;

	WARN_ON(xa_alloc(&table, &id, work, xa_limit_32b, GFP_KERNEL));
	WARN_ON(xa_erase(&table, id) != work);
	WRITE_ONCE(counts[0], 1);
	wake_up(&queue);
}

static DECLARE_WORK(work, work_function);

static void tasklet_function(struct tasklet_struct *unused)
{
	schedule_work(&work);
}

static DECLARE_TASKLET(tasklet, tasklet_function);

static void timer_function(struct timer_list *unused)
{
	tasklet_schedule(&tasklet);
}

static DEFINE_TIMER(timer, timer_function);

static void kick(void)
{
	for (int i = 0; i < 100; i++) {
		tasklet_schedule(&tasklet);
		schedule_work(&work);
		flush_work(&work);
	}
}

// expect: run --engine threaded --param variant=2 => clean
static void deferred_work(void)
{
	mod_timer(&timer, jiffies + 1);
	wait_event(queue, READ_ONCE(counts[0]));
	run_four(kick);
	del_timer_sync(&timer);
	tasklet_kill(&tasklet);
	cancel_work_sync(&work);
}

static DEFINE_PER_CPU(int, local_count);

static void count_locally(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		(*get_cpu_ptr(&local_count))++;
		put_cpu_ptr(&local_count);
	}
}

// expect: run --engine threaded --param variant=3 => clean
static void cpus_are_exclusive(void)
{
	int cpu, sum = 0;

	run_four(count_locally);
	for_each_possible_cpu(cpu)
		sum += per_cpu(local_count, cpu);
	WARN_ON(sum != 4 * ROUNDS);
}

static void b_then_a(void)
{
	mutex_lock(&lock_b);
	complete(&event);
	if (!bug)
		mutex_unlock(&lock_b);
	mutex_lock(&lock_a);
	mutex_unlock(&lock_a);
}

// expect: run --engine threaded --param bug=1 --param variant=4 => circular-locking(lock_a;lock_b), deadlock(lock_a;lock_b)
// expect: run --engine threaded --param variant=4 => clean
static void opposite_orders(void)
{
	mutex_lock(&lock_a);
	start_actor(b_then_a);
	wait_for_completion(&event);
	mutex_lock(&lock_b);
	mutex_unlock(&lock_b);
	mutex_unlock(&lock_a);
	join_actors(1);
}

// expect: run --engine threaded --param bug=1 --param variant=5 => deadlock
// expect: run --engine threaded --param variant=5 => clean
static void nobody_completes(void)
{
	if (!bug)
		complete(&event);
	wait_for_completion(&event);
}

// expect: run --engine threaded --param variant=6 => clean
static void time_out(void)
{
	WARN_ON(wait_for_completion_timeout(&event, 2));
}

static int *pointer;

// expect: run --engine threaded --param bug=1 --param variant=7 => crash
// expect: run --engine threaded --param variant=7 => clean
static void fault(void)
{
	WRITE_ONCE(pointer, bug ? NULL : counts);
	*pointer = 1;
}

static void (*const variants[])(void) = {
	locks_exclude,	 grace_periods,	   deferred_work, cpus_are_exclusive,
	opposite_orders, nobody_completes, time_out,	  fault,
};

static int __init test_init(void)
{
	variants[variant]();
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
