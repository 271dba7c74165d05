// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ethN, a port of the fabric, at 192.0.2.(N+1). */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/inetdevice.h>
#include <linux/netdevice.h>
#include <net/addrconf.h>

#include "cards.h"

enum { LARGEST_MTU = 9000 };

/* They change under RTNL, and an interface outlasts its place here by a grace period. */
static struct net_device *ports[MOST_INTERFACES];
static unsigned int port_count;

bool has_port(unsigned int number)
{
	return number < port_count;
}

int port_number(const struct net_device *dev)
{
	for (unsigned int number = 0; number < port_count; number++) {
		if (READ_ONCE(ports[number]) == dev)
			return number;
	}
	return -1;
}

static bool passes_traffic(const struct net_device *dev)
{
	return netif_running(dev) && netif_carrier_ok(dev);
}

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
	const bool to_group = is_multicast_ether_addr(header->h_dest);

	rcu_read_lock();
	for (unsigned int number = 0; number < port_count; number++) {
		struct net_device *dev = READ_ONCE(ports[number]);

		if (dev && passes_traffic(dev) &&
		    (to_group ?
			     !ether_addr_equal(header->h_source,
					       dev->dev_addr) :
			     ether_addr_equal(header->h_dest, dev->dev_addr)))
			deliver(dev, frame, size);
	}
	rcu_read_unlock();
}

static int follow_port(struct notifier_block *block, unsigned long event,
		       void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	int number = port_number(dev);

	if (number < 0)
		return NOTIFY_DONE;
	verbsim_set_port(number, dev->dev_addr, dev->mtu, passes_traffic(dev));
	if (event == NETDEV_UNREGISTER)
		WRITE_ONCE(ports[number], NULL);
	return NOTIFY_DONE;
}

/* All ports are on one host, and each is to answer as if it were a host of its own. */
struct net_device *replace_port(unsigned int number, struct net_device *dev)
{
	IN_DEV_CONF_SET(__in_dev_get_rtnl(dev), ACCEPT_LOCAL, 1);
	IN_DEV_CONF_SET(__in_dev_get_rtnl(dev), ARP_IGNORE, 1);
	/* The addresses are known to differ, and soliciting routers would never end. */
	__in6_dev_get(dev)->cnf.accept_dad = 0;
	__in6_dev_get(dev)->cnf.rtr_solicits = 0;
	port_count = max(port_count, number + 1);
	return xchg(&ports[number], dev);
}

struct net_device *make_ethernet(unsigned int number)
{
	const u8 address[ETH_ALEN] = { 2, 0, 0, 0, 0, number + 1 };
	struct net_device *dev;
	int error;

	if (number >= MOST_INTERFACES)
		return ERR_PTR(-ERANGE);
	if (!number) {
		/* A card learns of a change before its driver does. */
		static struct notifier_block block = { .notifier_call =
							       follow_port,
						       .priority = 1 };

		verbsim_fabric_attach(receive);
		register_netdevice_notifier(&block);
	}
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
	rtnl_lock();
	replace_port(number, dev);
	rtnl_unlock();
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
