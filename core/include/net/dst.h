/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/netdevice.h>
#include <linux/skbuff.h>
#include "../../abi/route.h"

#define flowi4_oif __fl_common.flowic_oif
#define flowi4_iif __fl_common.flowic_iif
#define flowi4_mark __fl_common.flowic_mark
#define flowi4_tos __fl_common.flowic_tos
#define flowi4_proto __fl_common.flowic_proto
#define flowi6_oif __fl_common.flowic_oif
#define flowi6_iif __fl_common.flowic_iif
#define flowi6_mark __fl_common.flowic_mark
#define flowi6_proto __fl_common.flowic_proto

#define dst_mtu(dst) READ_ONCE((dst)->dev->mtu)

static __always_inline struct dst_entry *dst_clone(struct dst_entry *dst)
{
	dst_hold(dst);
	return dst;
}
