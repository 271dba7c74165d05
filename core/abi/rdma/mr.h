/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Memory regions and windows. */

#include "restrack.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_access_flags {
	IB_ACCESS_LOCAL_WRITE = 1 << 0,
	IB_ACCESS_REMOTE_WRITE = 1 << 1,
	IB_ACCESS_REMOTE_READ = 1 << 2,
	IB_ACCESS_REMOTE_ATOMIC = 1 << 3,
	IB_ACCESS_MW_BIND = 1 << 4,
	IB_ZERO_BASED = 1 << 5,
	IB_ACCESS_ON_DEMAND = 1 << 6,
	IB_ACCESS_HUGETLB = 1 << 7,
	IB_ACCESS_FLUSH_GLOBAL = 1 << 8,
	IB_ACCESS_FLUSH_PERSISTENT = 1 << 9,
	IB_ACCESS_RELAXED_ORDERING = 1 << 20,
	IB_ACCESS_OPTIONAL = 0x3ff << 20,
	IB_ACCESS_SUPPORTED = 0x3ff | IB_ACCESS_OPTIONAL,
};

enum ib_mr_type {
	IB_MR_TYPE_MEM_REG,
	IB_MR_TYPE_SG_GAPS,
	IB_MR_TYPE_DM,
	IB_MR_TYPE_USER,
	IB_MR_TYPE_DMA,
	IB_MR_TYPE_INTEGRITY,
};

enum ib_mr_rereg_flags {
	IB_MR_REREG_TRANS = 1 << 0,
	IB_MR_REREG_PD = 1 << 1,
	IB_MR_REREG_ACCESS = 1 << 2,
	IB_MR_REREG_SUPPORTED = 7,
};

enum ib_uverbs_advise_mr_advice {
	IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH,
	IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE,
	IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
};

enum ib_mw_type { IB_MW_TYPE_1 = 1, IB_MW_TYPE_2 };

struct ib_mr {
	struct ib_device *device;
	struct ib_pd *pd;
	u32 lkey;
	u32 rkey;
	u64 iova;
	u64 length;
	unsigned int page_size;
	enum ib_mr_type type;
	bool need_inval;
	union {
		struct ib_uobject *uobject;
		struct list_head qp_entry;
	};
	struct ib_dm *dm;
	struct ib_sig_attrs *sig_attrs;
	struct rdma_restrack_entry res;
	/* Allocated in the consumer's name, so that a leak points at its line. */
	void *receipt;
};

struct ib_mw {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_uobject *uobject;
	u32 rkey;
	enum ib_mw_type type;
};

int ib_check_mr_access(struct ib_device *device, unsigned int access);
struct ib_mr *ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
			     int access);
struct ib_mr *ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			  u32 max_num_sg);
int ib_dereg_mr(struct ib_mr *mr);
int ib_dereg_mr_user(struct ib_mr *mr, struct ib_udata *udata);

int ib_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int sg_nents,
		 unsigned int *sg_offset, unsigned int page_size);
int ib_sg_to_pages(struct ib_mr *mr, struct scatterlist *sg, int sg_nents,
		   unsigned int *sg_offset,
		   int (*set_page)(struct ib_mr *mr, u64 address));

/* Linux makes windows only for user space. These are the two uverbs commands, without the file. */
struct ib_mw *verbsim_alloc_mw(struct ib_pd *pd, enum ib_mw_type type,
			       struct ib_udata *udata);
int uverbs_dealloc_mw(struct ib_mw *mw);

static inline __attribute__((always_inline)) bool ib_access_writable(int access)
{
	return (access & (IB_ACCESS_MW_BIND | IB_ACCESS_REMOTE_ATOMIC |
			  IB_ACCESS_REMOTE_WRITE | IB_ACCESS_LOCAL_WRITE)) != 0;
}

/* The low byte of a key belongs to the consumer. */
static inline __attribute__((always_inline)) void
ib_update_fast_reg_key(struct ib_mr *mr, u8 key)
{
	mr->lkey = mr->lkey >> 8 << 8 | key;
	mr->rkey = mr->rkey >> 8 << 8 | key;
}

static inline __attribute__((always_inline)) u32 ib_inc_rkey(u32 rkey)
{
	return rkey >> 8 << 8 | (u8)(rkey + 1);
}

#ifdef __cplusplus
}
#endif
