/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Routes, and the way out of the IP layer. */

#include "netdev.h"
#include "skbuff.h"

#ifdef __cplusplus
extern "C" {
#endif

struct dst_entry {
	struct net_device *dev;
	short error;
};

struct rtable {
	struct dst_entry dst;
};

struct rt6_info {
	struct dst_entry dst;
};

struct flowi_common {
	int flowic_oif;
	int flowic_iif;
	u32 flowic_mark;
	u8 flowic_tos;
	u8 flowic_proto;
};

/* A look-up fills in the interface and the source if they are zero. */
struct flowi4 {
	struct flowi_common __fl_common;
	__be32 saddr;
	__be32 daddr;
	__be16 fl4_sport;
	__be16 fl4_dport;
};

struct flowi6 {
	struct flowi_common __fl_common;
	struct in6_addr daddr;
	struct in6_addr saddr;
	__be32 flowlabel;
	__be16 fl6_sport;
	__be16 fl6_dport;
};

/* Each gives a reference, for dst_release(), or an error pointer. */
struct rtable *ip_route_output_flow(struct net *net, struct flowi4 *flow,
				    const struct sock *sk);
struct dst_entry *ip6_dst_lookup_flow(struct net *net, const struct sock *sk,
				      struct flowi6 *flow,
				      const struct in6_addr *final_destination);

struct ipv6_stub {
	struct dst_entry *(*ipv6_dst_lookup_flow)(
		struct net *net, const struct sock *sk, struct flowi6 *flow,
		const struct in6_addr *final_destination);
};

void dst_hold(struct dst_entry *dst);
/* Accepts NULL. */
void dst_release(struct dst_entry *dst);
/* @dst, or NULL if its interface is down or has gone. */
struct dst_entry *dst_check(struct dst_entry *dst, u32 cookie);

/*
 * Each sends and consumes a packet that has a route and starts with its IP
 * header. The packet is freed later, in a softirq.
 */
int ip_local_out(struct net *net, struct sock *sk, struct sk_buff *skb);
int ip6_local_out(struct net *net, struct sock *sk, struct sk_buff *skb);
/* The first of @count identifications for IPv4 headers. */
u32 ip_idents_reserve(int count);

/* The IP layer drops multicast packets of groups that nobody has joined. */
void ip_mc_inc_group(struct in_device *in_dev, __be32 group);
void ip_mc_dec_group(struct in_device *in_dev, __be32 group);
int ipv6_dev_mc_inc(struct net_device *dev, const struct in6_addr *group);
int ipv6_dev_mc_dec(struct net_device *dev, const struct in6_addr *group);

#ifdef __cplusplus
}
#endif
