/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/inetdevice.h>
#include <linux/string.h>
#include <net/route.h>

#define IP_DF 0x4000
#define IP_MF 0x2000
#define IP_OFFSET 0x1fff

struct ip_options {
	__be32 faddr;
	__be32 nexthop;
	unsigned char optlen;
};

/* What the IP layer keeps in a packet's control block. */
struct inet_skb_parm {
	int iif;
	struct ip_options opt;
	u8 __reserved[4];
	u16 flags;
	u16 frag_max_size;
};

#define IPCB(skb) ((struct inet_skb_parm *)(skb)->cb)
#define IPSKB_FORWARDED BIT(0)
#define IPSKB_XFRM_TUNNEL_SIZE BIT(1)
#define IPSKB_XFRM_TRANSFORMED BIT(2)
#define IPSKB_FRAG_COMPLETE BIT(3)
#define IPSKB_REROUTED BIT(4)

static __always_inline void
__ip_select_ident(struct net *net, struct iphdr *header, int segments)
{
	header->id = htons(ip_idents_reserve(segments));
}

static __always_inline void ip_eth_mc_map(__be32 group, char *mac)
{
	u64 value = 0x01005e000000ULL | (ntohl(group) & 0x7fffff);

	for (int i = 0; i < ETH_ALEN; i++)
		mac[i] = value >> 8 * (ETH_ALEN - 1 - i);
}
