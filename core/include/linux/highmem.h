/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/mm.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#define kmap(page)                     \
	({                             \
		might_sleep();         \
		kmap_local_page(page); \
	})
#define kunmap(page)                              \
	({                                        \
		might_sleep();                    \
		kunmap_local(page_address(page)); \
	})
#define kmap_atomic(page)              \
	({                             \
		preempt_disable();     \
		kmap_local_page(page); \
	})
#define kunmap_atomic(address)         \
	({                             \
		kunmap_local(address); \
		preempt_enable();      \
	})

static __always_inline void memcpy_from_page(char *to, struct page *page,
					     size_t offset, size_t length)
{
	char *mapped = kmap_local_page(page);

	memcpy(to, mapped + offset, length);
	kunmap_local(mapped);
}

static __always_inline void memcpy_to_page(struct page *page, size_t offset,
					   const char *from, size_t length)
{
	char *mapped = kmap_local_page(page);

	memcpy(mapped + offset, from, length);
	kunmap_local(mapped);
}
