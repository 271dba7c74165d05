/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Completion queues. */

#include "../irq_poll.h"
#include "../time.h"
#include "../workqueue.h"
#include "event.h"
#include "restrack.h"
#include "wr.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*ib_comp_handler)(struct ib_cq *cq, void *cq_context);

enum ib_poll_context {
	IB_POLL_SOFTIRQ,
	IB_POLL_WORKQUEUE,
	IB_POLL_UNBOUND_WORKQUEUE,
	IB_POLL_LAST_POOL_TYPE = IB_POLL_UNBOUND_WORKQUEUE,
	IB_POLL_DIRECT,
};

enum ib_cq_notify_flags {
	IB_CQ_SOLICITED = 1 << 0,
	IB_CQ_NEXT_COMP = 1 << 1,
	IB_CQ_SOLICITED_MASK = IB_CQ_SOLICITED | IB_CQ_NEXT_COMP,
	IB_CQ_REPORT_MISSED_EVENTS = 1 << 2,
};

enum ib_cq_attr_mask { IB_CQ_MODERATE = 1 << 0 };

struct ib_cq_init_attr {
	unsigned int cqe;
	u32 comp_vector;
	u32 flags;
};

/* The consumer's handlers. Those that the driver calls check its contract, then call these. */
struct verbsim_cq_handlers {
	ib_comp_handler completion;
	void (*event)(struct ib_event *event, void *cq_context);
	/* The call of @completion that is under way, and its guard. */
	const void *running;
	unsigned int guard;
};

struct ib_cq {
	struct ib_device *device;
	struct ib_ucq_object *uobject;
	ib_comp_handler comp_handler;
	void (*event_handler)(struct ib_event *event, void *cq_context);
	void *cq_context;
	int cqe;
	unsigned int cqe_used;
	atomic_t usecnt;
	enum ib_poll_context poll_ctx;
	struct ib_wc *wc;
	struct list_head pool_entry;
	union {
		struct irq_poll iop;
		struct work_struct work;
	};
	struct workqueue_struct *comp_wq;
	ktime_t timestamp;
	u8 interrupt : 1;
	u8 shared : 1;
	unsigned int comp_vector;
	struct rdma_restrack_entry res;
	struct verbsim_cq_handlers consumer;
};

struct ib_cq *
ib_create_cq(struct ib_device *device, ib_comp_handler comp_handler,
	     void (*event_handler)(struct ib_event *event, void *cq_context),
	     void *cq_context, const struct ib_cq_init_attr *attr,
	     const char *module_name);
void ib_destroy_cq(struct ib_cq *cq);
int ib_destroy_cq_user(struct ib_cq *cq, struct ib_udata *udata);
int ib_resize_cq(struct ib_cq *cq, int cqe);
int rdma_set_cq_moderation(struct ib_cq *cq, u16 count, u16 period);
int ib_poll_cq(struct ib_cq *cq, int num_entries, struct ib_wc *wc);
/* Takes a set of ib_cq_notify_flags. */
int ib_req_notify_cq(struct ib_cq *cq, int flags);

/* CQs that the core polls, calling each request's ib_cqe. */
struct ib_cq *ib_alloc_cq(struct ib_device *device, void *cq_context,
			  int nr_cqe, int comp_vector,
			  enum ib_poll_context poll_ctx,
			  const char *module_name);
struct ib_cq *ib_alloc_cq_any(struct ib_device *device, void *cq_context,
			      int nr_cqe, enum ib_poll_context poll_ctx,
			      const char *module_name);
void ib_free_cq(struct ib_cq *cq);
int ib_process_cq_direct(struct ib_cq *cq, int budget);

struct ib_cq *ib_cq_pool_get(struct ib_device *device, unsigned int nr_cqe,
			     int comp_vector_hint,
			     enum ib_poll_context poll_ctx);
void ib_cq_pool_put(struct ib_cq *cq, unsigned int nr_cqe);
/* The core calls this once a device's clients are gone. */
void ib_cq_pool_cleanup(struct ib_device *device);

#ifdef __cplusplus
}
#endif
