/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/math.h>

#define div_u64(value, by) ((u64)(value) / (u32)(by))
#define div_s64(value, by) ((s64)(value) / (s32)(by))
#define div64_u64(value, by) ((u64)(value) / (u64)(by))
#define div64_s64(value, by) ((s64)(value) / (s64)(by))
#define div64_ul(value, by) div64_u64(value, by)
#define div64_long(value, by) div64_s64(value, by)
#define DIV64_U64_ROUND_UP(value, by) DIV_ROUND_UP((u64)(value), (u64)(by))
#define mul_u32_u32(left, right) ((u64)(u32)(left) * (u32)(right))
#define mul_u64_u32_shr(left, right, shift) \
	((u64)((u128)(u64)(left) * (u32)(right) >> (shift)))

static __always_inline u64 div_u64_rem(u64 value, u32 by, u32 *remainder)
{
	*remainder = value % by;
	return value / by;
}

static __always_inline s64 div_s64_rem(s64 value, s32 by, s32 *remainder)
{
	*remainder = value % by;
	return value / by;
}

static __always_inline u64 div64_u64_rem(u64 value, u64 by, u64 *remainder)
{
	*remainder = value % by;
	return value / by;
}
