/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/minmax.h>

/* A Shell sort: in place and, like the kernel's, not stable. */
static inline void sort(void *base, size_t count, size_t size,
			cmp_func_t compare, swap_func_t exchange)
{
	for (size_t gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
		for (size_t next = gap; next < count; next++) {
			for (size_t at = next; at >= gap; at -= gap) {
				char *high = (char *)base + at * size;
				char *low = high - gap * size;

				if (compare(low, high) <= 0)
					break;
				if (exchange)
					exchange(low, high, size);
				for (size_t byte = 0; !exchange && byte < size;
				     byte++)
					swap(low[byte], high[byte]);
			}
		}
	}
}
