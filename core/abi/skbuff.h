/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

struct dst_entry;
struct net_device;
struct sock;

/* What a packet shares with its clones. It lies just before their buffer. */
struct skb_shared_info {
	atomic_t dataref;
	unsigned char nr_frags;
	unsigned short gso_size;
	unsigned short gso_segs;
	void *destructor_arg;
} __attribute__((__aligned__(16)));

/*
 * A packet. Its buffer starts at @head, and @tail, @end and the headers are
 * offsets from there. The packet's own bytes are the @len from @data to @tail:
 * it is always linear.
 */
struct sk_buff {
	struct sk_buff *next;
	struct sk_buff *prev;
	struct net_device *dev;
	struct sock *sk;
	s64 tstamp;
	/* Belongs to whichever layer holds the packet. */
	char cb[48] __attribute__((__aligned__(8)));
	/* Holds a reference. */
	struct dst_entry *_skb_refdst;
	void (*destructor)(struct sk_buff *skb);
	unsigned int len;
	unsigned int data_len;
	u32 priority;
	u32 mark;
	u32 hash;
	int skb_iif;
	u8 pkt_type;
	u8 ip_summed;
	u8 ignore_df;
	__be16 protocol;
	u16 transport_header;
	u16 network_header;
	u16 mac_header;
	unsigned int tail;
	unsigned int end;
	unsigned char *head;
	unsigned char *data;
	/* What it counts for against a socket's buffer. */
	unsigned int truesize;
	atomic_t users;
};
