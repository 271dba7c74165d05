/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/xarray.h>

#define IDA_INIT(name)                                                      \
	{                                                                   \
		.xa = XARRAY_INIT(name, XA_FLAGS_LOCK_IRQ | XA_FLAGS_ALLOC) \
	}
#define DEFINE_IDA(name) struct ida name = IDA_INIT(name)

#define ida_init(ida) \
	xa_init_flags(&(ida)->xa, XA_FLAGS_LOCK_IRQ | XA_FLAGS_ALLOC)
#define ida_destroy(ida) xa_destroy(&(ida)->xa)
#define ida_is_empty(ida) xa_empty(&(ida)->xa)
#define ida_alloc(ida, gfp) ida_alloc_range(ida, 0, ~0U, gfp)
#define ida_alloc_min(ida, least, gfp) ida_alloc_range(ida, least, ~0U, gfp)
#define ida_alloc_max(ida, most, gfp) ida_alloc_range(ida, 0, most, gfp)
#define ida_simple_get(ida, start, end, gfp) \
	ida_alloc_range(ida, start, (end)-1, gfp)
#define ida_simple_remove ida_free

#define IDR_INIT_BASE(name, base)                            \
	{                                                    \
		.idr_rt = XARRAY_INIT(name, XA_FLAGS_ALLOC), \
		.idr_base = (base)                           \
	}
#define IDR_INIT(name) IDR_INIT_BASE(name, 0)
#define DEFINE_IDR(name) struct idr name = IDR_INIT(name)

static __always_inline void idr_init_base(struct idr *idr, int base)
{
	xa_init_flags(&idr->idr_rt, XA_FLAGS_ALLOC);
	idr->idr_base = base;
	idr->idr_next = 0;
	idr->writers = 0;
}

#define idr_init(idr) idr_init_base(idr, 0)
#define idr_is_empty(idr) xa_empty(&(idr)->idr_rt)
#define idr_get_cursor(idr) READ_ONCE((idr)->idr_next)
#define idr_set_cursor(idr, id) WRITE_ONCE((idr)->idr_next, id)
#define idr_lock(idr) xa_lock(&(idr)->idr_rt)
#define idr_unlock(idr) xa_unlock(&(idr)->idr_rt)
#define idr_preload(gfp) (might_alloc(gfp), preempt_disable())
#define idr_preload_end() preempt_enable()
#define idr_get_next_ul(idr, id) \
	xa_find(&(idr)->idr_rt, id, ULONG_MAX, XA_PRESENT)

static __always_inline void *idr_get_next(struct idr *idr, int *id)
{
	unsigned long index = *id;
	void *entry = xa_find(&idr->idr_rt, &index, INT_MAX, XA_PRESENT);

	if (entry)
		*id = index;
	return entry;
}

#define idr_for_each_entry_continue(idr, entry, id) \
	for (; (entry = idr_get_next(idr, (int *)&(id))); id += 1U)
#define idr_for_each_entry(idr, entry, id) \
	for (id = 0; (entry = idr_get_next(idr, (int *)&(id))); id += 1U)

static __always_inline int
idr_for_each(const struct idr *idr,
	     int (*visit)(int id, void *entry, void *data), void *data)
{
	void *entry;
	int id;

	idr_for_each_entry((struct idr *)idr, entry, id) {
		int result = visit(id, entry, data);

		if (result)
			return result;
	}
	return 0;
}
