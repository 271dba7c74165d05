/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in6.h>
#include <linux/udp.h>

#define IPV6_MIN_MTU 1280

struct ipv6hdr {
	__u8 priority : 4;
	__u8 version : 4;
	__u8 flow_lbl[3];
	__be16 payload_len;
	__u8 nexthdr;
	__u8 hop_limit;
	struct in6_addr saddr;
	struct in6_addr daddr;
};

#define ipv6_hdr(skb) ((struct ipv6hdr *)skb_network_header(skb))
