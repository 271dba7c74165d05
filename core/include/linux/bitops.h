/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/barrier.h>
#include <linux/bits.h>
#include <linux/math.h>

#define BITS_TO_LONGS(bits) DIV_ROUND_UP(bits, BITS_PER_TYPE(long))
#define BITS_TO_U64(bits) DIV_ROUND_UP(bits, BITS_PER_TYPE(u64))
#define BITS_TO_U32(bits) DIV_ROUND_UP(bits, BITS_PER_TYPE(u32))
#define BITS_TO_BYTES(bits) DIV_ROUND_UP(bits, BITS_PER_TYPE(char))

/* Each makes @name(), test_and_@name() and their non-atomic twins. */
#define __BIT_OPERATIONS(name, fetch, op, mask)                             \
	static __always_inline void name(unsigned long bit,                 \
					 volatile unsigned long *map)       \
	{                                                                   \
		fetch(map + BIT_WORD(bit), mask(bit), __ATOMIC_RELAXED);    \
	}                                                                   \
	static __always_inline bool test_and_##name(                        \
		unsigned long bit, volatile unsigned long *map)             \
	{                                                                   \
		return fetch(map + BIT_WORD(bit), mask(bit),                \
			     __ATOMIC_SEQ_CST) &                            \
		       BIT_MASK(bit);                                       \
	}                                                                   \
	static __always_inline bool __test_and_##name(                      \
		unsigned long bit, volatile unsigned long *map)             \
	{                                                                   \
		unsigned long *word = (unsigned long *)map + BIT_WORD(bit); \
		unsigned long old = *word;                                  \
		*word = old op mask(bit);                                   \
		return old & BIT_MASK(bit);                                 \
	}                                                                   \
	static __always_inline void __##name(unsigned long bit,             \
					     volatile unsigned long *map)   \
	{                                                                   \
		__test_and_##name(bit, map);                                \
	}

/* clang-format off */
__BIT_OPERATIONS(set_bit, __atomic_fetch_or, |, BIT_MASK)
__BIT_OPERATIONS(clear_bit, __atomic_fetch_and, &, ~BIT_MASK)
__BIT_OPERATIONS(change_bit, __atomic_fetch_xor, ^, BIT_MASK)
/* clang-format on */

static __always_inline bool test_bit(unsigned long bit,
				     const volatile unsigned long *map)
{
	return __atomic_load_n(map + BIT_WORD(bit), __ATOMIC_RELAXED) &
	       BIT_MASK(bit);
}

static __always_inline bool test_bit_acquire(unsigned long bit,
					     const volatile unsigned long *map)
{
	return __atomic_load_n(map + BIT_WORD(bit), __ATOMIC_ACQUIRE) &
	       BIT_MASK(bit);
}

#define test_and_set_bit_lock(bit, map) test_and_set_bit(bit, map)
#define clear_bit_unlock(bit, map) ((void)test_and_clear_bit(bit, map))
#define assign_bit(bit, map, value) \
	((value) ? set_bit(bit, map) : clear_bit(bit, map))
#define __assign_bit(bit, map, value) \
	((value) ? __set_bit(bit, map) : __clear_bit(bit, map))

#define ffs(value) __builtin_ffs(value)
#define __ffs(value) ((unsigned long)__builtin_ctzl(value))
#define __ffs64(value) __ffs(value)
#define __fls(value) (63UL - __builtin_clzl(value))
#define ffz(value) __ffs(~(unsigned long)(value))
#define fls(value) fls64((u32)(value))
#define fls_long(value) fls64(value)

static __always_inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static __always_inline int get_count_order(unsigned int count)
{
	return count ? fls(count - 1) : -1;
}

/* The built-in would import a function of libgcc's. */
static __always_inline unsigned long hweight64(u64 value)
{
	unsigned long count = 0;
	for (; value; value &= value - 1)
		count++;
	return count;
}
#define hweight_long(value) hweight64(value)
#define hweight32(value) ((unsigned int)hweight64((u32)(value)))
#define hweight16(value) hweight32((u16)(value))
#define hweight8(value) hweight32((u8)(value))

static __always_inline u32 rol32(u32 value, unsigned int by)
{
	return value << (by & 31) | value >> (-by & 31);
}

static __always_inline u64 rol64(u64 value, unsigned int by)
{
	return value << (by & 63) | value >> (-by & 63);
}
#define ror32(value, by) rol32(value, -(by))
#define ror64(value, by) rol64(value, -(by))

static __always_inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}
#define sign_extend32(value, sign_bit) ((s32)sign_extend64(value, sign_bit))

/* The first bit from @bit on that differs from those of @skipped, or @size. */
static __always_inline unsigned long __find_bit(const unsigned long *map,
						unsigned long size,
						unsigned long bit,
						unsigned long skipped)
{
	for (; bit < size; bit = (bit | 63) + 1) {
		unsigned long rest = (map[BIT_WORD(bit)] ^ skipped) >> bit % 64;

		if (rest)
			return bit + __ffs(rest) < size ? bit + __ffs(rest) :
							  size;
	}
	return size;
}
#define find_next_bit(map, size, from) __find_bit(map, size, from, 0)
#define find_next_zero_bit(map, size, from) __find_bit(map, size, from, ~0UL)
#define find_first_bit(map, size) find_next_bit(map, size, 0)
#define find_first_zero_bit(map, size) find_next_zero_bit(map, size, 0)

static __always_inline unsigned long find_last_bit(const unsigned long *map,
						   unsigned long size)
{
	for (unsigned long bit = size; bit--;)
		if (map[BIT_WORD(bit)] & BIT_MASK(bit))
			return bit;
	return size;
}

#define for_each_set_bit(bit, map, size)                                  \
	for ((bit) = 0; ((bit) = find_next_bit(map, size, bit)) < (size); \
	     (bit)++)
#define for_each_set_bit_from(bit, map, size) \
	for (; ((bit) = find_next_bit(map, size, bit)) < (size); (bit)++)
#define for_each_clear_bit(bit, map, size)                                     \
	for ((bit) = 0; ((bit) = find_next_zero_bit(map, size, bit)) < (size); \
	     (bit)++)
