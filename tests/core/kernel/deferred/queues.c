// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 300 => clean
#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static struct workqueue_struct *wq;
static DECLARE_COMPLETION(gate);
static atomic_t runs, inside;
static struct work_struct items[3];

static void counted(struct work_struct *work)
{
	WARN_ON(current_work() != work);
	WARN_ON(atomic_inc_return(&inside) != 1);
	atomic_inc(&runs);
	atomic_dec(&inside);
}

static void in_order(struct work_struct *work)
{
	WARN_ON(atomic_read(&runs) != work - items);
	counted(work);
}

static void gated(struct work_struct *work)
{
	wait_for_completion(&gate);
}

static void frees_itself(struct work_struct *work)
{
	kfree(work);
}

static void chains(struct work_struct *work)
{
	if (atomic_inc_return(&runs) < 3)
		queue_work(wq, work);
}

static DECLARE_WORK(blocker, gated);
static DECLARE_WORK(work, counted);
static DECLARE_WORK(chain, chains);
static DECLARE_DELAYED_WORK(later, counted);

static void ordered_queue_keeps_order(void)
{
	for (int i = 0; i < 3; i++) {
		INIT_WORK(&items[i], in_order);
		WARN_ON(!queue_work(wq, &items[i]));
	}
	flush_workqueue(wq);
	WARN_ON(atomic_xchg(&runs, 0) != 3);
}

static void pending_work_can_be_cancelled_and_disabled(void)
{
	queue_work(wq, &blocker);
	WARN_ON(!queue_work(wq, &work) || queue_work(wq, &work));
	WARN_ON(!work_pending(&work));
	WARN_ON(!cancel_work(&work) || cancel_work(&work) ||
		!queue_work(wq, &work));
	WARN_ON(!cancel_work_sync(&work) || cancel_work_sync(&work));
	WARN_ON(disable_work(&work) || queue_work(wq, &work));
	WARN_ON(!enable_work(&work) || flush_work(&work));
	complete(&gate);
	flush_work(&blocker);
	WARN_ON(atomic_read(&runs));
}

static void work_is_not_reentered(void)
{
	int queued = schedule_work(&work) + schedule_work(&work);

	flush_work(&work);
	WARN_ON(atomic_xchg(&runs, 0) != queued);
}

static void delays_can_be_cut_short(void)
{
	WARN_ON(!queue_delayed_work(wq, &later, 60 * HZ));
	WARN_ON(!timer_pending(&later.timer) || flush_work(&later.work));
	WARN_ON(!mod_delayed_work(wq, &later, 30 * HZ));
	flush_delayed_work(&later);
	WARN_ON(atomic_xchg(&runs, 0) != 1);

	queue_delayed_work(wq, &later, 1);
	WARN_ON(cancel_delayed_work_sync(&later) + atomic_xchg(&runs, 0) != 1);
}

static void disabling_nests(void)
{
	WARN_ON(!queue_delayed_work_on(0, wq, &later, 60 * HZ));
	WARN_ON(!disable_delayed_work(&later));
	WARN_ON(disable_delayed_work(&later) || timer_pending(&later.timer));
	WARN_ON(enable_delayed_work(&later));
	WARN_ON(queue_delayed_work(wq, &later, 0));
	WARN_ON(!enable_delayed_work(&later) || atomic_read(&runs));
}

static void work_can_name_a_cpu(void)
{
	WARN_ON(!schedule_work_on(0, &work));
	flush_work(&work);
	WARN_ON(!schedule_delayed_work_on(0, &later, 60 * HZ));
	WARN_ON(schedule_delayed_work_on(0, &later, 0));
	WARN_ON(!mod_delayed_work_on(0, system_wq, &later, 0));
	flush_work(&later.work);
	WARN_ON(atomic_xchg(&runs, 0) != 2);
}

static void rcu_work_runs(void)
{
	struct rcu_work deferred;

	INIT_RCU_WORK_ONSTACK(&deferred, counted);
	WARN_ON(!queue_rcu_work(wq, &deferred));
	flush_rcu_work(&deferred);
	WARN_ON(atomic_xchg(&runs, 0) != 1);
}

static int __init test_init(void)
{
	struct work_struct *owned = kmalloc(sizeof(*owned), GFP_KERNEL);

	wq = alloc_ordered_workqueue("test%d", 0, 1);
	ordered_queue_keeps_order();
	pending_work_can_be_cancelled_and_disabled();
	work_is_not_reentered();
	delays_can_be_cut_short();
	disabling_nests();
	work_can_name_a_cpu();
	rcu_work_runs();

	INIT_WORK(owned, frees_itself);
	queue_work(wq, owned);
	queue_work(wq, &chain);
	destroy_workqueue(wq);
	WARN_ON(atomic_read(&runs) != 3);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_DESCRIPTION("Workqueue semantics");
MODULE_LICENSE("Dual BSD/GPL");
