/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <net/addrconf.h>
#include <net/sock.h>

#define dst_rt6_info(entry) container_of(entry, struct rt6_info, dst)

/* A route never changes, so dst_check() needs no more than the route. */
static __always_inline u32 rt6_get_cookie(const struct rt6_info *route)
{
	return 0;
}
