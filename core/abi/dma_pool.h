/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Small coherent buffers, and coherent memory that goes with a driver's binding. */

#include "dma.h"

#ifdef __cplusplus
extern "C" {
#endif

struct dma_pool;

struct dma_pool *dma_pool_create(const char *name, struct device *dev,
				 size_t size, size_t align, size_t boundary);
struct dma_pool *dmam_pool_create(const char *name, struct device *dev,
				  size_t size, size_t align, size_t boundary);
void dma_pool_destroy(struct dma_pool *pool);
void *dma_pool_alloc(struct dma_pool *pool, gfp_t flags, dma_addr_t *address);
void dma_pool_free(struct dma_pool *pool, void *buffer, dma_addr_t address);

void *dmam_alloc_coherent(struct device *dev, size_t size, dma_addr_t *address,
			  gfp_t flags);
void dmam_free_coherent(struct device *dev, size_t size, void *buffer,
			dma_addr_t address);

#ifdef __cplusplus
}
#endif
