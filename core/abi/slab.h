/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
	__GFP_DMA = 1 << 0,
	__GFP_HIGHMEM = 1 << 1,
	__GFP_DMA32 = 1 << 2,
	__GFP_MOVABLE = 1 << 3,
	__GFP_RECLAIMABLE = 1 << 4,
	__GFP_HIGH = 1 << 5,
	__GFP_IO = 1 << 6,
	__GFP_FS = 1 << 7,
	__GFP_ZERO = 1 << 8,
	__GFP_DIRECT_RECLAIM = 1 << 10,
	__GFP_KSWAPD_RECLAIM = 1 << 11,
	__GFP_NOWARN = 1 << 13,
	__GFP_RETRY_MAYFAIL = 1 << 14,
	__GFP_NOFAIL = 1 << 15,
	__GFP_NORETRY = 1 << 16,
	__GFP_MEMALLOC = 1 << 17,
	__GFP_COMP = 1 << 18,
	__GFP_NOMEMALLOC = 1 << 19,
	__GFP_HARDWALL = 1 << 20,
	__GFP_ACCOUNT = 1 << 22,

	__GFP_RECLAIM = __GFP_DIRECT_RECLAIM | __GFP_KSWAPD_RECLAIM,
	GFP_ATOMIC = __GFP_HIGH | __GFP_KSWAPD_RECLAIM,
	GFP_NOWAIT = __GFP_KSWAPD_RECLAIM | __GFP_NOWARN,
	GFP_NOIO = __GFP_RECLAIM,
	GFP_NOFS = GFP_NOIO | __GFP_IO,
	GFP_KERNEL = GFP_NOFS | __GFP_FS,
	GFP_KERNEL_ACCOUNT = GFP_KERNEL | __GFP_ACCOUNT,
	GFP_USER = GFP_KERNEL | __GFP_HARDWALL,
	GFP_HIGHUSER = GFP_USER | __GFP_HIGHMEM,
	GFP_DMA = __GFP_DMA,
	GFP_DMA32 = __GFP_DMA32,
};

struct kmem_cache;

void *kmalloc(size_t size, gfp_t flags);
void *kzalloc(size_t size, gfp_t flags);
void *kmalloc_array(size_t count, size_t size, gfp_t flags);
void *kcalloc(size_t count, size_t size, gfp_t flags);
void *krealloc(const void *memory, size_t size, gfp_t flags);
void *kmemdup(const void *source, size_t size, gfp_t flags);
char *kstrdup(const char *source, gfp_t flags);
size_t ksize(const void *memory);
void kfree(const void *memory);
void kfree_sensitive(const void *memory);

void *kvmalloc(size_t size, gfp_t flags);
void kvfree(const void *memory);
void *vmalloc(unsigned long size);
void *vzalloc(unsigned long size);
void vfree(const void *memory);

struct kmem_cache *kmem_cache_create(const char *name, unsigned int size,
				     unsigned int align, unsigned int flags,
				     void (*construct)(void *object));
void kmem_cache_destroy(struct kmem_cache *cache);
void *kmem_cache_alloc(struct kmem_cache *cache, gfp_t flags);
void kmem_cache_free(struct kmem_cache *cache, void *object);

void fs_reclaim_acquire(gfp_t flags);
void fs_reclaim_release(gfp_t flags);
void might_alloc(gfp_t flags);
unsigned int memalloc_noio_save(void);
void memalloc_noio_restore(unsigned int flags);
unsigned int memalloc_nofs_save(void);
void memalloc_nofs_restore(unsigned int flags);
unsigned int memalloc_noreclaim_save(void);
void memalloc_noreclaim_restore(unsigned int flags);

#ifdef __cplusplus
}
#endif
