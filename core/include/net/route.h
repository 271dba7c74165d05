/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/ip.h>
#include <net/sock.h>

#define ip_route_output_key(net, flow) ip_route_output_flow(net, flow, NULL)
#define dst_rtable(entry) container_of(entry, struct rtable, dst)
#define ip_rt_put(route) dst_release((struct dst_entry *)(route))
