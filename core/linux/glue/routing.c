// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * All ports are in one namespace, where Linux would carry what one sends to another
 * over the loopback device. Each is to act as a host of its own, so a packet that
 * has a port's address as its source leaves by that port. Kbuild.mk sends the
 * look-ups of net/ipv4/route.c here.
 */
#include <linux/inetdevice.h>
#include <net/ip_fib.h>

#include "cards.h"

int verbsim_route_lookup(struct fib_table *table, const struct flowi4 *flow,
			 struct fib_result *result, int flags)
{
	int error = fib_table_lookup(table, flow, result, flags);
	const struct net_device *found, *source;
	struct flowi4 bound;

	if (error || flow->flowi4_iif != LOOPBACK_IFINDEX || flow->flowi4_oif ||
	    !flow->saddr || flow->saddr == flow->daddr)
		return error;
	found = FIB_RES_DEV(*result);
	source = __ip_dev_find(dev_net(found), flow->saddr, false);
	if (!source || source == found || port_number(source) < 0 ||
	    port_number(found) < 0)
		return 0;
	bound = *flow;
	bound.flowi4_oif = source->ifindex;
	return fib_table_lookup(table, &bound, result, flags);
}
