// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rmmod comes at any time after init has returned, from at once until long after.
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

static void (*at_exit)(void);
static int *counter;
static int rounds;
static struct task_struct *thread;
static DEFINE_SPINLOCK(lock);

static void count_in_work(struct work_struct *work)
{
	WRITE_ONCE(*counter, 1);
}

static DECLARE_WORK(work, count_in_work);

static void free_under_work(void)
{
	if (!bug)
		cancel_work_sync(&work);
	kfree(counter);
}

// expect: explore --schedules 600 --param variant=0 --param bug=1 => use-after-free ...
// expect: explore --schedules 600 --param variant=0 => clean
// expect: explore --strategy exhaustive --param variant=0 --param bug=1 => use-after-free ...
// expect: explore --strategy exhaustive --param variant=0 => clean
static void pending_work(void)
{
	counter = kmalloc(sizeof(*counter), GFP_KERNEL);
	schedule_work(&work);
	at_exit = free_under_work;
}

static void count_in_timer(struct timer_list *timer)
{
	WRITE_ONCE(rounds, 1);
	WRITE_ONCE(rounds, 2);
}

static DEFINE_TIMER(timer, count_in_timer);

static void delete_timer(void)
{
	bug ? del_timer(&timer) : del_timer_sync(&timer);
}

/* Only an rmmod in the very moment of the timer, a minute on, shows it. */
// expect: explore --schedules 600 --param variant=1 --param bug=1 => use-after-free
// expect: explore --schedules 600 --param variant=1 => clean
// expect: explore --strategy exhaustive --param variant=1 --param bug=1 => use-after-free
// expect: explore --strategy exhaustive --param variant=1 => clean
static void running_timer(void)
{
	mod_timer(&timer, jiffies + 60 * HZ);
	at_exit = delete_timer;
}

static void watch(struct work_struct *watchdog)
{
	WARN_ON(++rounds == 1000 && bug);
	schedule_delayed_work(to_delayed_work(watchdog), 10 * HZ);
}

static DECLARE_DELAYED_WORK(watchdog, watch);

static void cancel_watchdog(void)
{
	cancel_delayed_work_sync(&watchdog);
}

// expect: explore --schedules 100 --param variant=2 --param bug=1 => warning
// expect: explore --schedules 100 --param variant=2 => clean
static void thousandth_round(void)
{
	schedule_delayed_work(&watchdog, 10 * HZ);
	at_exit = cancel_watchdog;
}

static int produce(void *unused)
{
	while (!kthread_should_stop()) {
		spin_lock(&lock);
		if (rounds < 20000 && ++rounds == 20000 && bug)
			might_sleep();
		spin_unlock(&lock);
	}
	return 0;
}

static void stop_thread(void)
{
	kthread_stop(thread);
}

// expect: explore --schedules 100 --param variant=3 --param bug=1 => sleep-in-atomic
// expect: explore --schedules 100 --param variant=3 => clean
static void long_thread(void)
{
	thread = kthread_run(produce, NULL, "producer");
	at_exit = stop_thread;
}

static int work_briefly(void *unused)
{
	msleep(100);
	WRITE_ONCE(rounds, 1);
	if (bug)
		return 0;
	module_put_and_kthread_exit(0);
}

/* The reference makes rmmod wait. */
// expect: explore --schedules 600 --param variant=4 --param bug=1 => leak
// expect: explore --schedules 600 --param variant=4 => clean
// expect: explore --strategy exhaustive --param variant=4 --param bug=1 => leak
// expect: explore --strategy exhaustive --param variant=4 => clean
static void thread_that_nobody_stops(void)
{
	if (!bug)
		__module_get(THIS_MODULE);
	kthread_run(work_briefly, NULL, "brief");
}

static void must_not_run(void)
{
	BUG();
}

// expect: explore --schedules 100 --param variant=5 => clean
// expect: run --param variant=5 --param bug=1 => crash
static void pinned_for_good(void)
{
	if (!bug) {
		WARN_ON(!try_module_get(THIS_MODULE));
		schedule_delayed_work(&watchdog, HZ);
	}
	at_exit = must_not_run;
}

static void take_reference(struct work_struct *user)
{
	if (try_module_get(THIS_MODULE) && !bug)
		module_put(THIS_MODULE);
}

static DECLARE_WORK(user, take_reference);

// expect: run --param variant=6 --param bug=1 => leak
// expect: run --param variant=6 => clean
static void forgotten_reference(void)
{
	schedule_work(&user);
	flush_work(&user);
}

static void sleep_and_free(void)
{
	if (bug)
		msleep(100);
	free_under_work();
}

// expect: explore --param variant=7 --param bug=1 => use-after-free ...
static void exit_only_sleeps(void)
{
	pending_work();
	at_exit = sleep_and_free;
}

static void (*const variants[])(void) = {
	pending_work,
	running_timer,
	thousandth_round,
	long_thread,
	thread_that_nobody_stops,
	pinned_for_good,
	forgotten_reference,
	exit_only_sleeps,
};

static int __init test_init(void)
{
	variants[variant]();
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	if (at_exit)
		at_exit();
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
