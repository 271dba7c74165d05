/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include <linux/limits.h>

#define type_max(type)                                      \
	((typeof(type))(U64_MAX >> (64 - 8 * sizeof(type) + \
				    is_signed_type(typeof(type)))))
#define type_min(type) ((typeof(type))~type_max(type))

#define check_add_overflow(left, right, result) \
	__builtin_add_overflow(left, right, result)
#define check_sub_overflow(left, right, result) \
	__builtin_sub_overflow(left, right, result)
#define check_mul_overflow(left, right, result) \
	__builtin_mul_overflow(left, right, result)
#define check_shl_overflow(value, shift, result)                               \
	({                                                                     \
		__auto_type __value = (value);                                 \
		u64 __shift = (shift);                                         \
		bool __too_far = __shift >= 8 * sizeof(*(result));             \
		check_mul_overflow(__value, 1ULL << (__too_far ? 0 : __shift), \
				   result) ||                                  \
			__too_far || __value < 0;                              \
	})
#define overflows_type(value, type) \
	__builtin_add_overflow(value, 0, &(typeof(type)){ 0 })

/* Sizes saturate at SIZE_MAX, which no allocator grants. */
static __always_inline size_t size_add(size_t left, size_t right)
{
	return right > SIZE_MAX - left ? SIZE_MAX : left + right;
}

static __always_inline size_t size_mul(size_t left, size_t right)
{
	return right && left > SIZE_MAX / right ? SIZE_MAX : left * right;
}

static __always_inline size_t size_sub(size_t left, size_t right)
{
	return left == SIZE_MAX || right > left ? SIZE_MAX : left - right;
}

#define array_size(count, size) size_mul(count, size)
#define array3_size(a, b, c) size_mul(size_mul(a, b), c)
#define flex_array_size(pointer, member, count)                     \
	__builtin_choose_expr(__is_constexpr(count),                \
			      (count) * sizeof(*(pointer)->member), \
			      size_mul(count, sizeof(*(pointer)->member)))
#define struct_size(pointer, member, count)                                   \
	__builtin_choose_expr(                                                \
		__is_constexpr(count),                                        \
		sizeof(*(pointer)) + flex_array_size(pointer, member, count), \
		size_add(sizeof(*(pointer)),                                  \
			 flex_array_size(pointer, member, count)))
#define struct_size_t(type, member, count) \
	struct_size((type *)NULL, member, count)
