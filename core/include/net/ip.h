/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/inetdevice.h>
#include <linux/string.h>

static __always_inline void ip_eth_mc_map(__be32 group, char *mac)
{
	u64 value = 0x01005e000000ULL | (ntohl(group) & 0x7fffff);

	for (int i = 0; i < ETH_ALEN; i++)
		mac[i] = value >> 8 * (ETH_ALEN - 1 - i);
}
