// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An interface that a driver registers for a card takes the place of ethN. A model
 * carries no packets but RDMA's, so the others are copied to the fabric on their
 * way to the driver, as a packet socket would see them.
 */
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "cards.h"
#include "net/core/dev.h"

/* Under RTNL. One is in use while it has a device. */
static struct packet_type taps[MOST_INTERFACES];

static int copy_to_fabric(struct sk_buff *skb, struct net_device *dev,
			  struct packet_type *tap, struct net_device *original)
{
	if (skb->pkt_type == PACKET_OUTGOING && !skb_linearize(skb) &&
	    (skb->ip_summed != CHECKSUM_PARTIAL || !skb_checksum_help(skb)))
		verbsim_fabric_send(skb->data, skb->len);
	consume_skb(skb);
	return 0;
}

static int remove_tap(struct notifier_block *block, unsigned long event,
		      void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	int number = card_above(dev->dev.parent);

	if (event == NETDEV_UNREGISTER && number >= 0 &&
	    taps[number].dev == dev) {
		dev_remove_pack(&taps[number]);
		taps[number].dev = NULL;
	}
	return NOTIFY_DONE;
}

/* Gives it with a reference, or null. */
static struct net_device *adopt_next(void)
{
	struct net_device *dev, *old;

	ASSERT_RTNL();
	for_each_netdev(&init_net, dev)
	{
		int number = card_above(dev->dev.parent);
		char name[IFNAMSIZ];

		if (number < 0 || taps[number].dev)
			continue;
		old = replace_port(number, dev);
		if (old)
			unregister_netdevice(old);
		snprintf(name, sizeof(name), "eth%d", number);
		if (!strncmp(dev->name, "eth", 3))
			dev_change_name(dev, name);
		taps[number] = (struct packet_type){ .type = htons(ETH_P_ALL),
						     .dev = dev,
						     .func = copy_to_fabric };
		dev_add_pack(&taps[number]);
		dev_hold(dev);
		return dev;
	}
	return NULL;
}

int adopt_card_interfaces(void)
{
	for (bool any = false;; any = true) {
		struct net_device *dev;

		rtnl_lock();
		dev = adopt_next();
		rtnl_unlock();
		if (!dev)
			return any;
		configure_port(card_above(dev->dev.parent), dev);
		dev_put(dev);
	}
}

static int __init watch_card_interfaces(void)
{
	static struct notifier_block block = { .notifier_call = remove_tap };

	return register_netdevice_notifier(&block);
}
late_initcall(watch_card_interfaces);
