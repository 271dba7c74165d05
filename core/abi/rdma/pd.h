/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Protection domains. */

#include "restrack.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_pd_flags { IB_PD_UNSAFE_GLOBAL_RKEY = 1 << 0 };

struct ib_pd {
	u32 local_dma_lkey;
	u32 flags;
	struct ib_device *device;
	struct ib_uobject *uobject;
	atomic_t usecnt;
	u32 unsafe_global_rkey;
	struct ib_mr *__internal_mr;
	struct rdma_restrack_entry res;
};

/* Here and in the other verbs that take a module's name, a macro of the same name supplies it. */
struct ib_pd *ib_alloc_pd(struct ib_device *device, unsigned int flags,
			  const char *module_name);
void ib_dealloc_pd(struct ib_pd *pd);
int ib_dealloc_pd_user(struct ib_pd *pd, struct ib_udata *udata);

#ifdef __cplusplus
}
#endif
