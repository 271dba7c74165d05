/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/page.h>
#include <asm/shmparam.h>
#include <linux/mmap_lock.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include "../../abi/mm.h"
#include "../../abi/uaccess.h"

#define PAGE_ALIGN(address) ALIGN(address, PAGE_SIZE)
#define PAGE_ALIGN_DOWN(address) ALIGN_DOWN(address, PAGE_SIZE)
#define PAGE_ALIGNED(address) IS_ALIGNED((unsigned long)(address), PAGE_SIZE)
#define offset_in_page(address) ((unsigned long)(address) & ~PAGE_MASK)
#define PFN_UP(address) (((address) + PAGE_SIZE - 1) >> PAGE_SHIFT)
#define PFN_DOWN(address) ((address) >> PAGE_SHIFT)
#define nth_page(page, count) ((page) + (count))

/* No simulated page is backed by a file, so none needs to be marked dirty. */
#define unpin_user_pages_dirty_lock(pages, count, dirty) \
	((void)(dirty), unpin_user_pages(pages, count))

#define vma_pages(area) (((area)->vm_end - (area)->vm_start) >> PAGE_SHIFT)
#define vm_flags_set(area, flags) ((void)((area)->vm_flags |= (flags)))
#define vm_flags_clear(area, flags) \
	((void)((area)->vm_flags &= ~(unsigned long)(flags)))
#define io_remap_pfn_range remap_pfn_range

/* Simulated memory has no caching attributes. */
#define pgprot_noncached(protection) (protection)
#define pgprot_writecombine(protection) (protection)
#define pgprot_device(protection) (protection)

bool is_vmalloc_addr(const void *address);

/* Linux brings these in too, and modules rely on it. */
#include <linux/hrtimer.h>
#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/semaphore.h>
#include <linux/seqlock.h>
#include <linux/uaccess.h>
#include <linux/wait_bit.h>
#include <linux/xarray.h>
