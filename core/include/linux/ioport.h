/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#include "../../abi/io.h"

static __always_inline resource_size_t
resource_size(const struct resource *resource)
{
	return resource->end - resource->start + 1;
}

enum { IORES_DESC_NONE = 0, IORES_DESC_PERSISTENT_MEMORY = 4 };
enum { REGION_INTERSECTS, REGION_DISJOINT, REGION_MIXED };

/*
 * Modules ask this to find persistent memory, of which the machine has none.
 * Any other question fails to link.
 */
int __region_intersects_other_than_persistent_memory(void);
#define region_intersects(start, size, flags, kind)  \
	((void)(start), (void)(size), (void)(flags), \
	 (kind) == IORES_DESC_PERSISTENT_MEMORY ?    \
		 REGION_DISJOINT :                   \
		 __region_intersects_other_than_persistent_memory())
