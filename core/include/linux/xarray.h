/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bug.h>
#include <linux/err.h>
#include <linux/gfp.h>
#include <linux/limits.h>
#include <linux/rcupdate.h>
#include <linux/spinlock.h>

#include "../../abi/xarray.h"

#define XA_MARK_MAX XA_MARK_2
#define XA_FREE_MARK XA_MARK_0
#define XA_ZERO_ENTRY ((void *)VERBSIM_XA_ZERO)
#define XA_ERROR(error) ((void *)((long)(error)*4 + 2))
#define XA_LIMIT(least, most) ((struct xa_limit){ .min = least, .max = most })
#define xa_limit_32b XA_LIMIT(0, UINT_MAX)
#define xa_limit_31b XA_LIMIT(0, INT_MAX)
#define xa_limit_16b XA_LIMIT(0, USHRT_MAX)

#define XARRAY_INIT(name, flags)                               \
	{                                                      \
		.xa_lock = __SPIN_LOCK_UNLOCKED(name.xa_lock), \
		.xa_flags = flags                              \
	}
#define DEFINE_XARRAY_FLAGS(name, flags) \
	struct xarray name = XARRAY_INIT(name, flags)
#define DEFINE_XARRAY(name) DEFINE_XARRAY_FLAGS(name, 0)
#define DEFINE_XARRAY_ALLOC(name) DEFINE_XARRAY_FLAGS(name, XA_FLAGS_ALLOC)
#define DEFINE_XARRAY_ALLOC1(name) DEFINE_XARRAY_FLAGS(name, XA_FLAGS_ALLOC1)

/* As in Linux, the arrays that one source file initialises share a lock class. */
static __always_inline void xa_init_flags(struct xarray *xa, gfp_t flags)
{
	spin_lock_init(&xa->xa_lock);
	xa->xa_flags = flags;
	xa->guard = 0;
	xa->xa_head = NULL;
}

#define xa_init(xa) xa_init_flags(xa, 0)

/* The two low bits of an entry say what it is. */
#define xa_mk_value(value) ((void *)((unsigned long)(value) << 1 | 1))
#define xa_to_value(entry) ((unsigned long)(entry) >> 1)
#define xa_is_value(entry) ((bool)((unsigned long)(entry)&1))
#define xa_tag_pointer(pointer, tag) \
	((void *)((unsigned long)(pointer) | (tag)))
#define xa_untag_pointer(entry) ((void *)((unsigned long)(entry) & ~3UL))
#define xa_pointer_tag(entry) ((unsigned int)((unsigned long)(entry)&3))
#define xa_is_internal(entry) (xa_pointer_tag(entry) == 2)
#define xa_is_zero(entry) ((const void *)(entry) == XA_ZERO_ENTRY)

static __always_inline int xa_err(const void *entry)
{
	long error = (long)entry >> 2;

	return xa_is_internal(entry) && error < 0 && error >= -MAX_ERRNO ?
		       error :
		       0;
}

#define xa_is_err(entry) (xa_err(entry) != 0)

#define xa_trylock(xa) spin_trylock(&(xa)->xa_lock)
#define xa_lock(xa) spin_lock(&(xa)->xa_lock)
#define xa_unlock(xa) spin_unlock(&(xa)->xa_lock)
#define xa_lock_bh(xa) spin_lock_bh(&(xa)->xa_lock)
#define xa_unlock_bh(xa) spin_unlock_bh(&(xa)->xa_lock)
#define xa_lock_irq(xa) spin_lock_irq(&(xa)->xa_lock)
#define xa_unlock_irq(xa) spin_unlock_irq(&(xa)->xa_lock)
#define xa_lock_irqsave(xa, flags) spin_lock_irqsave(&(xa)->xa_lock, flags)
#define xa_unlock_irqrestore(xa, flags) \
	spin_unlock_irqrestore(&(xa)->xa_lock, flags)
#define xa_lock_nested(xa, subclass) spin_lock_nested(&(xa)->xa_lock, subclass)

#define __xa_masked(mask, operation, xa, gfp, ...)              \
	({                                                      \
		struct xarray *__array = (xa);                  \
		gfp_t __gfp = (gfp);                            \
		might_alloc(__gfp);                             \
		xa_lock_##mask(__array);                        \
		__auto_type __outcome =                         \
			operation(__array, __VA_ARGS__, __gfp); \
		xa_unlock_##mask(__array);                      \
		__outcome;                                      \
	})
#define __xa_erase_gfp(xa, index, gfp) __xa_erase(xa, index)

#define xa_store_bh(xa, index, entry, gfp) \
	__xa_masked(bh, __xa_store, xa, gfp, index, entry)
#define xa_store_irq(xa, index, entry, gfp) \
	__xa_masked(irq, __xa_store, xa, gfp, index, entry)
#define xa_erase_bh(xa, index) __xa_masked(bh, __xa_erase_gfp, xa, 0, index)
#define xa_erase_irq(xa, index) __xa_masked(irq, __xa_erase_gfp, xa, 0, index)
#define xa_cmpxchg_bh(xa, index, old, entry, gfp) \
	__xa_masked(bh, __xa_cmpxchg, xa, gfp, index, old, entry)
#define xa_cmpxchg_irq(xa, index, old, entry, gfp) \
	__xa_masked(irq, __xa_cmpxchg, xa, gfp, index, old, entry)
#define xa_insert_bh(xa, index, entry, gfp) \
	__xa_masked(bh, __xa_insert, xa, gfp, index, entry)
#define xa_insert_irq(xa, index, entry, gfp) \
	__xa_masked(irq, __xa_insert, xa, gfp, index, entry)
#define xa_alloc_bh(xa, id, entry, limit, gfp) \
	__xa_masked(bh, __xa_alloc, xa, gfp, id, entry, limit)
#define xa_alloc_irq(xa, id, entry, limit, gfp) \
	__xa_masked(irq, __xa_alloc, xa, gfp, id, entry, limit)
#define xa_alloc_cyclic_bh(xa, id, entry, limit, next, gfp) \
	__xa_masked(bh, __xa_alloc_cyclic, xa, gfp, id, entry, limit, next)
#define xa_alloc_cyclic_irq(xa, id, entry, limit, next, gfp) \
	__xa_masked(irq, __xa_alloc_cyclic, xa, gfp, id, entry, limit, next)

#define xa_reserve(xa, index, gfp) \
	xa_err(xa_cmpxchg(xa, index, NULL, XA_ZERO_ENTRY, gfp))
#define xa_reserve_bh(xa, index, gfp) \
	xa_err(xa_cmpxchg_bh(xa, index, NULL, XA_ZERO_ENTRY, gfp))
#define xa_reserve_irq(xa, index, gfp) \
	xa_err(xa_cmpxchg_irq(xa, index, NULL, XA_ZERO_ENTRY, gfp))
#define xa_release(xa, index) \
	((void)xa_cmpxchg(xa, index, XA_ZERO_ENTRY, NULL, 0))

#define __xa_walk(xa, index, entry, first, last, filter)                 \
	for (index = (first), entry = xa_find(xa, &index, last, filter); \
	     entry; entry = xa_find_after(xa, &index, last, filter))
#define xa_for_each_range(xa, index, entry, first, last) \
	__xa_walk(xa, index, entry, first, last, XA_PRESENT)
#define xa_for_each_start(xa, index, entry, first) \
	__xa_walk(xa, index, entry, first, ULONG_MAX, XA_PRESENT)
#define xa_for_each(xa, index, entry) \
	__xa_walk(xa, index, entry, 0, ULONG_MAX, XA_PRESENT)
#define xa_for_each_marked(xa, index, entry, filter) \
	__xa_walk(xa, index, entry, 0, ULONG_MAX, filter)

#define XA_STATE(name, array, index) \
	struct xa_state name = { .xa = (array), .xa_index = (index) }

#define xas_lock(xas) xa_lock((xas)->xa)
#define xas_unlock(xas) xa_unlock((xas)->xa)
#define xas_lock_bh(xas) xa_lock_bh((xas)->xa)
#define xas_unlock_bh(xas) xa_unlock_bh((xas)->xa)
#define xas_lock_irq(xas) xa_lock_irq((xas)->xa)
#define xas_unlock_irq(xas) xa_unlock_irq((xas)->xa)
#define xas_lock_irqsave(xas, flags) xa_lock_irqsave((xas)->xa, flags)
#define xas_unlock_irqrestore(xas, flags) xa_unlock_irqrestore((xas)->xa, flags)

#define xas_error(xas) ((xas)->error)
#define xas_set_err(xas, code) ((void)((xas)->error = (code)))
#define xas_retry(xas, entry) ((void)(xas), xa_is_zero(entry))
#define xas_find(xas, max) xas_find_marked(xas, max, XA_PRESENT)
#define xas_next_entry xas_find
#define xas_next_marked xas_find_marked
#define xas_get_mark(xas, mark) xa_get_mark((xas)->xa, (xas)->xa_index, mark)
#define xas_set_mark(xas, mark) __xa_set_mark((xas)->xa, (xas)->xa_index, mark)
#define xas_clear_mark(xas, mark) \
	__xa_clear_mark((xas)->xa, (xas)->xa_index, mark)
#define xas_for_each_marked(xas, entry, max, mark) \
	while ((entry = xas_find_marked(xas, max, mark)))
#define xas_for_each(xas, entry, max) \
	xas_for_each_marked(xas, entry, max, XA_PRESENT)

static __always_inline void xas_reset(struct xa_state *xas)
{
	xas->error = 0;
	xas->visited = false;
}

static __always_inline void xas_set(struct xa_state *xas, unsigned long index)
{
	xas->xa_index = index;
	xas_reset(xas);
}

static __always_inline void xas_pause(struct xa_state *xas)
{
	if (xas->visited && !xas->error && xas->xa_index != ULONG_MAX)
		xas_set(xas, xas->xa_index + 1);
}

static __always_inline void *xas_next(struct xa_state *xas)
{
	xas->xa_index += xas->visited;
	return xas_load(xas);
}

static __always_inline void *xas_prev(struct xa_state *xas)
{
	xas->xa_index -= xas->visited;
	return xas_load(xas);
}

/* A store never lacks memory here, so only xas_set_err() leads to a retry. */
static __always_inline bool xas_nomem(struct xa_state *xas, gfp_t gfp)
{
	if (xas->error != -ENOMEM)
		return false;
	might_alloc(gfp);
	xas_reset(xas);
	return true;
}
