/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/byteorder.h>
#include <linux/socket.h>

enum {
	IPPROTO_IP = 0,
	IPPROTO_ICMP = 1,
	IPPROTO_TCP = 6,
	IPPROTO_UDP = 17,
	IPPROTO_IPV6 = 41,
};

#define INADDR_ANY 0UL
#define INADDR_LOOPBACK 0x7f000001
#define INADDR_BROADCAST 0xffffffffUL
#define INADDR_NONE INADDR_BROADCAST

static __always_inline bool ipv4_is_loopback(__be32 address)
{
	return ntohl(address) >> 24 == 127;
}

static __always_inline bool ipv4_is_multicast(__be32 address)
{
	return ntohl(address) >> 28 == 0xe;
}

static __always_inline bool ipv4_is_zeronet(__be32 address)
{
	return !address;
}

static __always_inline bool ipv4_is_lbcast(__be32 address)
{
	return address == INADDR_BROADCAST;
}
