/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#define __in_dev_get_rcu(dev) rcu_dereference((dev)->ip_ptr)
#define __in_dev_get_rtnl(dev) rtnl_dereference((dev)->ip_ptr)
#define ip_dev_find(net, address) __ip_dev_find(net, address, true)

#define in_dev_for_each_ifa_rcu(ifa, in_dev)                 \
	for (ifa = rcu_dereference((in_dev)->ifa_list); ifa; \
	     ifa = rcu_dereference(ifa->ifa_next))
#define in_dev_for_each_ifa_rtnl(ifa, in_dev)                 \
	for (ifa = rtnl_dereference((in_dev)->ifa_list); ifa; \
	     ifa = rtnl_dereference(ifa->ifa_next))

/* An in_device keeps its interface, so a reference to one is a reference to both. */
static __always_inline struct in_device *
in_dev_get(const struct net_device *dev)
{
	struct in_device *in_dev = READ_ONCE(dev->ip_ptr);

	if (in_dev)
		dev_hold(in_dev->dev);
	return in_dev;
}

#define in_dev_put(in_dev) dev_put((in_dev)->dev)
