// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * SRP: removal work starves the work that it waits for.
 *
 * When a path fails, each target is removed by a work item that polls until the
 * target's commands have been failed. Failing them is another item on the same
 * queue. If removals fill all of the queue's max_active slots first, that item
 * never starts. No lock is involved, so lockdep has nothing to say.
 *
 * The fix gives removal a queue of its own.
 */
#include <linux/atomic.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/workqueue.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "remove targets on a queue of their own");

/* As many as the shared queue runs at once. */
#define TARGETS 2

struct srp_target_port {
	atomic_t commands_in_flight;
	struct work_struct remove_work;
	struct delayed_work fast_io_fail_work;
};

static struct srp_target_port targets[TARGETS];
/* Stands for system_long_wq, with a smaller bound. */
static struct workqueue_struct *long_wq;
static struct workqueue_struct *srp_remove_wq;

static void rport_fast_io_fail_timedout(struct work_struct *work)
{
	struct srp_target_port *target =
		container_of(to_delayed_work(work), struct srp_target_port,
			     fast_io_fail_work);

	atomic_set(&target->commands_in_flight, 0);
}

static void scsi_remove_host(struct srp_target_port *target)
{
	while (atomic_read(&target->commands_in_flight))
		msleep(20);
}

static void srp_remove_work(struct work_struct *work)
{
	scsi_remove_host(
		container_of(work, struct srp_target_port, remove_work));
}

static void srp_start_tl_fail_timers(struct srp_target_port *target)
{
	queue_delayed_work(long_wq, &target->fast_io_fail_work, 1);
}

static void srp_queue_remove_work(struct srp_target_port *target)
{
	queue_work(fixed ? srp_remove_wq : long_wq, &target->remove_work);
}

static int __init scenario_init(void)
{
	struct srp_target_port *target;

	long_wq = alloc_workqueue("srp_long", WQ_UNBOUND, TARGETS);
	if (!long_wq)
		return -ENOMEM;
	srp_remove_wq = alloc_workqueue("srp_remove", WQ_UNBOUND, TARGETS);
	if (!srp_remove_wq) {
		destroy_workqueue(long_wq);
		return -ENOMEM;
	}

	for (target = targets; target < targets + TARGETS; target++) {
		atomic_set(&target->commands_in_flight, 1);
		INIT_WORK(&target->remove_work, srp_remove_work);
		INIT_DELAYED_WORK(&target->fast_io_fail_work,
				  rport_fast_io_fail_timedout);
		srp_start_tl_fail_timers(target);
	}
	for (target = targets; target < targets + TARGETS; target++)
		srp_queue_remove_work(target);

	for (target = targets; target < targets + TARGETS; target++)
		flush_work(&target->remove_work);
	destroy_workqueue(srp_remove_wq);
	destroy_workqueue(long_wq);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION(
	"SRP: removals fill the queue that must fail their commands");
MODULE_LICENSE("Dual BSD/GPL");
