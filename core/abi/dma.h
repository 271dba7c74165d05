/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * DMA mappings. Each is recorded: one that is never unmapped is a leak, and an
 * unmap that matches none is a warning.
 */

#include "device.h"
#include "scatterlist.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef u64 dma_addr_t;
typedef u64 phys_addr_t;

enum dma_data_direction {
	DMA_BIDIRECTIONAL,
	DMA_TO_DEVICE,
	DMA_FROM_DEVICE,
	DMA_NONE,
};

dma_addr_t dma_map_single(struct device *dev, void *buffer, size_t size,
			  enum dma_data_direction direction);
void dma_unmap_single(struct device *dev, dma_addr_t address, size_t size,
		      enum dma_data_direction direction);
dma_addr_t dma_map_page(struct device *dev, struct page *page, size_t offset,
			size_t size, enum dma_data_direction direction);
void dma_unmap_page(struct device *dev, dma_addr_t address, size_t size,
		    enum dma_data_direction direction);
int dma_mapping_error(struct device *dev, dma_addr_t address);
unsigned int dma_map_sg(struct device *dev, struct scatterlist *list, int count,
			enum dma_data_direction direction);
void dma_unmap_sg(struct device *dev, struct scatterlist *list, int count,
		  enum dma_data_direction direction);
int dma_map_sgtable(struct device *dev, struct sg_table *table,
		    enum dma_data_direction direction, unsigned long attrs);
void dma_sync_single_for_cpu(struct device *dev, dma_addr_t address,
			     size_t size, enum dma_data_direction direction);
void dma_sync_single_for_device(struct device *dev, dma_addr_t address,
				size_t size, enum dma_data_direction direction);
void *dma_alloc_coherent(struct device *dev, size_t size, dma_addr_t *address,
			 gfp_t flags);
void dma_free_coherent(struct device *dev, size_t size, void *buffer,
		       dma_addr_t address);

#ifdef __cplusplus
}
#endif
