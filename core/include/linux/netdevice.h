/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/delay.h>
#include <linux/device.h>
#include <linux/dma-mapping.h>
#include <linux/hashtable.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <linux/in6.h>
#include <linux/interrupt.h>
#include <linux/notifier.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/skbuff.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <net/net_debug.h>
#include <net/net_namespace.h>
#include "../../abi/etherdev.h"

enum netdev_priv_flags {
	IFF_802_1Q_VLAN = 1 << 0,
	IFF_BONDING = 1 << 2,
};

#define NET_XMIT_SUCCESS 0
#define NET_XMIT_DROP 1
#define NET_XMIT_CN 2
#define net_xmit_eval(result) ((result) == NET_XMIT_CN ? 0 : (result))

#define LL_RESERVED_SPACE(dev) \
	((((dev)->hard_header_len + (dev)->needed_headroom) & ~15) + 16)

#define netdev_hold(dev, tracker, gfp) \
	((void)(tracker), (void)(gfp), dev_hold(dev))
#define netdev_put(dev, tracker) ((void)(tracker), dev_put(dev))
#define netdev_get_by_name(net, name, tracker, gfp) \
	((void)(tracker), (void)(gfp), dev_get_by_name(net, name))
#define netdev_get_by_index(net, index, tracker, gfp) \
	((void)(tracker), (void)(gfp), dev_get_by_index(net, index))

#define for_each_netdev(net, dev) \
	for (dev = first_net_device(net); dev; dev = next_net_device(dev))
#define for_each_netdev_rcu(net, dev) for_each_netdev(net, dev)
#define SET_NETDEV_DEV(netdev, device) ((netdev)->dev.parent = (device))
#define dev_addr_set(dev, address) eth_hw_addr_set(dev, address)
/* An interface has one queue. */
#define netif_wake_queue(dev) netif_start_queue(dev)
#define netif_tx_start_all_queues(dev) netif_start_queue(dev)
#define netif_tx_wake_all_queues(dev) netif_start_queue(dev)
#define netif_tx_stop_all_queues(dev) netif_stop_queue(dev)
#define netif_tx_disable(dev) netif_stop_queue(dev)

#define to_net_dev(device) container_of(device, struct net_device, dev)

static __always_inline struct net *dev_net(const struct net_device *dev)
{
	return dev->nd_net.net;
}

static __always_inline const char *netdev_name(const struct net_device *dev)
{
	return dev ? dev->name : "(NULL net_device)";
}

static __always_inline bool netif_oper_up(const struct net_device *dev)
{
	return dev->operstate == IF_OPER_UP;
}

static __always_inline bool netif_device_present(const struct net_device *dev)
{
	return test_bit(__LINK_STATE_PRESENT, &dev->state);
}

static __always_inline struct net_device *
netdev_notifier_info_to_dev(const struct netdev_notifier_info *info)
{
	return info->dev;
}

/* Linux brings these in too, and modules rely on it. */
#include <linux/ctype.h>
#include <linux/highmem.h>
#include <linux/in.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/semaphore.h>
#include <linux/uaccess.h>
#include <linux/wait_bit.h>
