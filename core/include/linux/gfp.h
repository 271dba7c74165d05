/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/page.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>
#include <linux/topology.h>
#include <linux/types.h>
#include "../../abi/page.h"
#include "../../abi/slab.h"

#define NUMA_NO_NODE (-1)

#define alloc_page(flags) alloc_pages(flags, 0)
#define __free_page(page) __free_pages(page, 0)
#define __get_free_page(flags) __get_free_pages(flags, 0)
#define get_zeroed_page(flags) __get_free_pages((flags) | __GFP_ZERO, 0)
#define alloc_pages_node(node, flags, order) \
	((void)(node), alloc_pages(flags, order))
#define alloc_pages_exact(size, flags) \
	((void *)__get_free_pages(flags, get_order(size)))
#define free_pages_exact(address, size) \
	free_pages((unsigned long)(address), get_order(size))
#define free_page(address) free_pages(address, 0)

static __always_inline bool gfpflags_allow_blocking(gfp_t flags)
{
	return flags & __GFP_DIRECT_RECLAIM;
}
