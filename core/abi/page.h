/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Pages. Kernel memory is mapped one to one: a physical address equals the virtual one. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A pointer to this names a page, and the next one names the next page. There
 * is no memory behind it.
 */
struct page {
	unsigned long opaque[8];
};

struct page *pfn_to_page(unsigned long pfn);
unsigned long page_to_pfn(const struct page *page);
struct page *verbsim_virt_to_page(const void *address);
struct page *vmalloc_to_page(const void *address);
void *page_address(const struct page *page);
void *kmap_local_page(struct page *page);
void kunmap_local(const void *address);

struct page *alloc_pages(gfp_t flags, unsigned int order);
void __free_pages(struct page *page, unsigned int order);
unsigned long __get_free_pages(gfp_t flags, unsigned int order);
void free_pages(unsigned long address, unsigned int order);
void get_page(struct page *page);
void put_page(struct page *page);

#ifdef __cplusplus
}
#endif
