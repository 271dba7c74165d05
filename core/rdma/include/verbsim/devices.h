/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Not in Linux: what a test does to the machine's devices and interfaces. */

#include <linux/netdevice.h>

#include "../../../abi/rdma/plug.h"

/* `ip address add` and `ip address del`. They take RTNL. */
int verbsim_add_address(struct net_device *dev, __be32 address,
			unsigned int prefix_bits);
int verbsim_remove_address(struct net_device *dev, __be32 address);
