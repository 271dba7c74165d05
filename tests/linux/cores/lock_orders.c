// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Loaded before a workload, it takes rxe's devices away after that, and then logs all that the validator has learnt.
// First it changes an interface, which a tree's core has seen during its boot and the built-in one has not.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_verbs.h>
#include <verbsim/devices.h>

void verbsim_print_lock_orders(void);

static int __init lock_orders_init(void)
{
	return 0;
}
module_init(lock_orders_init);

static void change_interface(void)
{
	const __be32 address = htonl(0xc0000263);
	struct net_device *dev = dev_get_by_name(&init_net, "eth0");

	WARN_ON(verbsim_add_address(dev, address, 24) ||
		verbsim_remove_address(dev, address));
	rtnl_lock();
	dev_close(dev);
	WARN_ON(dev_open(dev, NULL));
	rtnl_unlock();
	dev_put(dev);
	msleep(100);
}

static void __exit lock_orders_exit(void)
{
	change_interface();
	ib_unregister_driver(RDMA_DRIVER_RXE);
	verbsim_print_lock_orders();
}
module_exit(lock_orders_exit);

MODULE_LICENSE("Dual BSD/GPL");
