/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/scatterlist.h>
#include <rdma/ib_verbs.h>

#include "../../../abi/rdma/umem.h"

#define rdma_for_each_block(list, iterator, count, block_size)           \
	for (__rdma_block_iter_start(iterator, list, count, block_size); \
	     __rdma_block_iter_next(iterator);)

#define rdma_umem_for_each_dma_block(umem, iterator, block_size)              \
	for (__rdma_block_iter_start(iterator, (umem)->sgt_append.sgt.sgl,    \
				     (umem)->sgt_append.sgt.nents,            \
				     block_size),                             \
	     (iterator)->__sg_advance =                                       \
		     ib_umem_offset(umem) & ~((unsigned long)(block_size)-1), \
	     (iterator)->__sg_numblocks =                                     \
		     ib_umem_num_dma_blocks(umem, block_size);                \
	     (iterator)->__sg_numblocks-- &&                                  \
	     __rdma_block_iter_next(iterator);)

static __always_inline unsigned long
ib_umem_dma_offset(struct ib_umem *umem, unsigned long block_size)
{
	return (sg_dma_address(umem->sgt_append.sgt.sgl) +
		ib_umem_offset(umem)) %
	       block_size;
}

/* Pages that were pinned for reading cannot become writable in place. */
static __always_inline int ib_umem_check_rereg(struct ib_umem *umem, int flags,
					       int access)
{
	const int changes = flags & (IB_MR_REREG_ACCESS | IB_MR_REREG_TRANS);

	return umem && changes == IB_MR_REREG_ACCESS && !umem->writable &&
			       ib_access_writable(access) ?
		       -EACCES :
		       0;
}
