// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What waits, clocks and threads return.
// expect: run => clean
// expect: explore --schedules 100 => clean
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/semaphore.h>
#include <linux/wait_bit.h>

static DECLARE_WAIT_QUEUE_HEAD(queue);
static DECLARE_COMPLETION(event);
static int turns;

static void check_time(void)
{
	unsigned long start = jiffies;
	ktime_t before = ktime_get();

	WARN_ON(msecs_to_jiffies(1) != 1 || msecs_to_jiffies(1001) != HZ + 1);
	WARN_ON(usecs_to_jiffies(4001) != 2 || jiffies_to_msecs(3) != 12);
	WARN_ON(!time_after(1UL, -1UL) || time_before(1UL, -1UL));
	msleep(100);
	WARN_ON(ktime_ms_delta(ktime_get(), before) < 100);
	WARN_ON(!time_in_range(READ_ONCE(jiffies), start + 25, start + HZ));

	before = ktime_get();
	udelay(300);
	usleep_range(700, 800);
	WARN_ON(ktime_us_delta(ktime_get(), before) < 1000);

	start = jiffies;
	while (time_before(jiffies, start + 2))
		cpu_relax();
}

static void check_timeouts(void)
{
	unsigned long busy = 1;
	struct semaphore sem;

	WARN_ON(schedule_timeout_uninterruptible(2) != 0);
	WARN_ON(wait_event_timeout(queue, false, 2) != 0);
	WARN_ON(wait_event_timeout(queue, true, 7) != 7);
	WARN_ON(wait_event_timeout(queue, true, 0) != 1);
	WARN_ON(wait_on_bit_timeout(&busy, 0, TASK_UNINTERRUPTIBLE, 2) !=
		-EAGAIN);
	WARN_ON(wait_on_bit_lock(&busy, 1, TASK_UNINTERRUPTIBLE) || busy != 3);

	WARN_ON(wait_for_completion_timeout(&event, 2) != 0);
	complete(&event);
	WARN_ON(wait_for_completion_timeout(&event, 0) != 1);
	WARN_ON(try_wait_for_completion(&event));
	complete_all(&event);
	WARN_ON(wait_for_completion_timeout(&event, 9) != 9);
	WARN_ON(!try_wait_for_completion(&event) || !completion_done(&event));
	reinit_completion(&event);
	WARN_ON(completion_done(&event));

	sema_init(&sem, 1);
	WARN_ON(down_trylock(&sem) != 0 || down_trylock(&sem) != 1);
	WARN_ON(down_timeout(&sem, 2) != -ETIME);
	up(&sem);
	WARN_ON(down_timeout(&sem, 0) != 0);
}

static int count_turns(void *unused)
{
	WARN_ON(strcmp(current->comm, "a-very-long-nam"));
	complete(&event);
	while (!kthread_should_stop()) {
		if (kthread_should_park())
			kthread_parkme();
		WRITE_ONCE(turns, turns + 1);
		schedule_timeout_interruptible(1);
	}
	return 42;
}

static void check_kthreads(void)
{
	struct task_struct *task;
	int parked_at;

	task = kthread_create(count_turns, &turns, "never-woken");
	WARN_ON(kthread_data(task) != &turns);
	WARN_ON(kthread_stop(task) != -EINTR || turns);

	task = kthread_run(count_turns, NULL, "a-very-long-name-%d", 1);
	wait_for_completion(&event);
	WARN_ON(kthread_park(task));
	parked_at = READ_ONCE(turns);
	WARN_ON(wake_up_process(task));
	msleep(20);
	WARN_ON(READ_ONCE(turns) != parked_at);
	kthread_unpark(task);
	while (READ_ONCE(turns) == parked_at)
		msleep(1);
	WARN_ON(kthread_stop(task) != 42);
}

static int count_call(struct wait_queue_entry *entry, unsigned int mode,
		      int flags, void *key)
{
	++*(int *)entry->private;
	return 1;
}

static void check_exclusive_waiters(void)
{
	struct wait_queue_entry entries[3];
	int calls[3] = {};

	for (int i = 0; i < 3; i++) {
		init_waitqueue_func_entry(&entries[i], count_call);
		entries[i].private = &calls[i];
	}
	add_wait_queue_exclusive(&queue, &entries[0]);
	add_wait_queue_exclusive(&queue, &entries[1]);
	add_wait_queue(&queue, &entries[2]);
	WARN_ON(wake_up(&queue) != 1);
	WARN_ON(calls[0] != 1 || calls[1] != 0 || calls[2] != 1);
	wake_up_all(&queue);
	WARN_ON(calls[0] != 2 || calls[1] != 1 || calls[2] != 2);
	for (int i = 0; i < 3; i++)
		remove_wait_queue(&queue, &entries[i]);
}

static int tell_name(struct wait_queue_entry *entry, unsigned int mode,
		     int flags, void *key)
{
	strlcat(key, entry->private, 8);
	return 1;
}

static void check_order_of_waiters(void)
{
	struct wait_queue_entry entries[3];
	char *names[] = { "p", "n", "x" }, heard[8] = "";

	for (int i = 0; i < 3; i++) {
		init_waitqueue_func_entry(&entries[i], tell_name);
		entries[i].private = names[i];
	}
	add_wait_queue_exclusive(&queue, &entries[2]);
	add_wait_queue_priority(&queue, &entries[0]);
	spin_lock_irq(&queue.lock);
	__add_wait_queue(&queue, &entries[1]);
	/* The one with priority is first, and exclusive. */
	__wake_up_locked_key(&queue, TASK_NORMAL, heard);
	spin_unlock_irq(&queue.lock);
	WARN_ON(__wake_up(&queue, TASK_NORMAL, 3, heard) != 2);
	WARN_ON(strcmp(heard, "ppnx"));
	for (int i = 0; i < 3; i++)
		remove_wait_queue(&queue, &entries[i]);
}

static void check_wake_functions(void)
{
	DEFINE_WAIT_FUNC(marked, woken_wake_function);
	DEFINE_WAIT(first);
	DEFINE_WAIT(second);

	WARN_ON(!prepare_to_wait_exclusive(&queue, &first,
					   TASK_UNINTERRUPTIBLE));
	WARN_ON(prepare_to_wait_exclusive(&queue, &second,
					  TASK_UNINTERRUPTIBLE));
	WARN_ON(wake_up_interruptible_all(&queue));
	WARN_ON(wake_up(&queue) != 1 || !list_empty(&first.entry));
	WARN_ON(prepare_to_wait_event(&queue, &second, TASK_INTERRUPTIBLE));
	WARN_ON(default_wake_function(&second, TASK_NORMAL, 0, NULL) != 1);
	WARN_ON(default_wake_function(&second, TASK_NORMAL, 0, NULL));
	WARN_ON(list_empty(&second.entry));
	finish_wait(&queue, &second);

	/* A wake-up that comes early is kept for one wait. */
	WARN_ON(woken_wake_function(&marked, TASK_NORMAL, 0, NULL));
	WARN_ON(wait_woken(&marked, TASK_UNINTERRUPTIBLE, 5) != 5);
	WARN_ON(wait_woken(&marked, TASK_UNINTERRUPTIBLE, 5));
}

static int __init results_init(void)
{
	check_time();
	check_timeouts();
	check_kthreads();
	check_exclusive_waiters();
	check_order_of_waiters();
	check_wake_functions();
	return 0;
}
module_init(results_init);

MODULE_DESCRIPTION("Results of waits, clocks and threads");
MODULE_LICENSE("GPL");
