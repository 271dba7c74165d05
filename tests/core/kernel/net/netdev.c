// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: explore --schedules 100 --jobs 1 => clean
// expect: run --param bug=no-rtnl => warning, incomplete
// expect: run --param bug=rtnl-in-notifier => recursive-locking(rtnl_mutex), deadlock
// expect: run --param bug=keep-notifier => use-after-free
// expect: run --param bug=keep-reference => leak, deadlock
// expect: run --param bug=put-twice => refcount
// expect: run --param bug=free-registered => crash
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/inet.h>
#include <linux/inetdevice.h>
#include <verbsim/devices.h>

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static DECLARE_COMPLETION(link_changed);
static char events[128];

static int on_device(struct notifier_block *block, unsigned long event,
		     void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	ASSERT_RTNL();
	if (BUG_IS("rtnl-in-notifier"))
		rtnl_lock();
	if (strcmp(dev->name, "eth1"))
		return NOTIFY_DONE;
	strlcat(events, netdev_cmd_to_name(event) + strlen("NETDEV"),
		sizeof(events));
	if (event == NETDEV_CHANGE)
		complete(&link_changed);
	return notifier_from_errno(
		event == NETDEV_CHANGEMTU && dev->mtu > 9000 ? -ERANGE : 0);
}

static int on_address(struct notifier_block *block, unsigned long event,
		      void *data)
{
	struct in_ifaddr *address = data;

	sprintf(events + strlen(events), "%c%pI4",
		event == NETDEV_UP ? '+' : '-', &address->ifa_local);
	return NOTIFY_DONE;
}

static struct notifier_block device_notifier = { on_device },
			     address_notifier = { on_address };

static void expect_events(const char *expected)
{
	WARN(strcmp(events, expected), "heard %s, not %s", events, expected);
	events[0] = 0;
}

static void change_settings(struct net_device *dev)
{
	struct sockaddr mac = { ARPHRD_ETHER, { 2, 1, 2, 3, 4, 5 } };

	rtnl_lock();
	dev_close(dev);
	WARN_ON(netif_running(dev) ||
		dev_get_flags(dev) & (IFF_UP | IFF_RUNNING) ||
		dev_open(dev, NULL));
	expect_events("_GOING_DOWN_DOWN_PRE_UP_UP");
	WARN_ON(dev_set_mtu(dev, 67) != -EINVAL || dev_set_mtu(dev, 9000));
	expect_events("_PRECHANGEMTU_CHANGEMTU");
	WARN_ON(dev_set_mtu(dev, 9001) != -ERANGE || dev->mtu != 9000);
	expect_events("_PRECHANGEMTU_CHANGEMTU_CHANGEMTU");
	dev->max_mtu = 0;
	WARN_ON(dev_set_mtu(dev, -1) != -EINVAL || dev_set_mtu(dev, 1500));
	expect_events("_PRECHANGEMTU_CHANGEMTU");
	WARN_ON(dev_set_mac_address(dev, &mac, NULL) ||
		ether_addr_to_u64(dev->dev_addr) != 0x020102030405);
	expect_events("_PRE_CHANGEADDR_CHANGEADDR");
	rtnl_unlock();

	local_irq_disable();
	netif_carrier_off(dev);
	local_irq_enable();
	wait_for_completion(&link_changed);
	expect_events("_CHANGE");
	WARN_ON(netif_carrier_ok(dev) || netif_oper_up(dev) ||
		!netif_running(dev));

	WARN_ON(verbsim_add_address(dev, in_aton("10.0.0.1"), 8) ||
		verbsim_add_address(dev, in_aton("10.0.0.1"), 8) != -EEXIST);
	WARN_ON(verbsim_remove_address(dev, in_aton("10.0.0.2")) !=
		-EADDRNOTAVAIL);
	expect_events("+10.0.0.1");
	WARN_ON(dev_mc_add(dev, dev->broadcast) ||
		dev_mc_del(dev, dev->broadcast) ||
		dev_mc_del(dev, dev->broadcast) != -ENOENT);
}

static void own_interface(void)
{
	static const struct net_device_ops ops;
	struct sockaddr mac = { ARPHRD_ETHER, { 3, 9, 9, 9, 9, 9 } };
	struct net_device *dev = alloc_etherdev(16);

	WARN_ON(memchr_inv(netdev_priv(dev), 0, 16) || dev->mtu != 1500);
	WARN_ON(eth_mac_addr(dev, &mac) != -EADDRNOTAVAIL);
	mac.sa_data[0] = 2;
	WARN_ON(eth_mac_addr(dev, &mac) || netif_queue_stopped(dev));
	dev->netdev_ops = &ops;
	WARN_ON(register_netdev(dev));
	netif_stop_queue(dev);
	WARN_ON(!netif_queue_stopped(dev));
	netif_start_queue(dev);
	WARN_ON(netif_queue_stopped(dev));

	rcu_read_lock();
	WARN_ON(dev_getbyhwaddr_rcu(&init_net, ARPHRD_ETHER, mac.sa_data) !=
		dev);
	WARN_ON(dev_getbyhwaddr_rcu(&init_net, ARPHRD_INFINIBAND, mac.sa_data));
	rcu_read_unlock();
	rtnl_lock();
	WARN_ON(dev_open(dev, NULL) || eth_mac_addr(dev, &mac) != -EBUSY);
	rtnl_unlock();
	if (!BUG_IS("free-registered"))
		unregister_netdev(dev);
	free_netdev(dev);
}

static int __init test_init(void)
{
	struct net_device *dev = ip_dev_find(&init_net, in_aton("192.0.2.2"));

	WARN_ON(strcmp(dev->name, "eth1") || dev->mtu != 1500 ||
		ether_addr_to_u64(dev->dev_addr) != 0x020000000002);
	WARN_ON(dev_get_by_name(&init_net, "eth2") ||
		dev_get_by_index(&init_net, dev->ifindex) != dev);
	dev_put(dev);
	if (BUG_IS("no-rtnl")) {
		dev_close(dev);
		dev_put(dev);
		return -EINVAL;
	}
	WARN_ON(register_netdevice_notifier(&device_notifier) ||
		register_inetaddr_notifier(&address_notifier));
	expect_events("_REGISTER_UP");
	change_settings(dev);
	if (!BUG_IS("keep-reference"))
		dev_put(dev);
	if (BUG_IS("put-twice"))
		dev_put(dev);
	unregister_netdev(dev);
	expect_events("_GOING_DOWN_DOWN-192.0.2.2-10.0.0.1_UNREGISTER");
	WARN_ON(dev_get_by_name(&init_net, "eth1"));
	own_interface();
	return 0;
}

static void __exit test_exit(void)
{
	WARN_ON(unregister_inetaddr_notifier(&address_notifier));
	if (!BUG_IS("keep-notifier"))
		WARN_ON(unregister_netdevice_notifier(&device_notifier));
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
