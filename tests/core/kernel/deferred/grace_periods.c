// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 1000 --param how=0 => use-after-free
// expect: explore --schedules 500 --param how=1 => clean
// expect: explore --schedules 500 --param how=2 => clean
// expect: explore --schedules 500 --param how=3 => clean
// expect: explore --schedules 1000 --param sleepable=1 --param how=1 => use-after-free, ...
// expect: explore --schedules 500 --param sleepable=1 --param how=4 => clean
// expect: explore --schedules 500 --param sleepable=1 --param how=5 => clean
// expect: explore --schedules 100 --param how=6 => clean
// expect: explore --schedules 100 --param how=7 => clean
// expect: explore --schedules 100 --param how=8 => clean
// expect: explore --schedules 1000 --param flavour=1 --param how=0 => use-after-free
// expect: explore --schedules 100 --param flavour=1 --param how=1 => clean
// expect: explore --schedules 1000 --param flavour=2 --param how=0 => use-after-free
// expect: explore --schedules 100 --param flavour=2 --param how=1 => clean
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>

enum {
	AT_ONCE,
	SYNCHRONIZE,
	CALL,
	KFREE,
	SYNCHRONIZE_SRCU,
	CALL_SRCU,
	EXPEDITE,
	CONDITIONAL,
	POLL
};
enum { PLAIN, BOTTOM_HALVES, SCHED };

static int how;
module_param(how, int, 0444);
static int flavour;
module_param(flavour, int, 0444);
static bool sleepable;
module_param(sleepable, bool, 0444);

struct node {
	struct list_head link;
	struct rcu_head rcu;
	int value;
};

static LIST_HEAD(nodes);
DEFINE_STATIC_SRCU(srcu);

static void enter_reader(void)
{
	WARN_ON(rcu_read_lock_any_held() || rcu_read_lock_sched_held());
	if (flavour == BOTTOM_HALVES)
		rcu_read_lock_bh();
	else if (flavour == SCHED)
		rcu_read_lock_sched();
	else
		rcu_read_lock();
	WARN_ON(!rcu_read_lock_any_held() || !rcu_read_lock_sched_held());
	WARN_ON(rcu_read_lock_held() != (flavour == PLAIN));
	WARN_ON(rcu_read_lock_bh_held() != (flavour == BOTTOM_HALVES));
}

static void leave_reader(void)
{
	if (flavour == BOTTOM_HALVES)
		rcu_read_unlock_bh();
	else if (flavour == SCHED)
		rcu_read_unlock_sched();
	else
		rcu_read_unlock();
}

static void read_nodes(struct work_struct *work)
{
	struct node *node;
	int index = 0;

	if (sleepable)
		index = srcu_read_lock(&srcu);
	else
		enter_reader();
	list_for_each_entry_rcu(node, &nodes, link)
		WARN_ON(READ_ONCE(node->value) != 7);
	if (sleepable)
		srcu_read_unlock(&srcu, index);
	else
		leave_reader();
}

static DECLARE_WORK(reader, read_nodes);

static void free_node(struct rcu_head *head)
{
	WARN_ON(!in_softirq());
	kfree(container_of(head, struct node, rcu));
}

static void wait_by_cookie(void)
{
	unsigned long cookie;

	if (how == POLL) {
		cookie = start_poll_synchronize_rcu();
		while (!poll_state_synchronize_rcu(cookie))
			msleep(1);
	} else {
		cookie = get_state_synchronize_rcu();
		cond_synchronize_rcu(cookie);
		WARN_ON(!poll_state_synchronize_rcu(cookie));
	}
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
		if (how == EXPEDITE)
			synchronize_rcu_expedited();
		if (how == CONDITIONAL || how == POLL)
			wait_by_cookie();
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
