/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define BIT(bit) (1UL << (bit))
#define BIT_ULL(bit) (1ULL << (bit))
#define GENMASK(high, low) (~0UL >> (63 - (high)) & ~0UL << (low))
#define GENMASK_ULL(high, low) (~0ULL >> (63 - (high)) & ~0ULL << (low))
#define FIELD_GET(mask, word) \
	((typeof(mask))(((word) & (mask)) >> __builtin_ctzll(mask)))
#define FIELD_PREP(mask, value) \
	((typeof(mask))(value) << __builtin_ctzll(mask) & (mask))

static inline unsigned long align_down(unsigned long value, unsigned long power)
{
	return value & -power;
}

static inline unsigned long align(unsigned long value, unsigned long power)
{
	return align_down(value + power - 1, power);
}

static inline unsigned long DIV_ROUND_UP(unsigned long value,
					 unsigned long divisor)
{
	return (value + divisor - 1) / divisor;
}

static inline uint64_t roundup_pow_of_two(uint64_t value)
{
	return value > 1 ? 2ULL << (63 - __builtin_clzll(value - 1)) : 1;
}
