// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --param hardware=1 => clean
// expect: run --param bug=keep-umem => leak
// expect: run --param bug=keep-mapping => leak
// expect: run --param bug=keep-mapping --param hardware=1 => leak
// expect: run --param bug=unmap-twice => warning
// expect: run --param bug=release-twice => use-after-free
#include <rdma/ib_umem.h>

#include "toy.h"

static bool hardware;
static char *bug = "";
module_param(hardware, bool, 0);
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static void kernel_memory(struct ib_device *device)
{
	char *buffer = kstrdup("bytes", GFP_KERNEL);
	u64 address = ib_dma_map_single(device, buffer, 6, DMA_TO_DEVICE);

	WARN_ON(ib_dma_mapping_error(device, address) ||
		ib_uses_virt_dma(device) == hardware);
	WARN_ON((ib_virt_dma_to_ptr(address) == buffer) == hardware);
	if (!hardware)
		WARN_ON(strcmp(page_address(ib_virt_dma_to_page(address)) +
				       offset_in_page(address),
			       "bytes"));
	ib_dma_sync_single_for_cpu(device, address + 1, 5, DMA_TO_DEVICE);
	if (!BUG_IS("keep-mapping"))
		ib_dma_unmap_single(device, address, 6, DMA_TO_DEVICE);
	if (BUG_IS("unmap-twice"))
		ib_dma_unmap_single(device, address, 6, DMA_TO_DEVICE);
	kfree(buffer);
}

static void user_memory(struct ib_device *device)
{
	unsigned long user = verbsim_user_map(3 * PAGE_SIZE, true),
		      fixed = verbsim_user_map(1, false);
	struct ib_block_iter block;
	struct ib_umem *umem;
	char text[8];
	int blocks = 0;

	WARN_ON(PTR_ERR(ib_umem_get(device, user, 3 * PAGE_SIZE + 1, 0)) !=
		-EFAULT);
	WARN_ON(PTR_ERR(ib_umem_get(device, user, SZ_1G, 0)) != -EFAULT);
	WARN_ON(PTR_ERR(ib_umem_get(device, user, 0, 0)) != -EINVAL ||
		PTR_ERR(ib_umem_get(device, user, -1, 0)) != -EINVAL);
	WARN_ON(PTR_ERR(ib_umem_get(device, user, 1, IB_ACCESS_ON_DEMAND)) !=
		-EOPNOTSUPP);
	WARN_ON(PTR_ERR(ib_umem_get(device, fixed, 1, IB_ACCESS_LOCAL_WRITE)) !=
		-EFAULT);
	umem = ib_umem_get(device, fixed + 8, 8, IB_ACCESS_REMOTE_READ);
	WARN_ON(umem->writable || ib_umem_find_best_pgsz(umem, SZ_4K | SZ_2M,
							 fixed + 8) != SZ_4K);
	ib_umem_release(umem);

	WARN_ON(copy_to_user((void __user *)user + PAGE_SIZE - 3, "across", 7));
	umem = ib_umem_get(device, user + 100, 2 * PAGE_SIZE,
			   IB_ACCESS_LOCAL_WRITE);
	verbsim_user_unmap(user);
	WARN_ON(ib_umem_offset(umem) != 100 || ib_umem_num_pages(umem) != 3);
	WARN_ON(ib_umem_copy_from(text, umem, PAGE_SIZE - 103, 7) ||
		strcmp(text, "across"));
	WARN_ON(ib_umem_copy_from(text, umem, 2 * PAGE_SIZE - 1, 2) != -EINVAL);
	WARN_ON(ib_umem_find_best_pgsz(umem, SZ_4K | SZ_2M, user + 101));
	WARN_ON(ib_umem_find_best_pgsz(umem, SZ_1K | SZ_4K | SZ_2M,
				       user + 100) != SZ_4K);
	rdma_umem_for_each_dma_block(umem, &block, PAGE_SIZE)
		WARN_ON(rdma_block_iter_dma_address(&block) !=
			sg_dma_address(&umem->sgt_append.sgt.sgl[blocks++]));
	WARN_ON(blocks != 3);
	if (!BUG_IS("keep-umem"))
		ib_umem_release(umem);
	if (BUG_IS("release-twice"))
		ib_umem_release(umem);
}

static int __init test_init(void)
{
	static struct device_dma_parameters limits;
	static struct device card = { .dma_parms = &limits };
	struct ib_device *device = toy_alloc(NULL);

	dma_coerce_mask_and_coherent(&card, DMA_BIT_MASK(32));
	WARN_ON(ib_register_device(device, "toy%d", hardware ? &card : NULL));
	kernel_memory(device);
	user_memory(device);
	ib_unregister_device(device);
	return 0;
}

static void __exit test_exit(void)
{
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
