// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: explore --schedules 100 --jobs 1 => clean
// expect: run --engine threaded => clean
// expect: run --param bug=keep-gid => leak
// expect: run --param bug=put-gid-twice => refcount
// expect: run --param bug=keep-netdev => leak
// expect: run --param bug=no-rcu => rcu-usage
// expect: run --param bug=free-handler => use-after-free
// expect: run --param bug=register-under-rtnl => recursive-locking(rtnl_mutex), deadlock
#include <linux/inet.h>
#include <linux/rtnetlink.h>
#include <linux/semaphore.h>
#include <verbsim/devices.h>

#include "toy.h"

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static struct semaphore heard[IB_EVENT_WQ_FATAL];
static enum ib_port_state state_in_handler;

static void on_event(struct ib_event_handler *handler, struct ib_event *event)
{
	might_sleep();
	if (event->event == IB_EVENT_PORT_ERR)
		WARN_ON(ib_get_cached_port_state(event->device, 1,
						 &state_in_handler));
	up(&heard[event->event]);
}

static bool gid_is(struct ib_device *device, int index, const char *text)
{
	union ib_gid gid, expected;

	WARN_ON(!in6_pton(text, -1, expected.raw, -1, NULL));
	return !rdma_query_gid(device, 1, index, &gid) &&
	       !memcmp(&gid, &expected, sizeof(gid));
}

static void first_gids(struct ib_device *device, struct net_device *ndev)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(device, 1, 1);
	union ib_gid gid;
	u8 mac[ETH_ALEN];
	u16 vlan;

	WARN_ON(!gid_is(device, 0, "fe80::ff:fe00:2") ||
		!gid_is(device, 1, "::ffff:192.0.2.2"));
	WARN_ON(rdma_query_gid(device, 1, 2, &gid) != -ENOENT ||
		rdma_query_gid(device, 1, 4, &gid) != -EINVAL);
	WARN_ON(PTR_ERR(rdma_get_gid_attr(device, 1, 2)) != -ENODATA ||
		PTR_ERR(rdma_get_gid_attr(device, 2, 0)) != -EINVAL);
	WARN_ON(attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP ||
		rdma_read_gid_hw_context(attr) != device);
	WARN_ON(rdma_read_gid_l2_fields(attr, &vlan, mac) || vlan != 0xffff ||
		memcmp(mac, ndev->dev_addr, ETH_ALEN));
	WARN_ON(PTR_ERR(rdma_find_gid(device, &attr->gid, IB_GID_TYPE_ROCE,
				      NULL)) != -ENOENT);
	WARN_ON(rdma_find_gid(device, &attr->gid, attr->gid_type, ndev) !=
		attr);
	rcu_read_lock();
	WARN_ON(rdma_read_gid_attr_ndev_rcu(attr) != ndev);
	rcu_read_unlock();
	if (BUG_IS("no-rcu"))
		rdma_read_gid_attr_ndev_rcu(attr);
	rdma_put_gid_attr(attr);
	if (!BUG_IS("keep-gid"))
		rdma_put_gid_attr(attr);
	if (BUG_IS("put-gid-twice"))
		rdma_put_gid_attr(attr);
}

/* An entry that is in use keeps its index after its address has gone. */
static void changing_gids(struct ib_device *device, struct net_device *ndev)
{
	const struct ib_gid_attr *attr;

	WARN_ON(verbsim_add_address(ndev, in_aton("192.0.2.77"), 24));
	down(&heard[IB_EVENT_GID_CHANGE]);
	WARN_ON(!gid_is(device, 2, "::ffff:192.0.2.77") ||
		atomic_read(&to_toy(device)->gids) != 3);
	attr = rdma_get_gid_attr(device, 1, 2);
	WARN_ON(verbsim_remove_address(ndev, in_aton("192.0.2.77")));
	down(&heard[IB_EVENT_GID_CHANGE]);
	WARN_ON(PTR_ERR(rdma_get_gid_attr(device, 1, 2)) != -ENODATA ||
		rdma_read_gid_l2_fields(attr, NULL, NULL) != -ENODEV);
	WARN_ON(verbsim_add_address(ndev, in_aton("192.0.2.78"), 24));
	down(&heard[IB_EVENT_GID_CHANGE]);
	WARN_ON(!gid_is(device, 3, "::ffff:192.0.2.78"));
	rdma_put_gid_attr(attr);
	WARN_ON(verbsim_add_address(ndev, in_aton("192.0.2.79"), 24));
	down(&heard[IB_EVENT_GID_CHANGE]);
	WARN_ON(!gid_is(device, 2, "::ffff:192.0.2.79"));
}

static void raise(struct ib_device *device, enum ib_event_type type)
{
	struct ib_event event = { .device = device,
				  .element.port_num = 1,
				  .event = type };

	local_irq_disable();
	ib_dispatch_event(&event);
	local_irq_enable();
	down(&heard[type]);
}

static void pkeys_and_events(struct ib_device *device)
{
	u16 value;

	WARN_ON(ib_find_cached_pkey(device, 1, 0x7fff, &value) || value != 1);
	WARN_ON(ib_find_exact_cached_pkey(device, 1, 0x7fff, &value) ||
		value != 0);
	WARN_ON(ib_find_pkey(device, 1, 0x8001, &value) || value != 2);
	WARN_ON(ib_find_cached_pkey(device, 1, 5, &value) != -ENOENT ||
		ib_get_cached_pkey(device, 1, 3, &value) != -EINVAL);
	WRITE_ONCE(toy_pkeys[2], 0x8005);
	WARN_ON(ib_get_cached_pkey(device, 1, 2, &value) || value != 1);
	raise(device, IB_EVENT_PKEY_CHANGE);
	WARN_ON(ib_get_cached_pkey(device, 1, 2, &value) || value != 0x8005);
	WRITE_ONCE(toy_state, IB_PORT_DOWN);
	raise(device, IB_EVENT_PORT_ERR);
	WARN_ON(state_in_handler != IB_PORT_DOWN);
	raise(device, IB_EVENT_DEVICE_FATAL);
}

static void iwarp(void)
{
	struct net_device *ndev = __dev_get_by_name(&init_net, "eth0");
	struct ib_port_attr attr;
	struct ib_device *device;

	toy_protocol = RDMA_CORE_PORT_IWARP;
	device = toy_add("toy%d", "eth0");
	WARN_ON(!gid_is(device, 0, "4242:4242:4242:4242:4242:4242:4242:4242") ||
		atomic_read(&to_toy(device)->gids));
	WARN_ON(ib_query_port(device, 1, &attr) ||
		attr.state != IB_PORT_ACTIVE || attr.active_mtu != IB_MTU_1024);
	verbsim_remove_address(ndev, in_aton("192.0.2.1"));
	WARN_ON(ib_query_port(device, 1, &attr) || attr.state != IB_PORT_INIT);
	netif_carrier_off(ndev);
	WARN_ON(ib_query_port(device, 1, &attr) || attr.state != IB_PORT_DOWN ||
		ib_query_port(device, 0, &attr) != -EINVAL);
	ib_unregister_device(device);
}

static int __init test_init(void)
{
	struct ib_event_handler *handler =
		kzalloc(sizeof(*handler), GFP_KERNEL);
	struct ib_device *device;
	struct net_device *ndev;

	for (int i = 0; i < ARRAY_SIZE(heard); i++)
		sema_init(&heard[i], 0);
	if (BUG_IS("register-under-rtnl"))
		rtnl_lock();
	device = toy_add("toy%d", "eth1");
	ndev = ib_device_get_netdev(device, 1);
	WARN_ON(ib_device_get_by_netdev(ndev, RDMA_DRIVER_RXE) ||
		ib_device_get_by_netdev(ndev, RDMA_DRIVER_SIW) != device);
	ib_device_put(device);
	INIT_IB_EVENT_HANDLER(handler, device, on_event);
	ib_register_event_handler(handler);
	first_gids(device, ndev);
	changing_gids(device, ndev);
	pkeys_and_events(device);
	if (!BUG_IS("free-handler"))
		ib_unregister_event_handler(handler);
	kfree(handler);
	ib_unregister_device(device);
	WARN_ON(ib_device_get_by_netdev(ndev, RDMA_DRIVER_UNKNOWN) ||
		netdev_refcnt_read(ndev) != 2);
	if (!BUG_IS("keep-netdev"))
		dev_put(ndev);
	iwarp();
	return 0;
}

static void __exit test_exit(void)
{
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
