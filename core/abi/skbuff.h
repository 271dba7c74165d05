/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

struct net_device;
struct sock;

/*
 * A packet. Its buffer starts at @head, and @tail and @end are offsets from
 * there. The packet's own bytes are the @len from @data to @tail.
 */
struct sk_buff {
	struct sk_buff *next;
	struct sk_buff *prev;
	struct net_device *dev;
	struct sock *sk;
	/* Belongs to whichever layer holds the packet. */
	char cb[48] __attribute__((__aligned__(8)));
	unsigned int len;
	unsigned int tail;
	unsigned int end;
	unsigned char *head;
	unsigned char *data;
	/* What it counts for against a socket's buffer. */
	unsigned int truesize;
	atomic_t users;
};
