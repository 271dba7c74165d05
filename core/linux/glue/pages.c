// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Pages are blocks of the simulated kernel's heap, so the memory checker sees
 * them. A physical address equals the virtual one, and each page of the heap has
 * a `struct page`, which is all zeroes unless the page allocator gave it out.
 */
#include <linux/gfp.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/skbuff.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "glue.h"

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
#include "mm/internal.h"
#endif

static_assert(sizeof(struct page) == 64);

SIMULATED(void *, kmalloc, size_t, gfp_t);
void *verbsim_page_descriptors(void **heap_start, size_t *heap_capacity);

unsigned long page_offset_base, phys_base, vmalloc_base, vmemmap_base;
typeof(_totalram_pages) _totalram_pages = ATOMIC_LONG_INIT(SZ_1G / PAGE_SIZE);
typeof(vm_zone_stat) vm_zone_stat;
typeof(__default_kernel_pte_mask) __default_kernel_pte_mask = ~0UL;
typeof(__supported_pte_mask) __supported_pte_mask = ~0UL;
DEFINE_STATIC_KEY_FALSE(init_on_alloc);
DEFINE_STATIC_KEY_FALSE(init_on_free);
CONSTANT(nr_free_buffer_pages, 0x40000);
CONSTANT(gfp_pfmemalloc_allowed, 0);

static void *heap;
static size_t heap_size;

void start_pages(void)
{
	struct page *first = verbsim_page_descriptors(&heap, &heap_size);

	vmemmap_base = (unsigned long)(first - PFN_DOWN((unsigned long)heap));
}

bool __virt_addr_valid(unsigned long address)
{
	return address - (unsigned long)heap < heap_size &&
	       !is_vmalloc_addr((void *)address);
}

static void make_compound(struct page *head, unsigned int order)
{
	__SetPageHead(head);
#if LINUX_VERSION_CODE >= KERNEL_VERSION(7, 1, 0)
	for (int tail = 1; tail < 1 << order; tail++)
		prep_compound_tail(head + tail, head, order);
#else
	for (int tail = 1; tail < 1 << order; tail++)
		set_compound_head(head + tail, head);
#endif
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
	prep_compound_head(head, order);
#else
	set_compound_order(head, order);
#endif
}

static __used struct page *allocate_pages(gfp_t flags, unsigned int order)
{
	void *memory = sim_kmalloc(PAGE_SIZE << order, scoped_gfp(flags));
	struct page *page;

	if (!memory)
		return NULL;
	page = virt_to_page(memory);
	__builtin_memset(page, 0, sizeof(*page) << order);
	__set_bit(PG_allocated, flags_of(page));
	init_page_count(page);
	atomic_set(&page->_mapcount, -1);
	if (order && flags & __GFP_COMP)
		make_compound(page, order);
	return page;
}
ALIAS(__alloc_pages, allocate_pages);
ALIAS(__alloc_pages_noprof, allocate_pages);
ALIAS(alloc_pages_node_noprof, allocate_pages_on_node);

static __used struct page *allocate_pages_on_node(int node, gfp_t flags,
						  unsigned int order)
{
	return allocate_pages(flags, order);
}

static __used struct page *allocate_folio(gfp_t flags, unsigned int order)
{
	return allocate_pages(flags | __GFP_COMP, order);
}
ALIAS(__folio_alloc, allocate_folio);
ALIAS(__folio_alloc_noprof, allocate_folio);

static __used void *allocate_addressed(gfp_t flags, unsigned int order)
{
	struct page *page = allocate_pages(flags, order);

	return page ? page_address(page) : NULL;
}
ALIAS(__get_free_pages, allocate_addressed);
ALIAS(get_free_pages_noprof, allocate_addressed);

static __used void *allocate_zeroed(gfp_t flags)
{
	return allocate_addressed(flags | __GFP_ZERO, 0);
}
ALIAS(get_zeroed_page, allocate_zeroed);
ALIAS(get_zeroed_page_noprof, allocate_zeroed);

static __used void *allocate_exact(size_t size, gfp_t flags)
{
	return allocate_addressed(flags, get_order(size));
}
ALIAS(alloc_pages_exact, allocate_exact);
ALIAS(alloc_pages_exact_noprof, allocate_exact);

/* The last reference has gone. A page of kmalloc or vmalloc memory stays with its owner. */
void __folio_put(struct folio *folio)
{
	struct page *page = &folio->page;

	if (test_bit(PG_user_page, flags_of(page)))
		return release_user_page(page);
	if (!test_bit(PG_allocated, flags_of(page)))
		return;
	__builtin_memset(page, 0, sizeof(*page) * compound_nr(page));
	kfree(page_address(page));
}

void __free_pages(struct page *page, unsigned int order)
{
	if (!page_ref_count(page))
		kfree(page_address(page));
	else if (put_page_testzero(page))
		__folio_put(page_folio(page));
}

void free_pages(unsigned long address, unsigned int order)
{
	if (address)
		__free_pages(virt_to_page((void *)address), order);
}

void free_pages_exact(void *address, size_t size)
{
	free_pages((unsigned long)address, get_order(size));
}

/* Each fragment has pages of its own, so that its overrun or reuse shows. */
static __used void *allocate_fragment(void *cache, unsigned int size,
				      gfp_t flags)
{
	return allocate_addressed(flags | __GFP_COMP, get_order(size));
}
ALIAS(page_frag_alloc_align, allocate_fragment);
ALIAS(__page_frag_alloc_align, allocate_fragment);

void page_frag_free(void *address)
{
	put_page(virt_to_head_page(address));
}

struct page *vmalloc_to_page(const void *address)
{
	struct page *page = virt_to_page(address);

	atomic_cmpxchg(&page->_refcount, 0, 1);
	return page;
}

unsigned long vmalloc_to_pfn(const void *address)
{
	return PFN_DOWN((unsigned long)address);
}

void copy_page(void *to, void *from)
{
	memcpy(to, from, PAGE_SIZE);
}
