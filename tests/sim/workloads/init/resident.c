// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A module with no exit function stays, and may keep working for ever.
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/workqueue.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

static DECLARE_COMPLETION(never);
static bool ready;

static int poll_for_ever(void *unused)
{
	for (;;)
		msleep(1);
	return 0;
}

static int wait_for_ever(void *unused)
{
	wait_for_completion(&never);
	return 0;
}

// expect: run --param variant=0 --param bug=1 => livelock
// expect: run --param variant=0 => clean
// expect: run --engine threaded --param variant=0 => clean
static void sleeping_thread(void)
{
	kthread_run(poll_for_ever, NULL, "poller");
	if (bug)
		kthread_run(wait_for_ever, NULL, "waiter");
}

static void requeue(struct work_struct *work)
{
	while (bug && !READ_ONCE(ready))
		cpu_relax();
	schedule_work(work);
}

static DECLARE_WORK(work, requeue);

// expect: run --param variant=1 --param bug=1 => livelock
// expect: run --param variant=1 => clean
// expect: explore --schedules 20 --param variant=1 --param bug=1 => livelock
// expect: explore --schedules 20 --param variant=1 => clean
static void endless_work(void)
{
	schedule_work(&work);
}

static void (*const variants[])(void) = {
	sleeping_thread,
	endless_work,
};

static int __init test_init(void)
{
	variants[variant]();
	return 0;
}
module_init(test_init);

MODULE_LICENSE("Dual BSD/GPL");
