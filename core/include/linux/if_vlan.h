/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#define VLAN_HLEN 4
#define VLAN_ETH_HLEN 18
#define VLAN_PRIO_MASK 0xe000
#define VLAN_PRIO_SHIFT 13
#define VLAN_CFI_MASK 0x1000
#define VLAN_VID_MASK 0x0fff
#define VLAN_N_VID 4096

/* No simulated interface has this flag. */
static __always_inline bool is_vlan_dev(const struct net_device *dev)
{
	return dev->priv_flags & IFF_802_1Q_VLAN;
}

static __always_inline struct net_device *
vlan_dev_real_dev(const struct net_device *dev)
{
	BUG_ON(!is_vlan_dev(dev));
	return NULL;
}

static __always_inline u16 vlan_dev_vlan_id(const struct net_device *dev)
{
	BUG_ON(!is_vlan_dev(dev));
	return 0;
}
