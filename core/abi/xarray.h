/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The xarray, and the ID allocators on top of it. */

#include "locks.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned int xa_mark_t;

enum { XA_MARK_0, XA_MARK_1, XA_MARK_2, XA_PRESENT = 8 };

enum {
	XA_FLAGS_LOCK_IRQ = 1,
	XA_FLAGS_LOCK_BH = 2,
	XA_FLAGS_TRACK_FREE = 4,
	XA_FLAGS_ZERO_BUSY = 8,
	XA_FLAGS_ALLOC_WRAPPED = 16,
	XA_FLAGS_ACCOUNT = 32,
	XA_FLAGS_ALLOC = XA_FLAGS_TRACK_FREE,
	XA_FLAGS_ALLOC1 = XA_FLAGS_TRACK_FREE | XA_FLAGS_ZERO_BUSY,
};

/* The bits of the entry that reserves an index and reads as NULL. */
enum { VERBSIM_XA_ZERO = 257 << 2 | 2 };

struct xarray {
	spinlock_t xa_lock;
	gfp_t xa_flags;
	unsigned int guard;
	/* Null while it is empty. */
	void *xa_head;
};

struct xa_limit {
	u32 max;
	u32 min;
};

void *xa_load(struct xarray *xa, unsigned long index);
void *xa_find(struct xarray *xa, unsigned long *index, unsigned long max,
	      xa_mark_t filter);
void *xa_find_after(struct xarray *xa, unsigned long *index, unsigned long max,
		    xa_mark_t filter);
bool xa_empty(const struct xarray *xa);
bool xa_marked(const struct xarray *xa, xa_mark_t mark);
bool xa_get_mark(struct xarray *xa, unsigned long index, xa_mark_t mark);

void *xa_store(struct xarray *xa, unsigned long index, void *entry, gfp_t gfp);
void *xa_erase(struct xarray *xa, unsigned long index);
void *xa_cmpxchg(struct xarray *xa, unsigned long index, void *old, void *entry,
		 gfp_t gfp);
int xa_insert(struct xarray *xa, unsigned long index, void *entry, gfp_t gfp);
int xa_alloc(struct xarray *xa, u32 *id, void *entry, struct xa_limit limit,
	     gfp_t gfp);
int xa_alloc_cyclic(struct xarray *xa, u32 *id, void *entry,
		    struct xa_limit limit, u32 *next, gfp_t gfp);
void xa_set_mark(struct xarray *xa, unsigned long index, xa_mark_t mark);
void xa_clear_mark(struct xarray *xa, unsigned long index, xa_mark_t mark);
void xa_destroy(struct xarray *xa);

/* The caller holds xa_lock, which these may drop if @gfp lets them sleep. */
void *__xa_store(struct xarray *xa, unsigned long index, void *entry,
		 gfp_t gfp);
void *__xa_erase(struct xarray *xa, unsigned long index);
void *__xa_cmpxchg(struct xarray *xa, unsigned long index, void *old,
		   void *entry, gfp_t gfp);
int __xa_insert(struct xarray *xa, unsigned long index, void *entry, gfp_t gfp);
int __xa_alloc(struct xarray *xa, u32 *id, void *entry, struct xa_limit limit,
	       gfp_t gfp);
int __xa_alloc_cyclic(struct xarray *xa, u32 *id, void *entry,
		      struct xa_limit limit, u32 *next, gfp_t gfp);
void __xa_set_mark(struct xarray *xa, unsigned long index, xa_mark_t mark);
void __xa_clear_mark(struct xarray *xa, unsigned long index, xa_mark_t mark);

/* A cursor. Through it, a reserved index reads as the zero entry. */
struct xa_state {
	struct xarray *xa;
	unsigned long xa_index;
	int error;
	/* The cursor has been at xa_index, so a search goes on after it. */
	bool visited;
};

void *xas_load(struct xa_state *xas);
void *xas_store(struct xa_state *xas, void *entry);
void *xas_find_marked(struct xa_state *xas, unsigned long max, xa_mark_t mark);

struct ida {
	struct xarray xa;
};

int ida_alloc_range(struct ida *ida, unsigned int min, unsigned int max,
		    gfp_t gfp);
void ida_free(struct ida *ida, unsigned int id);

/* Its user does the locking. */
struct idr {
	struct xarray idr_rt;
	unsigned int idr_base;
	unsigned int idr_next;
	/* How many tasks are in the middle of changing it. */
	unsigned int writers;
};

int idr_alloc(struct idr *idr, void *entry, int start, int end, gfp_t gfp);
int idr_alloc_u32(struct idr *idr, void *entry, u32 *id, unsigned long max,
		  gfp_t gfp);
int idr_alloc_cyclic(struct idr *idr, void *entry, int start, int end,
		     gfp_t gfp);
void *idr_find(const struct idr *idr, unsigned long id);
void *idr_remove(struct idr *idr, unsigned long id);
void *idr_replace(struct idr *idr, void *entry, unsigned long id);
void idr_destroy(struct idr *idr);

#ifdef __cplusplus
}
#endif
