// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What is skipped for speed hides no bug: each of these comes after the short
// cut has had time to set in.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

#include "../actors.h"

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#define OFTEN 1500

static DEFINE_MUTEX(lock_a);
static DEFINE_MUTEX(lock_b);
static DEFINE_SPINLOCK(spin);
static DECLARE_COMPLETION(event);

static void nest(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	lockdep_assert_held(outer);
	mutex_unlock(inner);
	lockdep_assert_not_held(inner);
	mutex_unlock(outer);
}

// expect: explore --param variant=0 --param bug=1 => circular-locking(lock_a;lock_b)
// expect: run --engine threaded --param variant=0 --param bug=1 => circular-locking(lock_a;lock_b)
// expect: run --engine threaded --param variant=0 => clean
// expect: run --engine threaded --no-checks --param variant=0 --param bug=1 => clean
static void late_inversion(void)
{
	for (int i = 0; i < OFTEN; i++) {
		nest(&lock_a, &lock_b);
		mutex_lock(&lock_b);
		mutex_unlock(&lock_b);
	}
	if (bug)
		nest(&lock_b, &lock_a);
}

static void take_spin(struct timer_list *unused)
{
	for (int i = 0; i < OFTEN; i++) {
		spin_lock(&spin);
		spin_unlock(&spin);
	}
	complete(&event);
}
static DEFINE_TIMER(timer, take_spin);

// expect: run --engine threaded --param variant=1 --param bug=1 => irq-inconsistent(spin)
// expect: run --engine threaded --param variant=1 => clean
static void late_context(void)
{
	mod_timer(&timer, jiffies);
	wait_for_completion(&event);
	del_timer_sync(&timer);
	if (!bug)
		local_bh_disable();
	take_spin(NULL);
	if (!bug)
		local_bh_enable();
}

// expect: run --engine threaded --param variant=2 --param bug=1 => use-after-free, use-after-free
// expect: run --engine threaded --param variant=2 => clean
static void late_free(void)
{
	struct mutex *lock = kmalloc(sizeof(*lock), GFP_KERNEL);

	mutex_init(lock);
	for (int i = 0; i <= OFTEN; i++) {
		if (bug && i == OFTEN)
			kfree(lock);
		mutex_lock(lock);
		mutex_unlock(lock);
	}
	if (!bug)
		kfree(lock);
}

static void hold_briefly(void)
{
	mutex_lock(&lock_a);
	mutex_unlock(&lock_a);
}

static void count_refusals(void)
{
	int refusals = 0;

	for (int i = 0; i < 8; i++) {
		if (mutex_trylock(&lock_a))
			mutex_unlock(&lock_a);
		else
			refusals++;
	}
	WARN_ON(refusals == (bug ? 3 : 9));
}

// expect: explore --strategy random --param variant=3 --param bug=1 => warning
// expect: explore --schedules 300 --param variant=3 => clean
static void empty_section_is_seen(void)
{
	run_together(hold_briefly, count_refusals);
}

static int count;

static void add_one(void)
{
	if (!bug)
		mutex_lock(&lock_a);
	count++;
	if (!bug)
		mutex_unlock(&lock_a);
}

// expect: explore --schedules 20 --param variant=4 --param bug=1 => warning
// expect: explore --schedules 4 --param variant=4 => clean
static void race_after_long_loop(void)
{
	static int rounds;

	while (rounds < 100000)
		rounds++;
	run_together(add_one, add_one);
	WARN_ON(count != 2);
}

static int __rcu *published;

static void stand_by(void)
{
	wait_for_completion(&event);
}

static void read_published(void)
{
	int *value;

	rcu_read_lock();
	value = rcu_dereference(published);
	if (value)
		WARN_ON(READ_ONCE(*value));
	rcu_read_unlock();
}

static void withdraw(void)
{
	int *value = rcu_replace_pointer(published, NULL, true);

	if (!bug)
		synchronize_rcu();
	WRITE_ONCE(*value, 1);
}

// expect: explore --schedules 300 --param variant=5 --param bug=1 => warning
// expect: explore --schedules 300 --param variant=5 => clean
// expect: run --engine threaded --no-checks --param variant=5 => clean
static void grace_period_in_a_crowd(void)
{
	static int value;

	for (int i = 0; i < 70; i++)
		start_actor(stand_by);
	msleep(20);
	RCU_INIT_POINTER(published, &value);
	run_together(read_published, withdraw);
	complete_all(&event);
	join_actors(70);
}

// expect: run --engine threaded --no-checks --param variant=6 --param bug=1 => warning, deadlock
// expect: run --engine threaded --no-checks --param variant=6 => clean
static void warn_and_hang(void)
{
	if (!WARN_ON(bug))
		complete(&event);
	wait_for_completion(&event);
}

static void (*const variants[])(void) = {
	late_inversion,	       late_context,	     late_free,
	empty_section_is_seen, race_after_long_loop, grace_period_in_a_crowd,
	warn_and_hang,
};

static int __init short_cuts_init(void)
{
	variants[variant]();
	return 0;
}
module_init(short_cuts_init);

MODULE_LICENSE("Dual BSD/GPL");
