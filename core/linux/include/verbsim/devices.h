/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Not in Linux: what a test does to the machine's devices and interfaces. */

#include <linux/netdevice.h>

struct ib_device;

/*
 * Removes a device that --device added, and returns when it has gone. The caller
 * needs no reference, and must hold none. Gives -ENODEV for one that is going
 * already.
 */
int verbsim_unplug(struct ib_device *device);

/* Calls shutdown as a reboot does, for @dev's children and then for @dev. */
void verbsim_shutdown(struct device *dev);

/* `ip address add` and `ip address del`. They take RTNL. */
int verbsim_add_address(struct net_device *dev, __be32 address,
			unsigned int prefix_bits);
int verbsim_remove_address(struct net_device *dev, __be32 address);
