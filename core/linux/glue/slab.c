// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* kmalloc, its caches and vmalloc. */
#include <linux/memblock.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "glue.h"

/* The simulated kernel takes these as they are. */
static_assert(__GFP_FS == 0x80 && __GFP_ZERO == 0x100 &&
	      __GFP_DIRECT_RECLAIM == 0x400 && __GFP_NOWARN == 0x2000 &&
	      __GFP_NOFAIL == 0x8000 && __GFP_NORETRY == 0x10000);

SIMULATED(void *, kmalloc, size_t, gfp_t);
SIMULATED(void *, kvmalloc, size_t, gfp_t);
SIMULATED(void *, krealloc, const void *, size_t, gfp_t);
SIMULATED(void *, vmalloc, size_t);
SIMULATED(void *, vzalloc, size_t);
SIMULATED(void *, kmem_cache_create, const char *, unsigned int, unsigned int,
	  unsigned int, void (*)(void *));
SIMULATED(void, kmem_cache_destroy, void *);
SIMULATED(void *, kmem_cache_alloc, void *, gfp_t);
SIMULATED(void, kmem_cache_free, void *, void *);
SIMULATED(void, fs_reclaim_acquire, gfp_t);
SIMULATED(void, fs_reclaim_release, gfp_t);

/* Inline code passes an element of it along, and nothing looks at that. */
typeof(kmalloc_caches) kmalloc_caches;

bool allocations_are_spared;

gfp_t scoped_gfp(gfp_t flags)
{
	const struct task_struct *task =
		flags & __GFP_FS ? current_if_any() : NULL;

	if (allocations_are_spared)
		flags |= __GFP_NOFAIL;
	return task && task->flags & (PF_MEMALLOC | PF_MEMALLOC_NOFS |
				      PF_MEMALLOC_NOIO) ?
		       flags & ~__GFP_FS :
		       flags;
}

void fs_reclaim_acquire(gfp_t flags)
{
	sim_fs_reclaim_acquire(scoped_gfp(flags));
}

void fs_reclaim_release(gfp_t flags)
{
	sim_fs_reclaim_release(scoped_gfp(flags));
}

static __used void *allocate(size_t size, gfp_t flags)
{
	return sim_kmalloc(size, scoped_gfp(flags));
}
ALIAS(__kmalloc, allocate);
ALIAS(__kmalloc_noprof, allocate);
ALIAS(__kmalloc_node, allocate);
ALIAS(__kmalloc_node_noprof, allocate);
ALIAS(__kmalloc_node_track_caller, allocate);
ALIAS(__kmalloc_node_track_caller_noprof, allocate);
ALIAS(kmalloc_large, allocate);
ALIAS(kmalloc_large_node, allocate);
ALIAS(__kmalloc_large_noprof, allocate);
ALIAS(__kmalloc_large_node_noprof, allocate);

static __used void *allocate_constant(struct kmem_cache *unused, gfp_t flags,
				      size_t size)
{
	return allocate(size, flags);
}
ALIAS(kmalloc_trace, allocate_constant);
ALIAS(__kmalloc_cache_noprof, allocate_constant);

static __used void *allocate_constant_on_node(struct kmem_cache *unused,
					      gfp_t flags, int node,
					      size_t size)
{
	return allocate(size, flags);
}
ALIAS(kmalloc_node_trace, allocate_constant_on_node);
ALIAS(__kmalloc_cache_node_noprof, allocate_constant_on_node);

static __used void *reallocate(const void *memory, size_t size, gfp_t flags)
{
	return sim_krealloc(memory, size, scoped_gfp(flags));
}
ALIAS(krealloc, reallocate);
ALIAS(krealloc_noprof, reallocate);

static __used void *reallocate_aligned(const void *memory, size_t size,
				       unsigned long align, gfp_t flags)
{
	return reallocate(memory, size, flags);
}
ALIAS(krealloc_node_align_noprof, reallocate_aligned);

/* Older versions have these two in mm/util.c. */
static __used void *allocate_any_aligned(size_t size, unsigned long align,
					 gfp_t flags)
{
	return sim_kvmalloc(size, scoped_gfp(flags));
}
ALIAS(__kvmalloc_node_noprof, allocate_any_aligned);
FORWARD(kvfree, kvfree);

/* A block has just the size asked for, so that any overrun shows. */
size_t kmalloc_size_roundup(size_t size)
{
	return size;
}
FORWARD(__ksize, ksize);
CONSTANT(slab_is_available, 1);
/* The warning that follows is a finding, which says more. */
CONSTANT(kmem_dump_obj, 1);

struct kmem_cache {
	void *simulated;
	unsigned int size;
	bool typesafe_by_rcu;
};

void verbsim_name_cache_entries(const void *cache, const char *noun);

/* Linux keeps these on lists, and yet frees one only when the module that made it says so. */
static void name_entries(const struct kmem_cache *cache, const char *name)
{
	static const char *const nouns[][2] = {
		{ "dentry", "An entry of debugfs or the like" },
		{ "kernfs_node_cache", "An entry of sysfs" },
		{ "proc_dir_entry", "An entry of /proc" },
		{ "sock_inode_cache", "A socket" },
	};

	for (int i = 0; i < ARRAY_SIZE(nouns); i++) {
		if (system_state != SYSTEM_RUNNING &&
		    !strcmp(name, nouns[i][0]))
			verbsim_name_cache_entries(cache->simulated,
						   nouns[i][1]);
	}
}

static __used struct kmem_cache *
create_cache(const char *name, unsigned int size, unsigned int align,
	     slab_flags_t flags, void (*construct)(void *))
{
	struct kmem_cache *cache = verbsim_allocate(sizeof(*cache));

	*cache = (struct kmem_cache){ sim_kmem_cache_create(name, size, align,
							    0, construct),
				      size, flags & SLAB_TYPESAFE_BY_RCU };
	if (!cache->simulated) {
		kfree(cache);
		return NULL;
	}
	name_entries(cache, name);
	return cache;
}

#ifdef kmem_cache_create
struct kmem_cache *__kmem_cache_create_args(const char *name, unsigned int size,
					    struct kmem_cache_args *arguments,
					    slab_flags_t flags)
{
	return create_cache(name, size, arguments->align, flags,
			    arguments->ctor);
}

/* Without SLAB_BUCKETS, Linux too gives a pointer that nothing follows. */
CONSTANT(kmem_buckets_create, 16);
#else
ALIAS(kmem_cache_create, create_cache);

struct kmem_cache *
kmem_cache_create_usercopy(const char *name, unsigned int size,
			   unsigned int align, slab_flags_t flags,
			   unsigned int user_offset, unsigned int user_size,
			   void (*construct)(void *))
{
	return create_cache(name, size, align, flags, construct);
}
#endif

void kmem_cache_destroy(struct kmem_cache *cache)
{
	if (!cache)
		return;
	if (cache->typesafe_by_rcu)
		rcu_barrier();
	sim_kmem_cache_destroy(cache->simulated);
	kfree(cache);
}

unsigned int kmem_cache_size(struct kmem_cache *cache)
{
	return cache->size;
}

static __used void *allocate_from(struct kmem_cache *cache, gfp_t flags)
{
	return sim_kmem_cache_alloc(cache->simulated, scoped_gfp(flags));
}
ALIAS(kmem_cache_alloc, allocate_from);
ALIAS(kmem_cache_alloc_noprof, allocate_from);
ALIAS(kmem_cache_alloc_node, allocate_from);
ALIAS(kmem_cache_alloc_node_noprof, allocate_from);

static __used void *allocate_listed(struct kmem_cache *cache,
				    struct list_lru *list, gfp_t flags)
{
	return allocate_from(cache, flags);
}
ALIAS(kmem_cache_alloc_lru, allocate_listed);
ALIAS(kmem_cache_alloc_lru_noprof, allocate_listed);

struct late_free {
	struct rcu_head rcu;
	void *cache;
	void *object;
};

static void free_late(struct rcu_head *head)
{
	struct late_free *late = container_of(head, struct late_free, rcu);

	sim_kmem_cache_free(late->cache, late->object);
	kfree(late);
}

void kmem_cache_free(struct kmem_cache *cache, void *object)
{
	struct late_free *late;

	if (!cache->typesafe_by_rcu)
		return sim_kmem_cache_free(cache->simulated, object);
	/* Readers may still look at it. */
	late = verbsim_allocate(sizeof(*late));
	late->cache = cache->simulated;
	late->object = object;
	call_rcu(&late->rcu, free_late);
}

void kmem_cache_free_bulk(struct kmem_cache *cache, size_t count,
			  void **objects)
{
	while (count--)
		cache ? kmem_cache_free(cache, objects[count]) :
			kfree(objects[count]);
}

/* Some versions want the count back, and some a bool. */
static __used size_t allocate_many(struct kmem_cache *cache, gfp_t flags,
				   size_t count, void **objects)
{
	for (size_t done = 0; done < count; done++) {
		objects[done] = allocate_from(cache, flags);
		if (!objects[done]) {
			kmem_cache_free_bulk(cache, done, objects);
			return 0;
		}
	}
	return LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0) ? count : 1;
}
ALIAS(kmem_cache_alloc_bulk, allocate_many);
ALIAS(kmem_cache_alloc_bulk_noprof, allocate_many);

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)
/* A sheaf promises objects. Each is allocated only when it is taken, and that cannot fail. */
struct slab_sheaf {
	unsigned int size;
};

int kmem_cache_refill_sheaf(struct kmem_cache *cache, gfp_t flags,
			    struct slab_sheaf **sheaf, unsigned int size)
{
	*sheaf = *sheaf ?: allocate(sizeof(**sheaf), flags | __GFP_ZERO);
	if (!*sheaf)
		return -ENOMEM;
	(*sheaf)->size = max((*sheaf)->size, size);
	return 0;
}

struct slab_sheaf *kmem_cache_prefill_sheaf(struct kmem_cache *cache,
					    gfp_t flags, unsigned int size)
{
	struct slab_sheaf *sheaf = NULL;

	kmem_cache_refill_sheaf(cache, flags, &sheaf, size);
	return sheaf;
}

void *kmem_cache_alloc_from_sheaf_noprof(struct kmem_cache *cache, gfp_t flags,
					 struct slab_sheaf *sheaf)
{
	if (!sheaf->size)
		return NULL;
	sheaf->size--;
	return allocate_from(cache, (flags & __GFP_ZERO) | __GFP_NOFAIL);
}

unsigned int kmem_cache_sheaf_size(struct slab_sheaf *sheaf)
{
	return sheaf->size;
}

void kmem_cache_return_sheaf(struct kmem_cache *cache, gfp_t flags,
			     struct slab_sheaf *sheaf)
{
	kfree(sheaf);
}
#endif

static __used void *allocate_virtual(unsigned long size, gfp_t flags)
{
	return flags & __GFP_ZERO ? sim_vzalloc(size) : sim_vmalloc(size);
}
ALIAS(__vmalloc, allocate_virtual);
ALIAS(__vmalloc_noprof, allocate_virtual);
ALIAS(vmalloc_huge, allocate_virtual);
ALIAS(vmalloc_huge_noprof, allocate_virtual);
ALIAS(vmalloc_huge_node_noprof, allocate_virtual);

static __used void *allocate_in_range(unsigned long size, unsigned long align,
				      unsigned long start, unsigned long end,
				      gfp_t flags)
{
	return allocate_virtual(size, flags);
}
ALIAS(__vmalloc_node_range, allocate_in_range);
ALIAS(__vmalloc_node_range_noprof, allocate_in_range);

FORWARD(vmalloc_noprof, vmalloc);
FORWARD(vmalloc_node, vmalloc);
FORWARD(vmalloc_node_noprof, vmalloc);
FORWARD(vzalloc_noprof, vzalloc);
FORWARD(vzalloc_node, vzalloc);
FORWARD(vzalloc_node_noprof, vzalloc);
FORWARD(vmalloc_user_noprof, vmalloc_user);
FORWARD(vfree_atomic, kvfree);
FORWARD(is_vmalloc_or_module_addr, is_vmalloc_addr);

/* The tables are as small as their users allow, since walking and resetting them is part of a schedule. */
static __used void *allocate_hash_table(const char *name,
					unsigned long bucket_size,
					unsigned long buckets, int scale,
					int flags, unsigned int *shift,
					unsigned int *mask, unsigned long least,
					unsigned long most)
{
	buckets = roundup_pow_of_two(max3(buckets, least, 256UL));
	if (shift)
		*shift = ilog2(buckets);
	if (mask)
		*mask = buckets - 1;
	return sim_kvmalloc(buckets * bucket_size, GFP_KERNEL | __GFP_ZERO);
}
ALIAS(alloc_large_system_hash, allocate_hash_table);
