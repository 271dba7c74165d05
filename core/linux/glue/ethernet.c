// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ethN, a port of the fabric, at 192.0.2.(N+1). */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/inetdevice.h>
#include <linux/netdevice.h>
#include <net/addrconf.h>

#include "glue.h"

enum { MOST_INTERFACES = 250, LARGEST_MTU = 9000 };

static void deliver(struct net_device *dev, const void *frame,
		    unsigned int size)
{
	struct sk_buff *skb =
		__alloc_skb(NET_IP_ALIGN + size, GFP_ATOMIC, 0, NUMA_NO_NODE);

	if (!skb)
		return;
	skb_reserve(skb, NET_IP_ALIGN);
	skb_put_data(skb, frame, size);
	skb->protocol = eth_type_trans(skb, dev);
	/* The fabric corrupts nothing. */
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	netif_receive_skb(skb);
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
	if (!skb_linearize(skb))
		verbsim_fabric_send(skb->data, skb->len);
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops ethernet_ops = {
	.ndo_start_xmit = transmit,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_validate_addr = eth_validate_addr,
};

/* As a switch does, it sends a frame for a group everywhere but back. */
static void receive(const void *frame, unsigned int size)
{
	const struct ethhdr *header = frame;
	struct net_device *dev;

	rcu_read_lock();
	for_each_netdev_rcu(&init_net, dev)
	{
		if (dev->netdev_ops == &ethernet_ops && netif_running(dev) &&
		    netif_carrier_ok(dev) &&
		    (is_multicast_ether_addr(header->h_dest) ?
			     !ether_addr_equal(header->h_source,
					       dev->dev_addr) :
			     ether_addr_equal(header->h_dest, dev->dev_addr)))
			deliver(dev, frame, size);
	}
	rcu_read_unlock();
}

/* All ports are on one host, and each is to answer as if it were a host of its own. */
static void act_as_a_host(struct net_device *dev)
{
	rtnl_lock();
	IN_DEV_CONF_SET(__in_dev_get_rtnl(dev), ACCEPT_LOCAL, 1);
	IN_DEV_CONF_SET(__in_dev_get_rtnl(dev), ARP_IGNORE, 1);
	/* The addresses are known to differ, and soliciting routers would never end. */
	__in6_dev_get(dev)->cnf.accept_dad = 0;
	__in6_dev_get(dev)->cnf.rtr_solicits = 0;
	rtnl_unlock();
}

struct net_device *make_ethernet(unsigned int number)
{
	const u8 address[ETH_ALEN] = { 2, 0, 0, 0, 0, number + 1 };
	struct net_device *dev;
	int error;

	if (number >= MOST_INTERFACES)
		return ERR_PTR(-ERANGE);
	if (!number)
		verbsim_fabric_attach(receive);
	dev = alloc_etherdev(0);
	if (!dev)
		return ERR_PTR(-ENOMEM);
	snprintf(dev->name, sizeof(dev->name), "eth%u", number);
	dev->netdev_ops = &ethernet_ops;
	dev->priv_flags |= IFF_NO_QUEUE | IFF_LIVE_ADDR_CHANGE;
	dev->max_mtu = LARGEST_MTU;
	dev->needs_free_netdev = true;
	eth_hw_addr_set(dev, address);
	error = register_netdev(dev);
	if (error) {
		free_netdev(dev);
		return ERR_PTR(error);
	}
	act_as_a_host(dev);
	return dev;
}

/* The fabric has no speed, and ib_core assumes one if it is not told. */
int __ethtool_get_link_ksettings(struct net_device *dev,
				 struct ethtool_link_ksettings *settings)
{
	ASSERT_RTNL();
	memset(settings, 0, sizeof(*settings));
	settings->base.speed = SPEED_10000;
	return 0;
}
