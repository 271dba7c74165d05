/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * DMA on behalf of an ib_device. If it has no dma_device, a DMA address is the
 * kernel's own pointer. Either way each mapping is recorded and checked.
 */

#include "../dma.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

u64 ib_dma_map_single(struct ib_device *device, void *buffer, size_t size,
		      enum dma_data_direction direction);
void ib_dma_unmap_single(struct ib_device *device, u64 address, size_t size,
			 enum dma_data_direction direction);
u64 ib_dma_map_page(struct ib_device *device, struct page *page,
		    unsigned long offset, size_t size,
		    enum dma_data_direction direction);
void ib_dma_unmap_page(struct ib_device *device, u64 address, size_t size,
		       enum dma_data_direction direction);
int ib_dma_mapping_error(struct ib_device *device, u64 address);
int ib_dma_map_sg(struct ib_device *device, struct scatterlist *list, int count,
		  enum dma_data_direction direction);
void ib_dma_unmap_sg(struct ib_device *device, struct scatterlist *list,
		     int count, enum dma_data_direction direction);
int ib_dma_map_sgtable_attrs(struct ib_device *device, struct sg_table *table,
			     enum dma_data_direction direction,
			     unsigned long attrs);
void ib_dma_unmap_sgtable_attrs(struct ib_device *device,
				struct sg_table *table,
				enum dma_data_direction direction,
				unsigned long attrs);
void ib_dma_sync_single_for_cpu(struct ib_device *device, u64 address,
				size_t size, enum dma_data_direction direction);
void ib_dma_sync_single_for_device(struct ib_device *device, u64 address,
				   size_t size,
				   enum dma_data_direction direction);
unsigned int ib_dma_max_seg_size(struct ib_device *device);

static inline __attribute__((always_inline)) void *
ib_virt_dma_to_ptr(u64 address)
{
	return (void *)(unsigned long)address;
}

static inline __attribute__((always_inline)) struct page *
ib_virt_dma_to_page(u64 address)
{
	return verbsim_virt_to_page(ib_virt_dma_to_ptr(address));
}

#ifdef __cplusplus
}
#endif
