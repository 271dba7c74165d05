/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

static inline void *bsearch(const void *key, const void *base, size_t count,
			    size_t size, cmp_func_t compare)
{
	for (size_t low = 0, high = count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		char *entry = (char *)base + middle * size;
		const int order = compare(key, entry);

		if (!order)
			return entry;
		if (order > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}
