/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "page.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The low bits of page_link. */
enum { SG_CHAIN = 1, SG_END = 2, SG_PAGE_LINK_MASK = SG_CHAIN | SG_END };

struct scatterlist {
	unsigned long page_link;
	unsigned int offset;
	unsigned int length;
	u64 dma_address;
	unsigned int dma_length;
};

struct sg_table {
	struct scatterlist *sgl;
	/* Entries after DMA mapping, and before. */
	unsigned int nents;
	unsigned int orig_nents;
};

struct sg_append_table {
	struct sg_table sgt;
	struct scatterlist *prv;
	unsigned int total_nents;
};

struct sg_page_iter {
	struct scatterlist *sg;
	unsigned int sg_pgoffset;
	unsigned int __nents;
	int __pg_advance;
};

struct sg_dma_page_iter {
	struct sg_page_iter base;
};

void sg_init_table(struct scatterlist *list, unsigned int count);
void sg_init_one(struct scatterlist *entry, const void *buffer,
		 unsigned int length);
void sg_set_page(struct scatterlist *entry, struct page *page,
		 unsigned int length, unsigned int offset);
void sg_set_buf(struct scatterlist *entry, const void *buffer,
		unsigned int length);
struct page *sg_page(struct scatterlist *entry);
void *sg_virt(struct scatterlist *entry);
struct scatterlist *sg_next(struct scatterlist *entry);
struct scatterlist *sg_last(struct scatterlist *list, unsigned int count);
int sg_nents(struct scatterlist *list);
int sg_nents_for_len(struct scatterlist *list, u64 length);

int sg_alloc_table(struct sg_table *table, unsigned int count, gfp_t flags);
int sg_alloc_table_from_pages(struct sg_table *table, struct page **pages,
			      unsigned int count, unsigned int offset,
			      unsigned long size, gfp_t flags);
void sg_free_table(struct sg_table *table);

size_t sg_copy_buffer(struct scatterlist *list, unsigned int count,
		      void *buffer, size_t length, long skip, bool to_buffer);

void __sg_page_iter_start(struct sg_page_iter *iterator,
			  struct scatterlist *list, unsigned int count,
			  unsigned long first_page);
bool __sg_page_iter_next(struct sg_page_iter *iterator);
bool __sg_page_iter_dma_next(struct sg_dma_page_iter *iterator);

#ifdef __cplusplus
}
#endif
