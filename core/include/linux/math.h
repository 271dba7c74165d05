/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#define round_up(value, to) ((((value)-1) | (typeof(value))((to)-1)) + 1)
#define round_down(value, to) ((value) & ~(typeof(value))((to)-1))
#define DIV_ROUND_UP(value, by) (((value) + (by)-1) / (by))
#define DIV_ROUND_UP_ULL(value, by) DIV_ROUND_UP((u64)(value), (u32)(by))
#define DIV_ROUND_DOWN_ULL(value, by) ((u64)(value) / (u32)(by))
#define DIV_ROUND_CLOSEST_ULL(value, by) \
	DIV_ROUND_CLOSEST((u64)(value), (u32)(by))

#define __with_operands(left, right, result)           \
	({                                             \
		__auto_type __operands = ({            \
			(struct {                      \
				typeof((left) + 0) a;  \
				typeof((right) + 0) b; \
			}){ left, right };             \
		});                                    \
		result;                                \
	})
#define roundup(value, to)                                         \
	__with_operands(value, to,                                 \
			DIV_ROUND_UP(__operands.a, __operands.b) * \
				__operands.b)
#define rounddown(value, to) \
	__with_operands(value, to, __operands.a - __operands.a % __operands.b)
#define DIV_ROUND_CLOSEST(value, by)                                \
	__with_operands(value, by,                                  \
			((__operands.a < 0) == (__operands.b < 0) ? \
				 __operands.a + __operands.b / 2 :  \
				 __operands.a - __operands.b / 2) / \
				__operands.b)
#define mult_frac(value, numerator, denominator)                            \
	__with_operands(value, denominator,                                 \
			__operands.a / __operands.b * (numerator) +         \
				__operands.a % __operands.b * (numerator) / \
					__operands.b)

#define abs(value)                                                   \
	({                                                           \
		__auto_type __number =                               \
			_Generic((value) + 0, unsigned int           \
				 : (int)(value), unsigned long       \
				 : (long)(value), unsigned long long \
				 : (long long)(value), default       \
				 : (value) + 0);                     \
		__number < 0 ? -__number : __number;                 \
	})

/* Divides @value in place and gives the remainder. */
#define do_div(value, by)                                   \
	({                                                  \
		u32 __divisor = (by);                       \
		u32 __remainder = (u64)(value) % __divisor; \
		(value) = (u64)(value) / __divisor;         \
		__remainder;                                \
	})

#define upper_32_bits(value) ((u32)((value) >> 16 >> 16))
#define lower_32_bits(value) ((u32)(value))
#define upper_16_bits(value) ((u16)((value) >> 16))
#define lower_16_bits(value) ((u16)(value))
#define reciprocal_scale(value, limit) \
	((u32)((u64)(u32)(value) * (u32)(limit) >> 32))
