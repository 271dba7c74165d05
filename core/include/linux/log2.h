/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bitops.h>

/* A constant argument gives a constant, so these are macros with two arms. */
#define __constant_or(value, constant, otherwise) \
	__builtin_choose_expr(__is_constexpr(value), constant, otherwise)
#define const_ilog2(value) (63 - __builtin_clzll((value) | 1))
#define ilog2(value)                                                           \
	__constant_or(                                                         \
		value, const_ilog2(value),                                     \
		fls64(sizeof((value) + 0) > 4 ? (u64)(value) : (u32)(value)) - \
			1)
#define order_base_2(value)                                                \
	__constant_or(value, (value) > 1 ? const_ilog2((value)-1) + 1 : 0, \
		      __order_base_2(value))
#define roundup_pow_of_two(value)                        \
	__constant_or(value, 1UL << order_base_2(value), \
		      1UL << (fls64((unsigned long)(value)-1) & 63))
#define rounddown_pow_of_two(value) (1UL << (ilog2(value) & 63))

static __always_inline int __order_base_2(unsigned long value)
{
	return value ? fls64(value - 1) : 0;
}

static __always_inline bool is_power_of_2(unsigned long value)
{
	return value && !(value & (value - 1));
}
