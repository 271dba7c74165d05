/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/io.h>

static __always_inline u64 hi_lo_readq(const volatile void *address)
{
	u64 high = readl(address + 4);

	return high << 32 | readl(address);
}

static __always_inline void hi_lo_writeq(u64 value, volatile void *address)
{
	writel(value >> 32, address + 4);
	writel(value, address);
}
