// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory that the device reaches: the kernel's own, or a user's pages. */
#include <rdma/ib_umem.h>
#include <rdma/iter.h>

#include "skeleton.h"

int skeleton_mem_alloc(struct skeleton_dev *dev, struct skeleton_mem *mem,
		       size_t size)
{
	mem->cpu = dma_alloc_coherent(&dev->pdev->dev, size, &mem->dma,
				      GFP_KERNEL);
	if (!mem->cpu)
		return -ENOMEM;

	mem->size = size;
	return 0;
}

int skeleton_mem_pin(struct skeleton_dev *dev, struct skeleton_mem *mem,
		     u64 addr, size_t size, u64 iova, int access)
{
	struct ib_block_iter iter;
	unsigned long page_size;
	struct ib_umem *umem;
	size_t pages, i = 0;
	__le64 *list;
	int err;

	umem = ib_umem_get(&dev->ibdev, addr, size, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);

	page_size = ib_umem_find_best_pgsz(umem, SKELETON_PAGE_SIZES, iova);
	pages = page_size ? ib_umem_num_dma_blocks(umem, page_size) : 0;
	if (!pages || pages > SKELETON_MAX_PAGES) {
		err = -EINVAL;
		goto err_release;
	}

	err = skeleton_mem_alloc(dev, mem, pages * sizeof(*list));
	if (err)
		goto err_release;

	list = mem->cpu;
	rdma_umem_for_each_dma_block(umem, &iter, page_size)
		list[i++] = cpu_to_le64(rdma_block_iter_dma_address(&iter));
	mem->umem = umem;
	mem->page_shift = ilog2(page_size);
	return 0;

err_release:
	ib_umem_release(umem);
	return err;
}

/* With @udata, the queue is in memory that the user names. */
int skeleton_mem_for_queue(struct skeleton_dev *dev, struct skeleton_mem *mem,
			   size_t size, struct ib_udata *udata)
{
	struct skeleton_queue_req req;
	int err;

	if (!udata)
		return skeleton_mem_alloc(dev, mem, size);

	if (udata->inlen < sizeof(req))
		return -EINVAL;
	if (udata->inlen > sizeof(req) &&
	    !ib_is_udata_cleared(udata, sizeof(req),
				 udata->inlen - sizeof(req)))
		return -EOPNOTSUPP;

	err = ib_copy_from_udata(&req, udata, sizeof(req));
	if (err)
		return err;
	if (!IS_ALIGNED(req.addr, PAGE_SIZE))
		return -EINVAL;

	return skeleton_mem_pin(dev, mem, req.addr, size, req.addr,
				IB_ACCESS_LOCAL_WRITE);
}

/* The device must have let go of it. */
void skeleton_mem_free(struct skeleton_dev *dev, struct skeleton_mem *mem)
{
	if (mem->cpu)
		dma_free_coherent(&dev->pdev->dev, mem->size, mem->cpu,
				  mem->dma);
	ib_umem_release(mem->umem);
}

void skeleton_mem_describe(const struct skeleton_mem *mem,
			   struct skeleton_span *span)
{
	span->dma = cpu_to_le64(mem->dma);
	if (!mem->umem) {
		span->length = cpu_to_le64(mem->size);
		return;
	}

	span->iova = cpu_to_le64(mem->umem->iova);
	span->length = cpu_to_le64(mem->umem->length);
	span->pages = cpu_to_le32(mem->size / sizeof(__le64));
	span->page_shift = mem->page_shift;
}
