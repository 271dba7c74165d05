/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ipv6.h>
#include <linux/netdevice.h>
#include <linux/string.h>
#include <net/sock.h>

extern const struct ipv6_stub *ipv6_stub;

#define ipv6_addr_cmp(left, right) memcmp(left, right, sizeof(struct in6_addr))
#define ipv6_addr_equal(left, right) (!ipv6_addr_cmp(left, right))
#define ipv6_addr_any(address) ipv6_addr_equal(address, &in6addr_any)
#define ipv6_addr_loopback(address) ipv6_addr_equal(address, &in6addr_loopback)

static __always_inline void ipv6_addr_set(struct in6_addr *address,
					  __be32 first, __be32 second,
					  __be32 third, __be32 fourth)
{
	*address = (struct in6_addr){ .s6_addr32 = { first, second, third,
						     fourth } };
}

static __always_inline void ipv6_addr_set_v4mapped(__be32 ipv4,
						   struct in6_addr *address)
{
	ipv6_addr_set(address, 0, 0, htonl(0xffff), ipv4);
}

static __always_inline bool ipv6_addr_v4mapped(const struct in6_addr *address)
{
	return !address->s6_addr32[0] && !address->s6_addr32[1] &&
	       address->s6_addr32[2] == htonl(0xffff);
}

static __always_inline bool
ipv6_addr_is_multicast(const struct in6_addr *address)
{
	return address->s6_addr[0] == 0xff;
}

static __always_inline bool
__ipv6_has_link_scope(const struct in6_addr *address)
{
	const u16 start = ntohs(address->s6_addr16[0]);

	return (start & 0xffc0) == 0xfe80 || (start & 0xff0f) == 0xff02;
}

static __always_inline void ip6_flow_hdr(struct ipv6hdr *header,
					 unsigned int traffic_class,
					 __be32 flow_label)
{
	*(__be32 *)header = htonl(6 << 28 | traffic_class << 20) | flow_label;
}
