/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <net/ipv6.h>

/* The interface identifier for a MAC address. */
static __always_inline void addrconf_addr_eui48(u8 *identifier, const char *mac)
{
	const u8 bytes[8] = { mac[0] ^ 2, mac[1], mac[2], 0xff,
			      0xfe,	  mac[3], mac[4], mac[5] };

	memcpy(identifier, bytes, sizeof(bytes));
}

static __always_inline int addrconf_ifid_eui48(u8 *identifier,
					       struct net_device *dev)
{
	addrconf_addr_eui48(identifier, (const char *)dev->dev_addr);
	return 0;
}

static __always_inline void ipv6_eth_mc_map(const struct in6_addr *group,
					    char *mac)
{
	memset(mac, 0x33, 2);
	memcpy(mac + 2, group->s6_addr + 12, 4);
}
