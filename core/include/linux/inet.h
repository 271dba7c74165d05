/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/kstrtox.h>
#include <net/ipv6.h>
#include <net/net_namespace.h>

#define INET_ADDRSTRLEN 16
#define INET6_ADDRSTRLEN 48

/* @zone is an interface's name or number. */
static __always_inline int __inet_parse_zone(struct net *net, const char *zone,
					     u32 *index)
{
	struct net_device *dev = dev_get_by_name(net, zone);

	if (!dev)
		return kstrtouint(zone, 0, index) ? -EINVAL : 0;
	*index = dev->ifindex;
	dev_put(dev);
	return 0;
}

static __always_inline int inet_pton_with_scope(struct net *net,
						__kernel_sa_family_t family,
						const char *host,
						const char *service,
						struct sockaddr_storage *result)
{
	struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)result;
	struct sockaddr_in *v4 = (struct sockaddr_in *)result;
	const bool either = family == AF_UNSPEC;
	const char *rest;
	u16 port = 0;

	if (service && kstrtou16(service, 0, &port))
		return -EINVAL;
	if ((either || family == AF_INET) &&
	    in4_pton(host, -1, (u8 *)&v4->sin_addr, '\n', NULL)) {
		v4->sin_family = AF_INET;
		v4->sin_port = htons(port);
		return 0;
	}
	if (!(either || family == AF_INET6) ||
	    !in6_pton(host, -1, v6->sin6_addr.s6_addr, '%', &rest))
		return -EINVAL;
	v6->sin6_family = AF_INET6;
	v6->sin6_port = htons(port);
	if (*rest == '%' && __ipv6_has_link_scope(&v6->sin6_addr))
		return __inet_parse_zone(net, rest + 1, &v6->sin6_scope_id);
	return 0;
}

static __always_inline bool inet_addr_is_any(struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return ipv6_addr_any(
			&((struct sockaddr_in6 *)address)->sin6_addr);
	return address->sa_family == AF_INET &&
	       !((struct sockaddr_in *)address)->sin_addr.s_addr;
}
