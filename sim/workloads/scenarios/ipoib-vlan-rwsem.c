// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * IPoIB: RTNL and vlan_rwsem are taken in both orders.
 *
 * Opening the interface holds RTNL and read-locks vlan_rwsem; a heavy flush
 * read-locks vlan_rwsem and then takes RTNL. Two readers share the rwsem, so
 * these two alone never hang: try writer=0. But once a third task queues to
 * write, new readers wait behind it, and the circle closes.
 *
 * The fix takes RTNL before the flush begins.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/rwsem.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "take RTNL before vlan_rwsem in the heavy flush");

static bool writer = true;
module_param(writer, bool, 0444);
MODULE_PARM_DESC(writer, "run the third task, which deletes a child interface");

struct ipoib_dev_priv {
	/* Guards the child interfaces. */
	struct rw_semaphore vlan_rwsem;
	int children;
	/* Under RTNL. */
	int interfaces_up;
};

static struct ipoib_dev_priv ib0 = { .children = 1 };
static DECLARE_COMPLETION(task_done);

static void ipoib_open(struct ipoib_dev_priv *priv)
{
	ASSERT_RTNL();
	down_read(&priv->vlan_rwsem);
	priv->interfaces_up = 1 + priv->children;
	up_read(&priv->vlan_rwsem);
}

static int interface_up(void *priv)
{
	rtnl_lock();
	ipoib_open(priv);
	rtnl_unlock();
	kthread_complete_and_exit(&task_done, 0);
}

static void __ipoib_ib_dev_flush(struct ipoib_dev_priv *priv)
{
	down_read(&priv->vlan_rwsem);
	if (!fixed)
		rtnl_lock();
	priv->interfaces_up = 0;
	if (!fixed)
		rtnl_unlock();
	up_read(&priv->vlan_rwsem);
}

static int ipoib_ib_dev_flush_heavy(void *priv)
{
	if (fixed)
		rtnl_lock();
	__ipoib_ib_dev_flush(priv);
	if (fixed)
		rtnl_unlock();
	kthread_complete_and_exit(&task_done, 0);
}

static int ipoib_vlan_delete(void *data)
{
	struct ipoib_dev_priv *priv = data;

	down_write(&priv->vlan_rwsem);
	priv->children--;
	up_write(&priv->vlan_rwsem);
	kthread_complete_and_exit(&task_done, 0);
}

static void ipoib_build_priv(struct ipoib_dev_priv *priv)
{
	init_rwsem(&priv->vlan_rwsem);
}

static int __init scenario_init(void)
{
	int tasks = 0;

	ipoib_build_priv(&ib0);
	tasks += !IS_ERR(kthread_run(interface_up, &ib0, "ifup"));
	tasks += !IS_ERR(
		kthread_run(ipoib_ib_dev_flush_heavy, &ib0, "flush_heavy"));
	if (writer)
		tasks += !IS_ERR(
			kthread_run(ipoib_vlan_delete, &ib0, "delete_child"));

	while (tasks--)
		wait_for_completion(&task_done);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION(
	"IPoIB: a queued writer turns an RTNL and rwsem inversion into a hang");
MODULE_LICENSE("Dual BSD/GPL");
