/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include "../../abi/dma.h"

static __always_inline int
valid_dma_direction(enum dma_data_direction direction)
{
	return (unsigned int)direction < DMA_NONE;
}
