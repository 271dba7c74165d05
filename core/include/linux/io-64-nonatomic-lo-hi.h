/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/io.h>

static __always_inline u64 lo_hi_readq(const volatile void *address)
{
	u64 low = readl(address);

	return low | (u64)readl(address + 4) << 32;
}

static __always_inline void lo_hi_writeq(u64 value, volatile void *address)
{
	writel(value, address);
	writel(value >> 32, address + 4);
}
