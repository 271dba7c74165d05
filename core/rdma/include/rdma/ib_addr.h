/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Between IP addresses, GIDs and MAC addresses. */

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <net/net_namespace.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_verbs.h>

#include "../../../abi/rdma/addr.h"

/* On InfiniBand, a link address is a QP number and then the GID. */
#define rdma_addr_gid_offset(link) \
	((link)->dev_type == ARPHRD_INFINIBAND ? 4 : 0)
#define __rdma_addr_gid(link, end) (&(link)->end[rdma_addr_gid_offset(link)])
#define rdma_addr_get_sgid(link, gid)                           \
	((void)memcpy(gid, __rdma_addr_gid(link, src_dev_addr), \
		      sizeof(union ib_gid)))
#define rdma_addr_get_dgid(link, gid)                           \
	((void)memcpy(gid, __rdma_addr_gid(link, dst_dev_addr), \
		      sizeof(union ib_gid)))
#define rdma_addr_set_sgid(link, gid)                           \
	((void)memcpy(__rdma_addr_gid(link, src_dev_addr), gid, \
		      sizeof(union ib_gid)))
#define rdma_addr_set_dgid(link, gid)                           \
	((void)memcpy(__rdma_addr_gid(link, dst_dev_addr), gid, \
		      sizeof(union ib_gid)))
#define ib_addr_get_pkey(link) \
	((u16)((link)->broadcast[8] * 256 + (link)->broadcast[9]))

/* No simulated interface is a VLAN. */
#define rdma_vlan_dev_vlan_id(dev) ((void)(dev), (u16)0xffff)
#define rdma_vlan_dev_real_dev(dev) ((void)(dev), (struct net_device *)NULL)

static __always_inline int rdma_ip2gid(struct sockaddr *address,
				       union ib_gid *gid)
{
	struct in6_addr *ipv6 = (struct in6_addr *)gid;

	if (address->sa_family == AF_INET6)
		*ipv6 = ((struct sockaddr_in6 *)address)->sin6_addr;
	else if (address->sa_family == AF_INET)
		ipv6_addr_set_v4mapped(
			((struct sockaddr_in *)address)->sin_addr.s_addr, ipv6);
	else
		return -EINVAL;
	return 0;
}

static __always_inline void rdma_gid2ip(struct sockaddr *address,
					const union ib_gid *gid)
{
	const struct in6_addr *ipv6 = (const struct in6_addr *)gid;

	if (ipv6_addr_v4mapped(ipv6))
		*(struct sockaddr_in *)address =
			(struct sockaddr_in){ .sin_family = AF_INET,
					      .sin_addr.s_addr =
						      ipv6->s6_addr32[3] };
	else
		*(struct sockaddr_in6 *)address =
			(struct sockaddr_in6){ .sin6_family = AF_INET6,
					       .sin6_addr = *ipv6 };
}

/* The largest payload that fits an Ethernet MTU beside the longest headers, or 0. */
static __always_inline enum ib_mtu iboe_get_mtu(int mtu)
{
	const int room = mtu - IB_GRH_BYTES - IB_UDP_BYTES - IB_BTH_BYTES -
			 IB_EXT_XRC_BYTES - IB_EXT_ATOMICETH_BYTES -
			 IB_ICRC_BYTES;

	return room < 256 ? 0 : ib_mtu_int_to_enum(room);
}

static __always_inline int rdma_link_local_addr(struct in6_addr *address)
{
	return ntohl(address->s6_addr32[0]) == 0xfe800000 &&
	       !address->s6_addr32[1];
}

static __always_inline int rdma_is_multicast_addr(struct in6_addr *address)
{
	return ipv6_addr_v4mapped(address) ?
		       ipv4_is_multicast(address->s6_addr32[3]) :
		       ipv6_addr_is_multicast(address);
}

static __always_inline void rdma_get_ll_mac(struct in6_addr *address, u8 *mac)
{
	const u8 *id = &address->s6_addr[8];

	memcpy(mac, ((u8[]){ id[0] ^ 2, id[1], id[2], id[5], id[6], id[7] }),
	       ETH_ALEN);
}

static __always_inline void rdma_get_mcast_mac(struct in6_addr *address,
					       u8 *mac)
{
	memset(mac, 0x33, 2);
	memcpy(mac + 2, &address->s6_addr32[3], 4);
}
