/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Shared receive queues. */

#include "event.h"
#include "restrack.h"
#include "wr.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_srq_type { IB_SRQT_BASIC, IB_SRQT_XRC, IB_SRQT_TM };

enum ib_srq_attr_mask { IB_SRQ_MAX_WR = 1 << 0, IB_SRQ_LIMIT = 1 << 1 };

struct ib_srq_attr {
	u32 max_wr;
	u32 max_sge;
	u32 srq_limit;
};

struct ib_srq_init_attr {
	void (*event_handler)(struct ib_event *event, void *srq_context);
	void *srq_context;
	struct ib_srq_attr attr;
	enum ib_srq_type srq_type;
	struct {
		struct ib_cq *cq;
		__extension__ union {
			struct {
				struct ib_xrcd *xrcd;
			} xrc;
			struct {
				u32 max_num_tags;
			} tag_matching;
		};
	} ext;
};

struct ib_srq {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_usrq_object *uobject;
	void (*event_handler)(struct ib_event *event, void *srq_context);
	void *srq_context;
	enum ib_srq_type srq_type;
	atomic_t usecnt;
	struct {
		struct ib_cq *cq;
		struct {
			struct ib_xrcd *xrcd;
			u32 srq_num;
		} xrc;
	} ext;
	struct rdma_restrack_entry res;
	/* The consumer's; event_handler checks the driver's contract, then calls it. */
	void (*registered_event_handler)(struct ib_event *event,
					 void *srq_context);
};

struct ib_srq *ib_create_srq(struct ib_pd *pd, struct ib_srq_init_attr *attr);
struct ib_srq *ib_create_srq_user(struct ib_pd *pd,
				  struct ib_srq_init_attr *attr,
				  struct ib_usrq_object *uobject,
				  struct ib_udata *udata);
/* Takes a set of ib_srq_attr_mask. */
int ib_modify_srq(struct ib_srq *srq, struct ib_srq_attr *attr,
		  unsigned int mask);
int ib_query_srq(struct ib_srq *srq, struct ib_srq_attr *attr);
void ib_destroy_srq(struct ib_srq *srq);
int ib_destroy_srq_user(struct ib_srq *srq, struct ib_udata *udata);
int ib_post_srq_recv(struct ib_srq *srq, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);

static inline __attribute__((always_inline)) bool
ib_srq_has_cq(enum ib_srq_type type)
{
	return type == IB_SRQT_TM || type == IB_SRQT_XRC;
}

#ifdef __cplusplus
}
#endif
