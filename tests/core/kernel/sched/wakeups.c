// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A wake-up is lost when it falls between the test of a condition and the setting of the task's state.
// expect: explore --schedules 500 --param variant=0 => clean
// expect: explore --schedules 500 --param variant=0 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=1 => clean
// expect: explore --schedules 500 --param variant=1 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=2 => clean
// expect: explore --schedules 500 --param variant=2 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=3 => clean
// expect: explore --schedules 500 --param variant=3 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=4 => clean
// expect: explore --schedules 500 --param variant=4 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=5 => clean
// expect: explore --schedules 500 --param variant=5 --param bug=1 => deadlock
// expect: explore --schedules 500 --param variant=6 => clean
// expect: explore --schedules 500 --param variant=7 => clean
// expect: explore --schedules 500 --param variant=8 => clean
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/wait.h>
#include <linux/wait_bit.h>

enum {
	BY_HAND,
	PREPARED,
	EVENT,
	WRONG_STATE,
	VARIABLE,
	BIT_CLEARED,
	WOKEN,
	LOCK_IRQ,
	QUEUE_LOCKED
};

static int variant, bug;
module_param(variant, int, 0);
module_param(bug, int, 0);

static DECLARE_WAIT_QUEUE_HEAD(queue);
static DECLARE_COMPLETION(finished);
static DEFINE_SPINLOCK(lock);
static unsigned long busy = 1;
static int ready;

static int waker(void *sleeper)
{
	if (variant == EVENT && bug)
		wake_up(&queue);
	WRITE_ONCE(ready, 1);

	if (variant == BY_HAND) {
		wake_up_process(sleeper);
	} else if (variant == VARIABLE) {
		wake_up_var(bug ? &bug : &ready);
	} else if (variant == BIT_CLEARED) {
		clear_and_wake_up_bit(bug ? 1 : 0, &busy);
	} else if (variant == WRONG_STATE && bug) {
		wake_up_interruptible(&queue);
	} else if (variant != EVENT || !bug) {
		wake_up(&queue);
	}
	kthread_complete_and_exit(&finished, 0);
}

static void wait_by_hand(void)
{
	for (;;) {
		if (!bug)
			set_current_state(TASK_UNINTERRUPTIBLE);
		if (READ_ONCE(ready))
			break;
		if (bug)
			set_current_state(TASK_UNINTERRUPTIBLE);
		schedule();
	}
	__set_current_state(TASK_RUNNING);
}

static void wait_prepared(void)
{
	DEFINE_WAIT(entry);

	while (!READ_ONCE(ready)) {
		prepare_to_wait(&queue, &entry, TASK_UNINTERRUPTIBLE);
		if (bug || !READ_ONCE(ready))
			schedule();
	}
	finish_wait(&queue, &entry);
}

static void wait_until_woken(void)
{
	DEFINE_WAIT_FUNC(entry, woken_wake_function);

	add_wait_queue(&queue, &entry);
	while (!READ_ONCE(ready))
		wait_woken(&entry, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	remove_wait_queue(&queue, &entry);
}

static int __init wakeups_init(void)
{
	kthread_run(waker, current, "waker");
	switch (variant) {
	case BY_HAND:
		wait_by_hand();
		break;
	case PREPARED:
		wait_prepared();
		break;
	case VARIABLE:
		wait_var_event(&ready, READ_ONCE(ready));
		break;
	case BIT_CLEARED:
		WARN_ON(wait_on_bit(&busy, 0, TASK_UNINTERRUPTIBLE));
		break;
	case WOKEN:
		wait_until_woken();
		break;
	case LOCK_IRQ:
		spin_lock_irq(&lock);
		wait_event_lock_irq(queue, READ_ONCE(ready), lock);
		spin_unlock_irq(&lock);
		break;
	case QUEUE_LOCKED:
		spin_lock_irq(&queue.lock);
		WARN_ON(wait_event_interruptible_locked_irq(queue,
							    READ_ONCE(ready)));
		spin_unlock_irq(&queue.lock);
		break;
	default:
		wait_event(queue, READ_ONCE(ready));
	}
	WARN_ON(!READ_ONCE(ready) || !task_is_running(current));
	wait_for_completion(&finished);
	WARN_ON(waitqueue_active(&queue));
	return 0;
}
module_init(wakeups_init);

MODULE_DESCRIPTION("Wake-ups, kept and lost");
MODULE_LICENSE("GPL");
