// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run --param variant=1 => lock-held-at-exit(lock)
// expect: run --param variant=1 --param fixed=1 => clean
// expect: run --param variant=2 => recursive-locking, ...
// expect: run --param variant=2 --param fixed=1 => clean
// expect: explore --schedules 100 --param variant=3 => warning
// expect: explore --schedules 100 --param variant=3 --param fixed=1 => clean
// expect: run --param variant=4 => warning
// expect: run --param variant=4 --param fixed=1 => clean
// expect: run --param variant=5 => use-after-free
// expect: run --param variant=5 --param fixed=1 => clean
// expect: run --param variant=6 => use-after-free
// expect: run --param variant=6 --param fixed=1 => clean
// expect: run --param variant=7 => deadlock
// expect: run --param variant=7 --param fixed=1 => clean
// expect: run --param variant=8 => warning
// expect: run --param variant=8 --param fixed=1 => clean
// expect: run --param variant=9 => leak
// expect: run --param variant=9 --param fixed=1 => clean
// expect: run --param variant=10 => warning
// expect: run --param variant=10 --param fixed=1 => clean
// expect: run --param variant=11 => rcu-usage
// expect: run --param variant=11 --param fixed=1 => clean
// expect: run --param variant=12 => sleep-in-atomic
// expect: run --param variant=12 --param fixed=1 => clean
// expect: run --param variant=13 => leak
// expect: run --param variant=13 --param fixed=1 => clean
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

static int variant;
module_param(variant, int, 0444);
static bool fixed;
module_param(fixed, bool, 0444);

struct object {
	struct timer_list timer;
	struct delayed_work later;
	struct tasklet_struct tasklet;
	struct rcu_head rcu;
};

static struct workqueue_struct *wq, *other;
static DEFINE_MUTEX(lock);
static DEFINE_XARRAY(array);
static struct srcu_struct srcu;

static void idle_work(struct work_struct *work)
{
}

static void idle_timer(struct timer_list *timer)
{
}

static void idle_tasklet(struct tasklet_struct *tasklet)
{
}

static void idle_callback(struct rcu_head *head)
{
}

static DECLARE_DELAYED_WORK(idle, idle_work);

static void misbehave(struct work_struct *work)
{
	switch (variant) {
	case 1:
		mutex_lock(&lock);
		if (fixed)
			mutex_unlock(&lock);
		break;
	case 2:
		flush_workqueue(fixed ? other : wq);
		break;
	case 3:
		queue_delayed_work(other, &idle, 0);
		flush_workqueue(other);
		break;
	case 4:
		msleep(2000);
		break;
	}
}

static DECLARE_WORK(work, misbehave);

static void misuse(struct object *object)
{
	switch (variant) {
	case 1 ... 3:
		queue_work(wq, &work);
		break;
	case 4: /* The timer fires while the queue drains. */
		queue_work(wq, &work);
		queue_delayed_work(fixed ? other : wq, &idle, HZ);
		break;
	case 5:
		mod_timer(&object->timer, jiffies + HZ);
		if (fixed)
			timer_shutdown_sync(&object->timer);
		break;
	case 6:
		queue_delayed_work(wq, &object->later, HZ);
		if (fixed)
			cancel_delayed_work_sync(&object->later);
		break;
	case 7:
		tasklet_disable(&object->tasklet);
		tasklet_schedule(&object->tasklet);
		if (fixed)
			tasklet_enable(&object->tasklet);
		tasklet_kill(&object->tasklet);
		break;
	case 8:
		rcu_read_lock();
		call_rcu(&object->rcu, idle_callback);
		if (!fixed)
			call_rcu(&object->rcu, idle_callback);
		rcu_read_unlock();
		rcu_barrier();
		break;
	case 9:
		WARN_ON(init_srcu_struct(&srcu));
		if (fixed)
			cleanup_srcu_struct(&srcu);
		break;
	case 10:
		mod_timer(&object->timer, jiffies + HZ);
		if (fixed)
			del_timer_sync(&object->timer);
		timer_setup(&object->timer, idle_timer, 0);
		break;
	case 11:
		if (fixed)
			xa_erase(&array, 1);
		else
			__xa_erase(&array, 1);
		break;
	case 12:
		preempt_disable();
		WARN_ON(xa_insert(&array, 0, object,
				  fixed ? GFP_ATOMIC : GFP_KERNEL));
		preempt_enable();
		xa_destroy(&array);
		break;
	}
}

static int __init test_init(void)
{
	struct object *object = kzalloc(sizeof(*object), GFP_KERNEL);

	wq = alloc_workqueue("own", variant == 3 ? WQ_MEM_RECLAIM : 0, 0);
	other = alloc_workqueue("other", fixed ? WQ_MEM_RECLAIM : 0, 0);
	timer_setup(&object->timer, idle_timer, 0);
	INIT_DELAYED_WORK(&object->later, idle_work);
	tasklet_setup(&object->tasklet, idle_tasklet);

	misuse(object);
	kfree(object);
	destroy_workqueue(wq);
	if (variant != 13 || fixed)
		destroy_workqueue(other);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_DESCRIPTION("Each misuse of deferred work, and its fixed twin");
MODULE_LICENSE("Dual BSD/GPL");
