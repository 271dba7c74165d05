/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#include "../../abi/io.h"

static __always_inline resource_size_t
resource_size(const struct resource *resource)
{
	return resource->end - resource->start + 1;
}
