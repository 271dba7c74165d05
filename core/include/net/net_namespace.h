/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/idr.h>
#include <linux/list.h>
#include <linux/notifier.h>
#include <linux/workqueue.h>
#include "../../abi/netdev.h"

/* The machine's only namespace, which never goes away. */
extern struct net init_net;

#define net_eq(left, right) ((const struct net *)(left) == (right))
#define read_pnet(holder) ((holder)->net)
#define write_pnet(holder, value) ((void)((holder)->net = (value)))

static __always_inline struct net *get_net(struct net *net)
{
	return net;
}

static __always_inline void put_net(struct net *net)
{
}
