// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 1000 --param how=0 => use-after-free
// expect: explore --schedules 500 --param how=1 => clean
// expect: explore --schedules 500 --param how=2 => clean
// expect: explore --schedules 500 --param how=3 => clean
// expect: explore --schedules 1000 --param sleepable=1 --param how=1 => use-after-free, ...
// expect: explore --schedules 500 --param sleepable=1 --param how=4 => clean
// expect: explore --schedules 500 --param sleepable=1 --param how=5 => clean
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>

enum { AT_ONCE, SYNCHRONIZE, CALL, KFREE, SYNCHRONIZE_SRCU, CALL_SRCU };

static int how;
module_param(how, int, 0444);
static bool sleepable;
module_param(sleepable, bool, 0444);

struct node {
	struct list_head link;
	struct rcu_head rcu;
	int value;
};

static LIST_HEAD(nodes);
DEFINE_STATIC_SRCU(srcu);

static void read_nodes(struct work_struct *work)
{
	struct node *node;
	int index = 0;

	if (sleepable)
		index = srcu_read_lock(&srcu);
	else
		rcu_read_lock();
	list_for_each_entry_rcu(node, &nodes, link)
		WARN_ON(READ_ONCE(node->value) != 7);
	if (sleepable)
		srcu_read_unlock(&srcu, index);
	else
		rcu_read_unlock();
}

static DECLARE_WORK(reader, read_nodes);

static void free_node(struct rcu_head *head)
{
	WARN_ON(!in_softirq());
	kfree(container_of(head, struct node, rcu));
}

static int __init test_init(void)
{
	struct node *node = kmalloc(sizeof(*node), GFP_KERNEL);

	node->value = 7;
	list_add_rcu(&node->link, &nodes);
	schedule_work(&reader);
	list_del_rcu(&node->link);

	if (how == CALL) {
		call_rcu(&node->rcu, free_node);
		rcu_barrier();
	} else if (how == CALL_SRCU) {
		call_srcu(&srcu, &node->rcu, free_node);
		srcu_barrier(&srcu);
	} else if (how == KFREE) {
		kfree_rcu(node, rcu);
	} else {
		if (how == SYNCHRONIZE)
			synchronize_rcu();
		if (how == SYNCHRONIZE_SRCU)
			synchronize_srcu(&srcu);
		kfree(node);
	}
	flush_work(&reader);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_DESCRIPTION("Each kind of grace period protects its own readers");
MODULE_LICENSE("Dual BSD/GPL");
