// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queue pairs: their life and their states. */
#include <stdlib.h>
#include <util/util.h>

#include "provider.h"

static void skeleton_wq_init(struct skeleton_wq *wq, uint32_t max_wr)
{
	wq->depth = roundup_pow_of_two(max_wr ? max_wr : 1);
	pthread_spin_init(&wq->lock, PTHREAD_PROCESS_PRIVATE);
}

static int skeleton_alloc_queues(struct skeleton_qp *qp)
{
	size_t sq_size = qp->sq.depth * sizeof(struct skeleton_send_wqe);
	size_t rq_size = qp->rq.depth * sizeof(struct skeleton_recv_wqe);
	int err;

	qp->sq.wr_ids = calloc(qp->sq.depth + qp->rq.depth, sizeof(uint64_t));
	if (!qp->sq.wr_ids)
		return ENOMEM;

	err = skeleton_buf_alloc(&qp->buf, sq_size + rq_size);
	if (err) {
		free(qp->sq.wr_ids);
		return err;
	}

	qp->sq.wqes = qp->buf.addr;
	qp->rq.wqes = qp->buf.addr + sq_size;
	qp->rq.wr_ids = qp->sq.wr_ids + qp->sq.depth;
	return 0;
}

static void skeleton_free_queues(struct skeleton_qp *qp)
{
	skeleton_buf_free(&qp->buf);
	free(qp->sq.wr_ids);
}

struct ibv_qp *skeleton_create_qp(struct ibv_pd *pd,
				  struct ibv_qp_init_attr *init)
{
	struct ib_uverbs_create_qp_resp resp = {};
	struct {
		struct ibv_create_qp core;
		struct skeleton_queue_req own;
	} cmd = {};
	struct skeleton_qp *qp;
	int err;

	if (init->cap.max_send_wr > SKELETON_MAX_WR ||
	    init->cap.max_recv_wr > SKELETON_MAX_WR) {
		errno = EINVAL;
		return NULL;
	}

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	skeleton_wq_init(&qp->sq, init->cap.max_send_wr);
	skeleton_wq_init(&qp->rq, init->cap.max_recv_wr);
	err = skeleton_alloc_queues(qp);
	if (err)
		goto err_free;

	cmd.own.addr = (uintptr_t)qp->buf.addr;
	err = ibv_cmd_create_qp(pd, &qp->ibqp, init, &cmd.core, sizeof(cmd),
				&resp, sizeof(resp));
	if (err)
		goto err_free_queues;

	to_context(pd->context)->qps[qp->ibqp.qp_num] = qp;
	return &qp->ibqp;

err_free_queues:
	skeleton_free_queues(qp);
err_free:
	free(qp);
	errno = err;
	return NULL;
}

/* For a QP that the device has reset or destroyed. */
static void skeleton_wq_reset(struct skeleton_wq *wq, struct ibv_cq *ibcq,
			      uint32_t qpn)
{
	pthread_spin_lock(&wq->lock);
	skeleton_cq_purge(to_cq(ibcq), qpn);
	wq->head = 0;
	atomic_store(&wq->tail, 0);
	pthread_spin_unlock(&wq->lock);
}

static void skeleton_qp_reset(struct skeleton_qp *qp)
{
	skeleton_wq_reset(&qp->sq, qp->ibqp.send_cq, qp->ibqp.qp_num);
	skeleton_wq_reset(&qp->rq, qp->ibqp.recv_cq, qp->ibqp.qp_num);
}

int skeleton_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_modify_qp cmd = {};
	int err;

	err = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));
	if (!err && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		skeleton_qp_reset(to_qp(ibqp));
	return err;
}

int skeleton_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		      struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp cmd;

	return ibv_cmd_query_qp(ibqp, attr, mask, init, &cmd, sizeof(cmd));
}

int skeleton_destroy_qp(struct ibv_qp *ibqp)
{
	struct skeleton_qp *qp = to_qp(ibqp);
	int err;

	err = ibv_cmd_destroy_qp(ibqp);
	if (err)
		return err;

	skeleton_qp_reset(qp);
	skeleton_free_queues(qp);
	free(qp);
	return 0;
}
