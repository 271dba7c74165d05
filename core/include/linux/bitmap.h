/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/align.h>
#include <linux/bitops.h>
#include <linux/string.h>

#define bitmap_size(bits) (BITS_TO_LONGS(bits) * sizeof(long))
#define bitmap_alloc(bits, flags) \
	((unsigned long *)kmalloc(bitmap_size(bits), flags))
#define bitmap_zalloc(bits, flags) \
	((unsigned long *)kzalloc(bitmap_size(bits), flags))
#define bitmap_free(map) kfree(map)
#define bitmap_zero(map, bits) ((void)memset(map, 0, bitmap_size(bits)))
#define bitmap_fill(map, bits) ((void)memset(map, 0xff, bitmap_size(bits)))
#define bitmap_copy(to, from, bits) ((void)memcpy(to, from, bitmap_size(bits)))

static __always_inline bool bitmap_empty(const unsigned long *map,
					 unsigned int bits)
{
	return find_first_bit(map, bits) == bits;
}

static __always_inline bool bitmap_full(const unsigned long *map,
					unsigned int bits)
{
	return find_first_zero_bit(map, bits) == bits;
}

static __always_inline unsigned int bitmap_weight(const unsigned long *map,
						  unsigned int bits)
{
	unsigned int bit, count = 0;
	for_each_set_bit(bit, map, bits)
		count++;
	return count;
}

static __always_inline void bitmap_set(unsigned long *map, unsigned int start,
				       unsigned int count)
{
	while (count--)
		__set_bit(start++, map);
}

static __always_inline void bitmap_clear(unsigned long *map, unsigned int start,
					 unsigned int count)
{
	while (count--)
		__clear_bit(start++, map);
}

static __always_inline void bitmap_or(unsigned long *to,
				      const unsigned long *left,
				      const unsigned long *right,
				      unsigned int bits)
{
	for (size_t word = 0; word < BITS_TO_LONGS(bits); word++)
		to[word] = left[word] | right[word];
}

static __always_inline bool bitmap_and(unsigned long *to,
				       const unsigned long *left,
				       const unsigned long *right,
				       unsigned int bits)
{
	for (size_t word = 0; word < BITS_TO_LONGS(bits); word++)
		to[word] = left[word] & right[word];
	return !bitmap_empty(to, bits);
}

/* Beyond @size - @count if there is no room. */
static __always_inline unsigned long
bitmap_find_next_zero_area(unsigned long *map, unsigned long size,
			   unsigned long start, unsigned int count,
			   unsigned long align_mask)
{
	for (;; start++) {
		start = __ALIGN_MASK(find_next_zero_bit(map, size, start),
				     align_mask);
		if (start + count > size)
			return start + count;
		if (find_next_bit(map, start + count, start) == start + count)
			return start;
	}
}
