/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/barrier.h>
#include <linux/ioport.h>
#include <linux/string.h>

/* The machine has no persistent memory, and nothing outlives it. */
static __always_inline void arch_wb_cache_pmem(void *address, size_t size)
{
	mb();
}
