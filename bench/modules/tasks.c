// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Many threads alive at once, all contending for one mutex. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#define TURNS 10

static int count = 1000;
module_param(count, int, 0);

static DEFINE_MUTEX(lock);
static DECLARE_COMPLETION(go);
static DECLARE_COMPLETION(finished);
static int total;

static int worker(void *unused)
{
	complete(&finished);
	wait_for_completion(&go);
	for (int turn = 0; turn < TURNS; turn++) {
		mutex_lock(&lock);
		total += current->pid != 0;
		mutex_unlock(&lock);
	}
	kthread_complete_and_exit(&finished, 0);
}

static int __init tasks_init(void)
{
	int started = 0;

	while (started < count &&
	       !IS_ERR(kthread_run(worker, NULL, "worker%d", started)))
		started++;
	for (int i = 0; i < started; i++)
		wait_for_completion(&finished);
	complete_all(&go);
	for (int i = 0; i < started; i++)
		wait_for_completion(&finished);
	WARN_ON(total != count * TURNS);
	return 0;
}
module_init(tasks_init);

MODULE_DESCRIPTION("Scale in tasks");
MODULE_LICENSE("GPL");
