/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider for libibverbs. Queues are in the process's own memory and
 * doorbells in a mapped page, so posting and polling never enter the kernel.
 *
 * A work queue's lock comes before its CQ's.
 */
#ifndef SKELETON_PROVIDER_H
#define SKELETON_PROVIDER_H

#include <infiniband/driver.h>
#include <pthread.h>
#include <util/mmio.h>
#include <util/udma_barrier.h>

#include "skeleton_abi.h"
#include "skeleton_hw.h"

/* A doorbell has room for this many numbers. */
#define SKELETON_QPNS (1 << (32 - SKELETON_DB_NUMBER_SHIFT))

struct skeleton_context {
	struct verbs_context ibctx;
	void *doorbells;
	/* A QP is here from before its first CQE until its last is purged. */
	struct skeleton_qp *qps[SKELETON_QPNS];
};

/* Zeroed pages that the kernel pins. */
struct skeleton_buf {
	void *addr;
	size_t size;
};

struct skeleton_ah {
	struct ibv_ah ibah;
	struct skeleton_av av;
};

struct skeleton_cq {
	struct ibv_cq ibcq;
	struct skeleton_buf buf;
	uint32_t cqn;
	uint32_t depth;
	/* Guards the ring, @consumed, and the @tail of its work queues. */
	pthread_spinlock_t lock;
	uint32_t consumed;
};

struct skeleton_wq {
	void *wqes;
	uint64_t *wr_ids;
	uint32_t depth;
	/* Guards @head, and the free part of @wqes and @wr_ids. */
	pthread_spinlock_t lock;
	/* Running counts. Posting reads @tail without the CQ's lock. */
	uint32_t head;
	atomic_uint tail;
};

struct skeleton_qp {
	struct ibv_qp ibqp;
	struct skeleton_buf buf;
	struct skeleton_wq sq;
	struct skeleton_wq rq;
};

static inline struct skeleton_context *to_context(struct ibv_context *ibctx)
{
	return container_of(ibctx, struct skeleton_context, ibctx.context);
}

static inline struct skeleton_ah *to_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct skeleton_ah, ibah);
}

static inline struct skeleton_cq *to_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct skeleton_cq, ibcq);
}

static inline struct skeleton_qp *to_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct skeleton_qp, ibqp);
}

static inline void skeleton_ring(struct ibv_context *ibctx, uint32_t doorbell,
				 uint32_t number, uint16_t count)
{
	/* The device may read the queue as soon as it hears. */
	udma_to_device_barrier();
	mmio_write32(to_context(ibctx)->doorbells + doorbell,
		     number << SKELETON_DB_NUMBER_SHIFT | count);
}

/* cq.c */
struct ibv_cq *skeleton_create_cq(struct ibv_context *ibctx, int cqe,
				  struct ibv_comp_channel *channel, int vector);
int skeleton_destroy_cq(struct ibv_cq *ibcq);
int skeleton_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc);
int skeleton_req_notify_cq(struct ibv_cq *ibcq, int solicited_only);
void skeleton_cq_purge(struct skeleton_cq *cq, uint32_t qpn);

/* device.c */
int skeleton_buf_alloc(struct skeleton_buf *buf, size_t size);
void skeleton_buf_free(struct skeleton_buf *buf);

/* post.c */
int skeleton_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		       struct ibv_send_wr **bad_wr);
int skeleton_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr);

/* qp.c */
struct ibv_qp *skeleton_create_qp(struct ibv_pd *pd,
				  struct ibv_qp_init_attr *init);
int skeleton_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int skeleton_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		      struct ibv_qp_init_attr *init);
int skeleton_destroy_qp(struct ibv_qp *ibqp);

#endif /* SKELETON_PROVIDER_H */
