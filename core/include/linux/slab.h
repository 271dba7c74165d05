/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/cleanup.h>
#include <linux/gfp.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/types.h>

#define ZERO_SIZE_PTR ((void *)16)
#define ZERO_OR_NULL_PTR(pointer) ((unsigned long)(pointer) <= 16)
#define KMALLOC_MAX_SIZE (1UL << 22)
#define ARCH_KMALLOC_MINALIGN 8

/* The machine has one memory node. */
#define kmalloc_node(size, flags, node) ((void)(node), kmalloc(size, flags))
#define kzalloc_node(size, flags, node) ((void)(node), kzalloc(size, flags))
#define kmalloc_array_node(count, size, flags, node) \
	((void)(node), kmalloc_array(count, size, flags))
#define kcalloc_node(count, size, flags, node) \
	((void)(node), kcalloc(count, size, flags))
#define kvmalloc_node(size, flags, node) ((void)(node), kvmalloc(size, flags))
#define kvzalloc_node(size, flags, node) ((void)(node), kvzalloc(size, flags))
#define kmem_cache_alloc_node(cache, flags, node) \
	((void)(node), kmem_cache_alloc(cache, flags))

static __always_inline void *kvzalloc(size_t size, gfp_t flags)
{
	return kvmalloc(size, flags | __GFP_ZERO);
}

static __always_inline void *kvmalloc_array(size_t count, size_t size,
					    gfp_t flags)
{
	return size && count > SIZE_MAX / size ? NULL :
						 kvmalloc(count * size, flags);
}

static __always_inline void *kvcalloc(size_t count, size_t size, gfp_t flags)
{
	return kvmalloc_array(count, size, flags | __GFP_ZERO);
}

static __always_inline void *krealloc_array(void *memory, size_t count,
					    size_t size, gfp_t flags)
{
	return size && count > SIZE_MAX / size ?
		       NULL :
		       krealloc(memory, count * size, flags);
}

#define SLAB_HWCACHE_ALIGN (1U << 4)
#define SLAB_PANIC (1U << 8)
#define SLAB_ACCOUNT (1U << 13)
#define SLAB_RECLAIM_ACCOUNT (1U << 14)

#define KMEM_CACHE(tag, flags)                                               \
	kmem_cache_create(#tag, sizeof(struct tag), __alignof__(struct tag), \
			  flags, NULL)

static __always_inline void *kmem_cache_zalloc(struct kmem_cache *cache,
					       gfp_t flags)
{
	return kmem_cache_alloc(cache, flags | __GFP_ZERO);
}

/* clang-format off */
DEFINE_FREE(kfree, void *, if (!IS_ERR_OR_NULL(_T)) kfree(_T))
DEFINE_FREE(kvfree, void *, if (!IS_ERR_OR_NULL(_T)) kvfree(_T))
/* clang-format on */

/* Linux brings these in too, and modules rely on it. */
#include <linux/completion.h>
#include <linux/jiffies.h>
#include <linux/kref.h>
#include <linux/ktime.h>
#include <linux/llist.h>
#include <linux/notifier.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/refcount.h>
#include <linux/sched.h>
#include <linux/srcu.h>
#include <linux/time.h>
#include <linux/timer.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
