/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What happens to the machine's interfaces and devices under everyone's feet. */

#include <linux/inetdevice.h>
#include <linux/netdevice.h>

#include "objects.h"

enum {
	LINK_DOWN,
	LINK_UP,
	CARRIER_OFF,
	CARRIER_ON,
	SMALLER_MTU,
	TINY_MTU,
	UNREGISTER
};

static void change_interface(int number, int change)
{
	static bool is_removed[2];
	struct net_device *dev;
	bool removes = false;

	rtnl_lock();
	dev = __dev_get_by_name(&init_net, number ? "eth1" : "eth0");
	if (dev && change == LINK_DOWN)
		dev_close(dev);
	else if (dev && change == LINK_UP)
		dev_open(dev, NULL);
	else if (dev && change == CARRIER_OFF)
		netif_carrier_off(dev);
	else if (dev && change == CARRIER_ON)
		netif_carrier_on(dev);
	else if (dev && change == SMALLER_MTU)
		dev_set_mtu(dev, 1280);
	else if (dev && change == TINY_MTU)
		dev_set_mtu(dev, 256);
	else if (dev && !is_removed[number])
		removes = is_removed[number] = true;
	rtnl_unlock();
	if (removes)
		unregister_netdev(dev);
}

/* 192.0.2.@host/24. On Linux, programs do this through rtnetlink, which the built-in core lacks. */
#if !__has_include(<net/rtnetlink.h>)
#include <verbsim/devices.h>
#else
#define verbsim_add_address(dev, address, prefix_bits) ((void)(address))
#define verbsim_remove_address(dev, address) ((void)(address))
#endif

static void change_built_in_address(int number, int adds, int host)
{
	struct net_device *dev =
		dev_get_by_name(&init_net, number ? "eth1" : "eth0");
	const __be32 address = htonl(0xc0000200 + host);

	if (!dev)
		return;
	if (adds)
		verbsim_add_address(dev, address, 24);
	else
		verbsim_remove_address(dev, address);
	dev_put(dev);
}

/* The next frames between two devices are lost. On a real kernel, tc's netem does that. */
#if __has_include(<verbsim/fabric.h>)
#include <verbsim/fabric.h>
#else
#define verbsim_fabric_set(faults) ((void)(faults))
#endif

enum { DROP, DUPLICATE, REORDER };

static void mistreat_frames(int how, int after, int count)
{
	static const char *const names[] = { [DROP] = "drop",
					     [DUPLICATE] = "duplicate",
					     [REORDER] = "reorder" };
	char faults[64];

	snprintf(faults, sizeof(faults), "%s=100%%,after=%d,limit=%d",
		 names[how], after, count);
	verbsim_fabric_set(faults);
}
