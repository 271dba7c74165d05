/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/netdevice.h>
#include <linux/string.h>

#define alloc_etherdev_mq(size, queues) ((void)(queues), alloc_etherdev(size))
#define alloc_etherdev_mqs(size, send_queues, receive_queues) \
	((void)(send_queues), alloc_etherdev_mq(size, receive_queues))

#define ether_addr_copy(to, from) ((void)memcpy(to, from, ETH_ALEN))
#define ether_addr_equal(left, right) (!memcmp(left, right, ETH_ALEN))
#define ether_addr_equal_unaligned(left, right) ether_addr_equal(left, right)
#define eth_zero_addr(address) ((void)memset(address, 0, ETH_ALEN))
#define eth_broadcast_addr(address) ((void)memset(address, 0xff, ETH_ALEN))

static __always_inline u64 ether_addr_to_u64(const u8 *address)
{
	u64 value = 0;

	for (int i = 0; i < ETH_ALEN; i++)
		value = value << 8 | address[i];
	return value;
}

static __always_inline void u64_to_ether_addr(u64 value, u8 *address)
{
	for (int i = 0; i < ETH_ALEN; i++)
		address[i] = value >> 8 * (ETH_ALEN - 1 - i);
}

static __always_inline bool is_zero_ether_addr(const u8 *address)
{
	return !ether_addr_to_u64(address);
}

static __always_inline bool is_broadcast_ether_addr(const u8 *address)
{
	return ether_addr_to_u64(address) == 0xffffffffffffULL;
}

static __always_inline bool is_multicast_ether_addr(const u8 *address)
{
	return address[0] & 1;
}

static __always_inline bool is_valid_ether_addr(const u8 *address)
{
	return !(address[0] & 1) && ether_addr_to_u64(address);
}

static __always_inline void eth_random_addr(u8 *address)
{
	get_random_bytes(address, ETH_ALEN);
	address[0] = (address[0] & ~1) | 2;
}

static __always_inline void eth_hw_addr_random(struct net_device *dev)
{
	u8 address[ETH_ALEN];

	eth_random_addr(address);
	eth_hw_addr_set(dev, address);
}
