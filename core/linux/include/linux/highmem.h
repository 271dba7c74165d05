/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/highmem.h>

/* Only memcpy() can follow the address of a real process's page, so code that maps one gets a copy. */
void *verbsim_kmap(const struct page *page);
void verbsim_kunmap(const void *address);

#undef kunmap_local
#undef kunmap_atomic
#define kmap(page) verbsim_kmap(page)
#define kunmap(page) verbsim_kunmap(page_address(page))
#define kmap_local_page(page) verbsim_kmap(page)
#define kunmap_local(address) verbsim_kunmap(address)
#define kmap_atomic(page)           \
	({                          \
		preempt_disable();  \
		verbsim_kmap(page); \
	})
#define kunmap_atomic(address)           \
	({                               \
		verbsim_kunmap(address); \
		preempt_enable();        \
	})
