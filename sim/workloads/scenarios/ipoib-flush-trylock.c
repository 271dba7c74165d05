// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * IPoIB: a flush waits for work that polls for RTNL.
 *
 * A light flush read-locks vlan_rwsem and flushes the interface's workqueue.
 * The work on it loops on rtnl_trylock(). Meanwhile a task that adds a child
 * interface holds RTNL and waits to write vlan_rwsem. A trylock records no
 * dependency, so lockdep says nothing, and the work polls for ever.
 *
 * The fix only tries for vlan_rwsem, and on failure drops RTNL and starts over.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/rwsem.h>
#include <linux/workqueue.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "never wait for vlan_rwsem while holding RTNL");

struct ipoib_dev_priv {
	/* Guards the child interfaces. */
	struct rw_semaphore vlan_rwsem;
	int children;
	/* Under RTNL. */
	bool carrier;
	struct workqueue_struct *wq;
	struct work_struct carrier_on_task;
};

static struct ipoib_dev_priv ib0;
static DECLARE_COMPLETION(task_done);

static void ipoib_mcast_carrier_on_task(struct work_struct *work)
{
	struct ipoib_dev_priv *priv =
		container_of(work, struct ipoib_dev_priv, carrier_on_task);

	/* It must not block on RTNL, whose holder may be flushing this queue. */
	while (!rtnl_trylock())
		msleep(20);
	priv->carrier = true;
	rtnl_unlock();
}

static int ipoib_ib_dev_flush_light(void *data)
{
	struct ipoib_dev_priv *priv = data;

	down_read(&priv->vlan_rwsem);
	flush_workqueue(priv->wq);
	up_read(&priv->vlan_rwsem);
	kthread_complete_and_exit(&task_done, 0);
}

static int ipoib_vlan_add(struct ipoib_dev_priv *priv)
{
	if (!rtnl_trylock())
		return -ERESTARTNOINTR;

	if (!fixed) {
		down_write(&priv->vlan_rwsem);
	} else if (!down_write_trylock(&priv->vlan_rwsem)) {
		rtnl_unlock();
		return -ERESTARTNOINTR;
	}
	priv->children++;
	up_write(&priv->vlan_rwsem);
	rtnl_unlock();
	return 0;
}

/* A write to sysfs, and the restarts of that system call. */
static int create_child(void *priv)
{
	while (ipoib_vlan_add(priv) == -ERESTARTNOINTR)
		msleep(50);
	kthread_complete_and_exit(&task_done, 0);
}

static int __init scenario_init(void)
{
	struct ipoib_dev_priv *priv = &ib0;
	int tasks = 0;

	init_rwsem(&priv->vlan_rwsem);
	INIT_WORK(&priv->carrier_on_task, ipoib_mcast_carrier_on_task);
	priv->wq = alloc_ordered_workqueue("ipoib_wq", WQ_MEM_RECLAIM);
	if (!priv->wq)
		return -ENOMEM;

	tasks += !IS_ERR(kthread_run(create_child, priv, "create_child"));
	queue_work(priv->wq, &priv->carrier_on_task);
	tasks += !IS_ERR(
		kthread_run(ipoib_ib_dev_flush_light, priv, "flush_light"));

	while (tasks--)
		wait_for_completion(&task_done);
	destroy_workqueue(priv->wq);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION(
	"IPoIB: flushed work polls for an RTNL that is never released");
MODULE_LICENSE("Dual BSD/GPL");
