/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The record of a device's live objects. */

#include "../completion.h"
#include "../refcount.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum rdma_restrack_type {
	RDMA_RESTRACK_PD,
	RDMA_RESTRACK_CQ,
	RDMA_RESTRACK_QP,
	RDMA_RESTRACK_CM_ID,
	RDMA_RESTRACK_MR,
	RDMA_RESTRACK_CTX,
	RDMA_RESTRACK_COUNTER,
	RDMA_RESTRACK_SRQ,
	RDMA_RESTRACK_MAX,
};

struct rdma_restrack_entry {
	bool valid;
	u8 no_track : 1;
	struct kref kref;
	struct completion comp;
	struct task_struct *task;
	const char *kern_name;
	enum rdma_restrack_type type;
	bool user;
	u32 id;
};

int rdma_restrack_count(struct ib_device *device, enum rdma_restrack_type type,
			bool show_details);
int rdma_restrack_get(struct rdma_restrack_entry *res);
int rdma_restrack_put(struct rdma_restrack_entry *res);
struct rdma_restrack_entry *rdma_restrack_get_byid(struct ib_device *device,
						   enum rdma_restrack_type type,
						   u32 id);

/* For whoever makes the object: new, set_name or parent_name, add; then del, or put if it was never added. */
void rdma_restrack_new(struct rdma_restrack_entry *res,
		       enum rdma_restrack_type type);
void rdma_restrack_set_name(struct rdma_restrack_entry *res,
			    const char *module_name);
void rdma_restrack_parent_name(struct rdma_restrack_entry *res,
			       const struct rdma_restrack_entry *parent);
void rdma_restrack_add(struct rdma_restrack_entry *res);
void rdma_restrack_del(struct rdma_restrack_entry *res);

static inline __attribute__((always_inline)) bool
rdma_is_kernel_res(const struct rdma_restrack_entry *res)
{
	return !res->user;
}

#ifdef __cplusplus
}
#endif
