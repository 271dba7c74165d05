// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs a small random program in a thread, a work item and init, and ends in a panic that shows all that they saw.
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* A hexadecimal digit for each operation: init's, the helper's and exit's. */
static uint first, second, last;
module_param(first, uint, 0444);
module_param(second, uint, 0444);
module_param(last, uint, 0444);
static bool in_thread;
module_param(in_thread, bool, 0444);

static DEFINE_MUTEX(lock);
static DEFINE_PER_CPU(int, slot);
static DECLARE_COMPLETION(signal);
static int marked[2];
static long plain;
static u64 seen[3];
static struct task_struct *thread;

static int operate(int operation, int value)
{
	int *own, old;

	switch (operation) {
	case 1:
	case 2:
		return READ_ONCE(marked[operation - 1]);
	case 3:
	case 4:
		WRITE_ONCE(marked[operation - 3], value);
		return 0;
	case 5:
		old = plain;
		plain = old + value;
		return old;
	case 6:
		if (!mutex_trylock(&lock))
			return 1;
		mutex_unlock(&lock);
		return 0;
	case 7:
		own = get_cpu_ptr(&slot);
		old = *own;
		*own = value;
		put_cpu_ptr(&slot);
		return old;
	case 8:
		complete(&signal);
		return 0;
	default:
		return !!wait_for_completion_timeout(&signal, HZ);
	}
}

static void run(int who, uint program)
{
	u64 results = 1;

	for (; program; program >>= 4)
		results = results << 8 | operate(program & 0xf, who + 1);
	seen[who] = results;
}

static void help_as_work(struct work_struct *work)
{
	run(1, second);
}

static DECLARE_WORK(work, help_as_work);

static int help_as_thread(void *unused)
{
	run(1, second);
	return 0;
}

static int __init test_init(void)
{
	if (in_thread) {
		thread = kthread_create(help_as_thread, NULL, "helper");
		get_task_struct(thread);
		wake_up_process(thread);
	} else {
		schedule_work(&work);
	}
	run(0, first);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	run(2, last);
	in_thread ? kthread_stop_put(thread) : cancel_work_sync(&work);
	panic("%llx %llx %llx %d %d %ld", seen[0], seen[1], seen[2], marked[0],
	      marked[1], plain);
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
