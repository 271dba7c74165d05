// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 1000 --jobs 1 => clean
// expect: explore --schedules 200 --jobs 1 --check data-race => clean
// expect: run --engine threaded => clean
// expect: explore --schedules 2000 --jobs 1 --param early_put=1 => use-after-free ...
// expect: explore --schedules 2000 --jobs 1 --param early_free=1 => use-after-free ...
/* Every way of removing a device races with a consumer, with clients that come and go, and with its interface's end. */
#include <linux/rtnetlink.h>

#include "../../actors.h"
#include "toy.h"

static bool early_put, early_free;
module_param(early_put, bool, 0);
module_param(early_free, bool, 0);

static struct ib_client client;
static atomic_t bound;

static int client_add(struct ib_device *device)
{
	WARN_ON(atomic_inc_return(&bound) != 1);
	ib_set_client_data(device, &client, ib_alloc_pd(device, 0));
	return 0;
}

static void client_remove(struct ib_device *device, void *pd)
{
	ib_dealloc_pd(pd);
	WARN_ON(atomic_dec_return(&bound));
}

static struct ib_client client = { "test", client_add, client_remove };

static void come_and_go(void)
{
	WARN_ON(ib_register_client(&client));
	ib_unregister_client(&client);
	WARN_ON(atomic_read(&bound));
}

static void consume(void)
{
	struct ib_device *device =
		ib_device_get_by_name("toy0", RDMA_DRIVER_UNKNOWN);
	struct ib_event event = { .device = device,
				  .element.port_num = 1,
				  .event = IB_EVENT_PORT_ACTIVE };
	const struct ib_gid_attr *gid;
	int *resources;

	if (!device)
		return;
	gid = rdma_get_gid_attr(device, 1, 1);
	ib_dealloc_pd(ib_alloc_pd(device, 0));
	ib_dispatch_event(&event);
	if (!IS_ERR(gid))
		rdma_put_gid_attr(gid);
	resources = to_toy(device)->resources;
	if (early_put)
		ib_device_put(device);
	WARN_ON(READ_ONCE(*resources));
	if (!early_put)
		ib_device_put(device);
}

static void delete_link(void)
{
	struct ib_device *device =
		ib_device_get_by_name("toy0", RDMA_DRIVER_SIW);

	if (device && early_free)
		kfree(to_toy(device)->resources);
	if (device)
		ib_unregister_device_and_put(device);
}

static int on_netdev(struct notifier_block *block, unsigned long event,
		     void *info)
{
	struct ib_device *device = ib_device_get_by_netdev(
		netdev_notifier_info_to_dev(info), RDMA_DRIVER_SIW);

	if (!device)
		return NOTIFY_OK;
	if (event == NETDEV_UNREGISTER)
		ib_unregister_device_queued(device);
	ib_device_put(device);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { on_netdev };

static void delete_interface(void)
{
	unregister_netdev(__dev_get_by_name(&init_net, "eth0"));
}

static int __init test_init(void)
{
	register_netdevice_notifier(&notifier);
	toy_add("toy%d", "eth0");
	start_actor(come_and_go);
	start_actor(consume);
	start_actor(delete_link);
	start_actor(delete_interface);
	ib_unregister_driver(RDMA_DRIVER_SIW);
	join_actors(4);
	return 0;
}

static void __exit test_exit(void)
{
	unregister_netdevice_notifier(&notifier);
	ib_unregister_driver(RDMA_DRIVER_SIW);
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
