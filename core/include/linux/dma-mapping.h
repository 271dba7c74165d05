/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/device.h>
#include <linux/dma-direction.h>
#include <linux/err.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>

#include "../../abi/dma_pool.h"

#define DMA_MAPPING_ERROR (~(dma_addr_t)0)
#define DMA_BIT_MASK(bits) (~0ULL >> (64 - (bits)))

#define DMA_ATTR_WEAK_ORDERING (1UL << 1)
#define DMA_ATTR_NO_WARN (1UL << 8)

#define DEFINE_DMA_UNMAP_ADDR(name) dma_addr_t name
#define DEFINE_DMA_UNMAP_LEN(name) __u32 name
#define dma_unmap_addr(object, name) ((object)->name)
#define dma_unmap_len(object, name) ((object)->name)
#define dma_unmap_addr_set(object, name, value) ((object)->name = (value))
#define dma_unmap_len_set(object, name, value) ((object)->name = (value))

#define dma_unmap_sgtable(dev, table, direction, attrs) \
	dma_unmap_sg(dev, (table)->sgl, (table)->orig_nents, direction)

/* No attribute changes what the machine does. */
#define dma_map_single_attrs(dev, buffer, size, direction, attrs) \
	((void)(attrs), dma_map_single(dev, buffer, size, direction))
#define dma_unmap_single_attrs(dev, address, size, direction, attrs) \
	((void)(attrs), dma_unmap_single(dev, address, size, direction))
#define dma_map_page_attrs(dev, page, offset, size, direction, attrs) \
	((void)(attrs), dma_map_page(dev, page, offset, size, direction))
#define dma_unmap_page_attrs(dev, address, size, direction, attrs) \
	((void)(attrs), dma_unmap_page(dev, address, size, direction))
#define dma_map_sg_attrs(dev, list, count, direction, attrs) \
	((void)(attrs), dma_map_sg(dev, list, count, direction))
#define dma_unmap_sg_attrs(dev, list, count, direction, attrs) \
	((void)(attrs), dma_unmap_sg(dev, list, count, direction))

#define dma_sync_single_range_for_cpu(dev, address, offset, size, direction) \
	dma_sync_single_for_cpu(dev, (address) + (offset), size, direction)
#define dma_sync_single_range_for_device(dev, address, offset, size, \
					 direction)                  \
	dma_sync_single_for_device(dev, (address) + (offset), size, direction)

static __always_inline void
dma_sync_sg_for_cpu(struct device *dev, struct scatterlist *list, int count,
		    enum dma_data_direction direction)
{
	for (; count > 0; count--, list = sg_next(list))
		dma_sync_single_for_cpu(dev, sg_dma_address(list),
					sg_dma_len(list), direction);
}

static __always_inline void
dma_sync_sg_for_device(struct device *dev, struct scatterlist *list, int count,
		       enum dma_data_direction direction)
{
	for (; count > 0; count--, list = sg_next(list))
		dma_sync_single_for_device(dev, sg_dma_address(list),
					   sg_dma_len(list), direction);
}

static __always_inline int dma_set_mask(struct device *dev, u64 mask)
{
	if (!dev->dma_mask)
		return -EIO;
	*dev->dma_mask = mask;
	return 0;
}

static __always_inline int dma_set_coherent_mask(struct device *dev, u64 mask)
{
	dev->coherent_dma_mask = mask;
	return 0;
}

static __always_inline int dma_set_mask_and_coherent(struct device *dev,
						     u64 mask)
{
	return dma_set_mask(dev, mask) ?: dma_set_coherent_mask(dev, mask);
}

static __always_inline int dma_coerce_mask_and_coherent(struct device *dev,
							u64 mask)
{
	dev->dma_mask = &dev->coherent_dma_mask;
	return dma_set_coherent_mask(dev, mask);
}

static __always_inline unsigned int dma_get_max_seg_size(struct device *dev)
{
	return (dev->dma_parms ? dev->dma_parms->max_segment_size : 0) ?:
									 SZ_64K;
}

static __always_inline void dma_set_max_seg_size(struct device *dev,
						 unsigned int size)
{
	if (!WARN_ON_ONCE(!dev->dma_parms))
		dev->dma_parms->max_segment_size = size;
}
