// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A module's own time-outs race with its other tasks in a search, and giving up after one is no bug.
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

static DECLARE_COMPLETION(answered);
static int *request;
static bool done;
static int status;

static void answer(struct work_struct *work)
{
	WRITE_ONCE(*request, 1);
	WRITE_ONCE(done, true);
	complete(&answered);
}

static DECLARE_DELAYED_WORK(reply, answer);

static void ask(unsigned long delay)
{
	request = kmalloc(sizeof(*request), GFP_KERNEL);
	schedule_delayed_work(&reply, delay);
}

static void finish(bool timed_out)
{
	if (timed_out && !bug)
		cancel_delayed_work_sync(&reply);
	kfree(request);
	flush_delayed_work(&reply);
}

// expect: explore --schedules 600 --param variant=0 --param bug=1 => use-after-free
// expect: explore --schedules 600 --param variant=0 => clean
// expect: explore --strategy exhaustive --param variant=0 --param bug=1 => use-after-free
// expect: explore --strategy exhaustive --param variant=0 => clean
// expect: run --param variant=0 --param bug=1 => clean
static void late_reply(void)
{
	ask(0);
	finish(!wait_for_completion_timeout(&answered, 5 * HZ));
}

// expect: explore --schedules 600 --param variant=1 --param bug=1 => use-after-free
// expect: explore --schedules 600 --param variant=1 => clean
// expect: explore --strategy exhaustive --param variant=1 --param bug=1 => use-after-free
// expect: explore --strategy exhaustive --param variant=1 => clean
static void late_delayed_reply(void)
{
	ask(HZ / 10);
	finish(!wait_for_completion_timeout(&answered, 5 * HZ));
}

// expect: explore --schedules 600 --param variant=2 --param bug=1 => use-after-free
// expect: explore --schedules 600 --param variant=2 => clean
static void polling_with_sleeps(void)
{
	ask(0);
	for (int tries = 0; tries < 100 && !READ_ONCE(done); tries++)
		msleep(20);
	finish(!READ_ONCE(done));
}

// expect: explore --schedules 200 --param variant=3 --param bug=1 => use-after-free
// expect: explore --schedules 200 --param variant=3 => clean
static void spinning_until_a_deadline(void)
{
	unsigned long deadline = jiffies + HZ / 20;

	ask(0);
	while (!READ_ONCE(done) && time_before(jiffies, deadline))
		cpu_relax();
	finish(!READ_ONCE(done));
}

static void give_up(struct timer_list *timer)
{
	complete(&answered);
}

static DEFINE_TIMER(watchdog, give_up);

// expect: explore --schedules 600 --param variant=4 --param bug=1 => use-after-free
// expect: explore --schedules 600 --param variant=4 => clean
static void timer_as_timeout(void)
{
	ask(0);
	mod_timer(&watchdog, jiffies + HZ);
	wait_for_completion(&answered);
	del_timer_sync(&watchdog);
	finish(!READ_ONCE(done));
}

/* With the bug, nothing ever answers, so the time-out is not an early one. */
// expect: run --param variant=5 --param bug=1 => warning, incomplete
// expect: run --param variant=5 => clean
// expect: explore --schedules 600 --param variant=5 --param bug=1 => warning, incomplete
// expect: explore --schedules 600 --param variant=5 => clean
// expect: explore --strategy exhaustive --param variant=5 --param bug=1 => warning, incomplete
// expect: explore --strategy exhaustive --param variant=5 => clean
static void giving_up(void)
{
	for (int round = 0; round < 2 && !status; round++) {
		ask(bug ? 10 * HZ : 0);
		if (WARN_ON(!wait_for_completion_timeout(&answered,
							 round ? 1 : HZ)))
			status = -ETIMEDOUT;
		cancel_delayed_work_sync(&reply);
		kfree(request);
	}
}

// expect: explore --schedules 300 --param variant=6 --param bug=1 => clean
// expect: explore --schedules 300 --param variant=6 --param bug=1 --race-timeouts => use-after-free
static void lone_sleep(void)
{
	ask(0);
	msleep(100);
	finish(true);
}

static DEFINE_MUTEX(lock);

static void take_lock(struct work_struct *work)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

static DECLARE_DELAYED_WORK(later, take_lock);

// expect: explore --schedules 600 --param variant=7 --param bug=1 => circular-locking, deadlock
// expect: explore --schedules 600 --param variant=7 => clean
static void cancelled_in_time(void)
{
	schedule_delayed_work(&later, (bug ? 1 : 3600) * HZ);
	mutex_lock(&lock);
	cancel_delayed_work_sync(&later);
	mutex_unlock(&lock);
}

static void tick(struct timer_list *timer)
{
	mod_timer(timer, jiffies + 20 * HZ);
}

static DEFINE_TIMER(ticker, tick);

/* The time that passes while a task stands still makes no hang. */
// expect: explore --schedules 300 --param variant=8 => clean
static void waiting_beside_a_timer(void)
{
	mod_timer(&ticker, jiffies + HZ);
	ask(0);
	wait_for_completion(&answered);
	finish(false);
	timer_shutdown_sync(&ticker);
}

static void (*const variants[])(void) = {
	late_reply,
	late_delayed_reply,
	polling_with_sleeps,
	spinning_until_a_deadline,
	timer_as_timeout,
	giving_up,
	lone_sleep,
	cancelled_in_time,
	waiting_beside_a_timer,
};

static int __init test_init(void)
{
	variants[variant]();
	return status;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
