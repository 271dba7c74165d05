/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bug.h>
#include <linux/mm.h>
#include <linux/string.h>
#include "../../abi/scatterlist.h"

#define SG_MAX_SINGLE_ALLOC 128
#define SG_CHUNK_SIZE 128

#define sg_dma_address(sg) ((sg)->dma_address)
#define sg_dma_len(sg) ((sg)->dma_length)
#define sg_is_chain(sg) (!!((sg)->page_link & SG_CHAIN))
#define sg_is_last(sg) (!!((sg)->page_link & SG_END))
#define sg_chain_ptr(sg)                          \
	((struct scatterlist *)((sg)->page_link & \
				~(unsigned long)SG_PAGE_LINK_MASK))

#define for_each_sg(list, sg, count, i) \
	for (i = 0, sg = (list); i < (count); i++, sg = sg_next(sg))
#define for_each_sgtable_sg(table, sg, i) \
	for_each_sg((table)->sgl, sg, (table)->orig_nents, i)
#define for_each_sgtable_dma_sg(table, sg, i) \
	for_each_sg((table)->sgl, sg, (table)->nents, i)

#define for_each_sg_page(list, iterator, count, first)           \
	for (__sg_page_iter_start(iterator, list, count, first); \
	     __sg_page_iter_next(iterator);)
#define for_each_sg_dma_page(list, iterator, count, first)                \
	for (__sg_page_iter_start(&(iterator)->base, list, count, first); \
	     __sg_page_iter_dma_next(iterator);)
#define for_each_sgtable_page(table, iterator, first) \
	for_each_sg_page((table)->sgl, iterator, (table)->orig_nents, first)
#define for_each_sgtable_dma_page(table, iterator, first) \
	for_each_sg_dma_page((table)->sgl, iterator, (table)->nents, first)

#define sg_copy_from_buffer(list, count, buffer, length) \
	sg_pcopy_from_buffer(list, count, buffer, length, 0)
#define sg_copy_to_buffer(list, count, buffer, length) \
	sg_pcopy_to_buffer(list, count, buffer, length, 0)
#define sg_pcopy_from_buffer(list, count, buffer, length, skip) \
	sg_copy_buffer(list, count, (void *)(buffer), length, skip, false)
#define sg_pcopy_to_buffer(list, count, buffer, length, skip) \
	sg_copy_buffer(list, count, buffer, length, skip, true)

static __always_inline void sg_assign_page(struct scatterlist *sg,
					   struct page *page)
{
	sg_set_page(sg, page, sg->length, sg->offset);
}

static __always_inline void sg_mark_end(struct scatterlist *sg)
{
	sg->page_link = (sg->page_link & ~(unsigned long)SG_CHAIN) | SG_END;
}

static __always_inline void sg_unmark_end(struct scatterlist *sg)
{
	sg->page_link &= ~(unsigned long)SG_END;
}

static __always_inline void sg_init_marker(struct scatterlist *list,
					   unsigned int count)
{
	sg_mark_end(list + count - 1);
}

/* The last entry of @list becomes a link to @rest. */
static __always_inline void
sg_chain(struct scatterlist *list, unsigned int count, struct scatterlist *rest)
{
	list[count - 1] =
		(struct scatterlist){ .page_link =
					      (unsigned long)rest | SG_CHAIN };
}

static __always_inline dma_addr_t sg_phys(struct scatterlist *sg)
{
	return (unsigned long)sg_virt(sg);
}

static __always_inline struct page *
sg_page_iter_page(struct sg_page_iter *iterator)
{
	return sg_page(iterator->sg) + iterator->sg_pgoffset;
}

static __always_inline dma_addr_t
sg_page_iter_dma_address(struct sg_dma_page_iter *iterator)
{
	return iterator->base.sg->dma_address +
	       PAGE_SIZE * iterator->base.sg_pgoffset;
}
