/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/build_bug.h>
#include <linux/types.h>

/* A comparison is safe if neither side can be negative, or both are signed. */
#define __promotes_to_signed(value) \
	(is_signed_type(typeof(value)) || sizeof(value) < sizeof(int))
#define __never_negative(value) \
	(!is_signed_type(typeof(value)) || statically_true((long)(value) >= 0))
#define __comparable(a, b)                                       \
	((__promotes_to_signed(a) && __promotes_to_signed(b)) || \
	 (__never_negative(a) && __never_negative(b)))

#define __pick_once(left_type, left, op, right_type, right, a, b)            \
	({                                                                   \
		left_type a = (left);                                        \
		right_type b = (right);                                      \
		BUILD_BUG_ON_MSG(!__comparable(a, b),                        \
				 "signedness error: " #left " and " #right); \
		a op b ? a : b;                                              \
	})
#define __pick(type, left, op, right)                                \
	__pick_once(type, left, op, type, right, __UNIQUE_ID(left_), \
		    __UNIQUE_ID(right_))

#define min(left, right) __pick(__auto_type, left, <, right)
#define max(left, right) __pick(__auto_type, left, >, right)
#define min_t(type, left, right) __pick(type, (type)(left), <, (type)(right))
#define max_t(type, left, right) __pick(type, (type)(left), >, (type)(right))
#define umin(left, right) min((left) + 0U + 0ULL, (right) + 0U + 0ULL)
#define umax(left, right) max((left) + 0U + 0ULL, (right) + 0U + 0ULL)
#define min3(a, b, c) min(min(a, b), c)
#define max3(a, b, c) max(max(a, b), c)
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))
#define MIN_T(type, left, right) MIN((type)(left), (type)(right))
#define MAX_T(type, left, right) MAX((type)(left), (type)(right))
#define clamp(value, low, high) min(max(value, low), high)
#define clamp_t(type, value, low, high) \
	min_t(type, max_t(type, value, low), high)
#define clamp_val(value, low, high) clamp_t(typeof(value), value, low, high)
#define in_range(value, start, length) \
	((u64)(value) - (u64)(start) < (u64)(length))

#define min_not_zero(left, right)                                        \
	({                                                               \
		__auto_type __one = (left);                              \
		__auto_type __other = (right);                           \
		__one &&__other ? MIN(__one, __other) : __one | __other; \
	})

#define swap(left, right)                        \
	do {                                     \
		typeof(left) __swapped = (left); \
		(left) = (right);                \
		(right) = __swapped;             \
	} while (0)
