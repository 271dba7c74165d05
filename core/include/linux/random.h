/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The numbers follow from the schedule's seed, so a replay sees the same. */

#include <linux/kernel.h>

void get_random_bytes(void *buffer, size_t bytes);
u64 get_random_u64(void);

#define get_random_long() ((unsigned long)get_random_u64())
#define get_random_u32() ((u32)get_random_u64())
#define get_random_u16() ((u16)get_random_u64())
#define get_random_u8() ((u8)get_random_u64())
#define get_random_u32_below(limit) reciprocal_scale(get_random_u32(), limit)

static __always_inline u32 get_random_u32_inclusive(u32 low, u32 high)
{
	return low + get_random_u64() % ((u64)high - low + 1);
}
