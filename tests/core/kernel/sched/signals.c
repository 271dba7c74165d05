// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Which signals end which sleeps. With bug=1 the thread has not allowed SIGKILL, so nothing ends its killable sleep.
// expect: explore --schedules 300 => clean
// expect: run --param bug=1 => deadlock
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/semaphore.h>

static int bug;
module_param(bug, int, 0);

static DECLARE_WAIT_QUEUE_HEAD(queue);
static DECLARE_COMPLETION(step);
static DECLARE_COMPLETION(never);
static DEFINE_SEMAPHORE(empty, 0);
static DEFINE_MUTEX(held);

static int sleeper(void *unused)
{
	allow_signal(SIGINT);
	if (!bug)
		allow_signal(SIGKILL);
	complete(&step);

	WARN_ON(wait_event_interruptible(queue, false) != -ERESTARTSYS);
	WARN_ON(!signal_pending(current) || fatal_signal_pending(current));
	WARN_ON(wait_event_interruptible(queue, true) != 0);
	WARN_ON(wait_for_completion_interruptible(&never) != -ERESTARTSYS);
	WARN_ON(wait_for_completion_killable_timeout(&never, 1) != 0);
	WARN_ON(down_interruptible(&empty) != -EINTR);
	WARN_ON(mutex_lock_interruptible(&held) != -EINTR);
	WARN_ON(msleep_interruptible(400) != 400);
	flush_signals(current);
	WARN_ON(signal_pending(current));
	complete(&step);

	WARN_ON(mutex_lock_killable(&held) != -EINTR);
	WARN_ON(!fatal_signal_pending(current));
	WARN_ON(wait_event_killable(queue, false) != -ERESTARTSYS);
	flush_signals(current);
	complete(&step);

	/* kthread_stop() ends an interruptible sleep, though it is no signal. */
	WARN_ON(wait_for_completion_interruptible(&never) != -ERESTARTSYS);
	WARN_ON(!kthread_should_stop() || fatal_signal_pending(current));
	return 0;
}

static int __init signals_init(void)
{
	struct task_struct *task;

	mutex_lock(&held);
	task = kthread_run(sleeper, NULL, "sleeper");
	wait_for_completion(&step);
	WARN_ON(send_sig(65, task, 1) != -EINVAL);
	WARN_ON(send_sig(SIGTERM, task, 1) || signal_pending(task));
	send_sig(SIGINT, task, 1);
	wait_for_completion(&step);
	send_sig(SIGKILL, task, 1);
	wait_for_completion(&step);
	kthread_stop(task);
	mutex_unlock(&held);
	return 0;
}
module_init(signals_init);

MODULE_DESCRIPTION("Signals and sleeps");
MODULE_LICENSE("GPL");
