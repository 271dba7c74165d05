/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/page.h>
#include <asm/shmparam.h>
#include <linux/slab.h>
#include "../../abi/mm.h"

#define vmalloc_node(size, node) ((void)(node), vmalloc(size))
#define vzalloc_node(size, node) ((void)(node), vzalloc(size))
#define vmalloc_array(count, size) vmalloc(array_size(count, size))
#define vcalloc(count, size) vzalloc(array_size(count, size))
