/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* User memory that is pinned and mapped for a device. */

#include "dma.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The table covers whole pages: the memory starts ib_umem_offset() into it. */
struct ib_umem {
	struct ib_device *ibdev;
	u64 iova;
	size_t length;
	unsigned long address;
	u32 writable : 1;
	u32 is_odp : 1;
	u32 is_dmabuf : 1;
	struct sg_append_table sgt_append;
};

/* Walks a mapped list in aligned blocks of one size. */
struct ib_block_iter {
	struct scatterlist *__sg;
	dma_addr_t __dma_addr;
	size_t __sg_numblocks;
	unsigned int __sg_nents;
	unsigned int __sg_advance;
	unsigned int __pg_bit;
};

struct ib_umem *ib_umem_get(struct ib_device *device, unsigned long address,
			    size_t size, int access);
void ib_umem_release(struct ib_umem *umem);
int ib_umem_copy_from(void *to, struct ib_umem *umem, size_t offset,
		      size_t length);
unsigned long ib_umem_find_best_pgsz(struct ib_umem *umem, unsigned long sizes,
				     u64 iova);

void __rdma_block_iter_start(struct ib_block_iter *iterator,
			     struct scatterlist *list, unsigned int count,
			     unsigned long block_size);
bool __rdma_block_iter_next(struct ib_block_iter *iterator);

static inline __attribute__((always_inline)) int
ib_umem_offset(const struct ib_umem *umem)
{
	return (int)(umem->address % 4096);
}

static inline __attribute__((always_inline)) size_t
ib_umem_num_dma_blocks(const struct ib_umem *umem, unsigned long block_size)
{
	return (umem->iova % block_size + umem->length + block_size - 1) /
	       block_size;
}

static inline __attribute__((always_inline)) size_t
ib_umem_num_pages(const struct ib_umem *umem)
{
	return ib_umem_num_dma_blocks(umem, 4096);
}

static inline __attribute__((always_inline)) dma_addr_t
rdma_block_iter_dma_address(const struct ib_block_iter *iterator)
{
	return iterator->__dma_addr >> iterator->__pg_bit << iterator->__pg_bit;
}

#ifdef __cplusplus
}
#endif
