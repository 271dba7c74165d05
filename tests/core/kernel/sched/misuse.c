// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each variant is a bug with bug=1, and its repair without.
// expect: explore --schedules 300 --param variant=0 => clean
// expect: explore --schedules 300 --param variant=0 --param bug=1 => use-after-free
// expect: explore --schedules 300 --param variant=1 => clean
// expect: explore --schedules 300 --param variant=1 --param bug=1 => use-after-free ...
// expect: run --param variant=2 => clean
// expect: run --param variant=2 --param bug=1 => sleep-in-atomic
// expect: run --param variant=3 => clean
// expect: run --param variant=3 --param bug=1 => sleep-in-atomic
// expect: run --param variant=4 => clean
// expect: run --param variant=4 --param bug=1 => recursive-locking(&object->queue) ...
// expect: explore --schedules 100 --param variant=5 => clean
// expect: explore --schedules 100 --param variant=5 --param bug=1 => deadlock
// expect: run --param variant=6 => clean
// expect: run --param variant=6 --param bug=1 => livelock
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

static int variant, bug;
module_param(variant, int, 0);
module_param(bug, int, 0);

struct object {
	wait_queue_head_t queue;
	struct completion released;
	int done;
};

static DEFINE_SPINLOCK(lock);
static DEFINE_MUTEX(mutex);
static DECLARE_COMPLETION(finished);
static int flag;

static struct object *create_object(void)
{
	struct object *object = kzalloc(sizeof(*object), GFP_KERNEL);

	init_waitqueue_head(&object->queue);
	init_completion(&object->released);
	return object;
}

static int set_flag(void *unused)
{
	WRITE_ONCE(flag, !bug);
	kthread_complete_and_exit(&finished, 0);
}

static void stop_a_thread_that_exits(void)
{
	struct task_struct *task = kthread_create(set_flag, NULL, "brief");

	if (!bug)
		get_task_struct(task);
	wake_up_process(task);
	if (bug)
		kthread_stop(task);
	else
		kthread_stop_put(task);
}

static int release_object(void *data)
{
	struct object *object = data;

	if (bug) {
		WRITE_ONCE(object->done, 1);
		wake_up(&object->queue);
	} else {
		complete(&object->released);
	}
	kthread_complete_and_exit(&finished, 0);
}

static void free_after_waiting(void)
{
	struct object *object = create_object();

	kthread_run(release_object, object, "releaser");
	if (bug)
		wait_event(object->queue, READ_ONCE(object->done));
	else
		wait_for_completion(&object->released);
	kfree(object);
	wait_for_completion(&finished);
}

static void pause_under_a_spinlock(void)
{
	spin_lock(&lock);
	if (bug)
		msleep(1);
	else
		mdelay(1);
	spin_unlock(&lock);
}

static void wait_under_a_spinlock(void)
{
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(queue);

	spin_lock_irq(&lock);
	if (bug)
		wait_event_timeout(queue, false, 1);
	else
		wait_event_lock_irq_timeout(queue, false, lock, 1);
	spin_unlock_irq(&lock);
}

static void wake_with_the_queue_locked(void)
{
	struct object *object = create_object();

	spin_lock_irq(&object->queue.lock);
	if (bug)
		wake_up(&object->queue);
	else
		wake_up_locked(&object->queue);
	spin_unlock_irq(&object->queue.lock);
	kfree(object);
}

static int take_mutex_until_stopped(void *unused)
{
	while (!kthread_should_stop()) {
		mutex_lock(&mutex);
		mutex_unlock(&mutex);
	}
	return 0;
}

static void stop_a_thread_that_locks(void)
{
	struct task_struct *task;

	task = kthread_run(take_mutex_until_stopped, NULL, "locker");
	mutex_lock(&mutex);
	msleep(1);
	if (!bug)
		mutex_unlock(&mutex);
	kthread_stop(task);
	if (bug)
		mutex_unlock(&mutex);
}

static void poll_for_the_flag(void)
{
	kthread_run(set_flag, NULL, "setter");
	while (!READ_ONCE(flag))
		schedule_timeout_uninterruptible(1);
	wait_for_completion(&finished);
}

static void (*const variants[])(void) = {
	stop_a_thread_that_exits,   free_after_waiting,
	pause_under_a_spinlock,	    wait_under_a_spinlock,
	wake_with_the_queue_locked, stop_a_thread_that_locks,
	poll_for_the_flag,
};

static int __init misuse_init(void)
{
	variants[variant]();
	return 0;
}
module_init(misuse_init);

MODULE_DESCRIPTION("Misuse of threads and waits");
MODULE_LICENSE("GPL");
