// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* At a port event: 1 inverts two locks, 2 deadlocks, and 3 leaks. */
// expect: run --device roce => clean
#include <linux/module.h>
#include <linux/mutex.h>
#include <rdma/ib_verbs.h>

static int bug;
module_param(bug, int, 0);

static DEFINE_MUTEX(outer);
static DEFINE_MUTEX(inner);
static struct ib_event_handler handler;
static void *forgotten;

static void nest(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	mutex_lock(second);
	mutex_unlock(second);
	mutex_unlock(first);
}

static void on_event(struct ib_event_handler *self, struct ib_event *event)
{
	pr_info("event_bugs: %s\n", ib_event_msg(event->event));
	nest(&outer, &inner);
	if (bug == 1)
		nest(&inner, &outer);
	if (bug == 2)
		nest(&outer, &outer);
	if (bug == 3)
		forgotten = kmalloc(8, GFP_KERNEL);
}

static int add(struct ib_device *device)
{
	INIT_IB_EVENT_HANDLER(&handler, device, on_event);
	ib_register_event_handler(&handler);
	return 0;
}

static void remove(struct ib_device *device, void *data)
{
	ib_unregister_event_handler(&handler);
}

static struct ib_client client = { .name = "event_bugs",
				   .add = add,
				   .remove = remove };

static int __init start(void)
{
	return ib_register_client(&client);
}

static void __exit stop(void)
{
	ib_unregister_client(&client);
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
