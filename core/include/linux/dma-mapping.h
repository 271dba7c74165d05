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
