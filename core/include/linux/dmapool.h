/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/dma-mapping.h>
#include <linux/io.h>

#define dma_pool_zalloc(pool, flags, address) \
	dma_pool_alloc(pool, (flags) | __GFP_ZERO, address)
