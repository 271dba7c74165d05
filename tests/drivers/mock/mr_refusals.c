// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How each transport refuses a fast-registration MR. iWARP's values are those of a running siw. */
// expect: run --device roce --device iwarp => clean
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static void refusals(const char *name, int bad_type, int too_large,
		     int too_many_entries)
{
	struct ib_device *device =
		ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	const u32 limit = device->attrs.max_fast_reg_page_list_len;
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1);
	u8 *buffer = kzalloc(2 * PAGE_SIZE, GFP_KERNEL);
	struct scatterlist list[2];

	WARN_ON(PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_SG_GAPS, 1)) != bad_type);
	WARN_ON(PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, limit + 1)) !=
		too_large);
	sg_init_table(list, 2);
	sg_set_buf(&list[0], buffer, 8);
	sg_set_buf(&list[1], buffer + PAGE_SIZE + 8, 8);
	WARN_ON(ib_dma_map_sg(device, list, 2, DMA_TO_DEVICE) != 2);
	WARN_ON(ib_map_mr_sg(mr, list, 2, NULL, PAGE_SIZE) != too_many_entries);
	WARN_ON(ib_map_mr_sg(mr, list, 1, NULL, PAGE_SIZE) != 1);
	ib_dma_unmap_sg(device, list, 2, DMA_TO_DEVICE);
	kfree(buffer);
	ib_dereg_mr(mr);
	ib_dealloc_pd(pd);
	ib_device_put(device);
}

static int __init refusals_init(void)
{
	refusals("roce0", -EINVAL, -EINVAL, 1);
	refusals("iwarp0", -EOPNOTSUPP, -ENOMEM, -ENOMEM);
	return 0;
}

module_init(refusals_init);
MODULE_DESCRIPTION("Refused MRs");
MODULE_LICENSE("Dual BSD/GPL");
