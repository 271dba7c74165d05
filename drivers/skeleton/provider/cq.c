// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. */
#include <ccan/array_size.h>
#include <stdlib.h>
#include <util/util.h>

#include "provider.h"

static const enum ibv_wc_status skeleton_wc_statuses[] = {
	[SKELETON_WC_SUCCESS] = IBV_WC_SUCCESS,
	[SKELETON_WC_FLUSHED] = IBV_WC_WR_FLUSH_ERR,
	[SKELETON_WC_LOCAL_LENGTH] = IBV_WC_LOC_LEN_ERR,
	[SKELETON_WC_LOCAL_OPERATION] = IBV_WC_LOC_QP_OP_ERR,
	[SKELETON_WC_LOCAL_PROTECTION] = IBV_WC_LOC_PROT_ERR,
	[SKELETON_WC_LOCAL_ACCESS] = IBV_WC_LOC_ACCESS_ERR,
	[SKELETON_WC_MEMORY_MANAGEMENT] = IBV_WC_MW_BIND_ERR,
	[SKELETON_WC_BAD_RESPONSE] = IBV_WC_BAD_RESP_ERR,
	[SKELETON_WC_REMOTE_REQUEST] = IBV_WC_REM_INV_REQ_ERR,
	[SKELETON_WC_REMOTE_ACCESS] = IBV_WC_REM_ACCESS_ERR,
	[SKELETON_WC_REMOTE_OPERATION] = IBV_WC_REM_OP_ERR,
	[SKELETON_WC_RETRY_EXCEEDED] = IBV_WC_RETRY_EXC_ERR,
	[SKELETON_WC_RNR_EXCEEDED] = IBV_WC_RNR_RETRY_EXC_ERR,
};

static const enum ibv_wc_opcode skeleton_wc_opcodes[] = {
	[SKELETON_OP_SEND] = IBV_WC_SEND,
	[SKELETON_OP_SEND_IMM] = IBV_WC_SEND,
	[SKELETON_OP_SEND_INV] = IBV_WC_SEND,
	[SKELETON_OP_WRITE] = IBV_WC_RDMA_WRITE,
	[SKELETON_OP_WRITE_IMM] = IBV_WC_RDMA_WRITE,
	[SKELETON_OP_READ] = IBV_WC_RDMA_READ,
	[SKELETON_OP_COMPARE_SWAP] = IBV_WC_COMP_SWAP,
	[SKELETON_OP_FETCH_ADD] = IBV_WC_FETCH_ADD,
	[SKELETON_OP_LOCAL_INV] = IBV_WC_LOCAL_INV,
	[SKELETON_OP_RECV] = IBV_WC_RECV,
	[SKELETON_OP_RECV_WRITE_IMM] = IBV_WC_RECV_RDMA_WITH_IMM,
};

struct ibv_cq *skeleton_create_cq(struct ibv_context *ibctx, int cqe,
				  struct ibv_comp_channel *channel, int vector)
{
	struct {
		struct ibv_create_cq core;
		struct skeleton_queue_req own;
	} cmd = {};
	struct {
		struct ib_uverbs_create_cq_resp core;
		struct skeleton_cq_resp own;
	} resp = {};
	struct skeleton_cq *cq;
	size_t size;
	int err;

	if (cqe < 1 || cqe > SKELETON_MAX_CQE) {
		errno = EINVAL;
		return NULL;
	}

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	cq->depth = roundup_pow_of_two(cqe);
	size = cq->depth * sizeof(struct skeleton_cqe);
	err = skeleton_buf_alloc(&cq->buf, size);
	if (err)
		goto err_free;

	cmd.own.addr = (uintptr_t)cq->buf.addr;
	err = ibv_cmd_create_cq(ibctx, cqe, channel, vector, &cq->ibcq,
				&cmd.core, sizeof(cmd), &resp.core,
				sizeof(resp));
	if (err)
		goto err_free_buf;

	cq->cqn = resp.own.cqn;
	pthread_spin_init(&cq->lock, PTHREAD_PROCESS_PRIVATE);
	return &cq->ibcq;

err_free_buf:
	skeleton_buf_free(&cq->buf);
err_free:
	free(cq);
	errno = err;
	return NULL;
}

int skeleton_destroy_cq(struct ibv_cq *ibcq)
{
	struct skeleton_cq *cq = to_cq(ibcq);
	int err;

	err = ibv_cmd_destroy_cq(ibcq);
	if (err)
		return err;

	skeleton_buf_free(&cq->buf);
	free(cq);
	return 0;
}

static struct skeleton_cqe *skeleton_cqe_at(struct skeleton_cq *cq,
					    uint32_t index)
{
	struct skeleton_cqe *ring = cq->buf.addr;

	return &ring[index & (cq->depth - 1)];
}

static struct skeleton_cqe *skeleton_get_cqe(struct skeleton_cq *cq,
					     uint32_t index)
{
	struct skeleton_cqe *cqe = skeleton_cqe_at(cq, index);
	uint8_t phase = __atomic_load_n(&cqe->phase, __ATOMIC_RELAXED);

	if (phase != !(index & cq->depth))
		return NULL;

	/* Read the entry after its phase. */
	udma_from_device_barrier();
	return cqe;
}

/* Frees WQE @index and all before it, and gives its ID. */
static uint64_t skeleton_retire(struct skeleton_wq *wq, uint16_t index)
{
	uint64_t wr_id = wq->wr_ids[index & (wq->depth - 1)];
	uint32_t tail = atomic_load_explicit(&wq->tail, memory_order_relaxed);
	uint16_t unsignaled = index - tail;

	/* From here on, posting may overwrite the ID. */
	atomic_store_explicit(&wq->tail, tail + unsignaled + 1,
			      memory_order_release);
	return wr_id;
}

static void skeleton_read_cqe(struct skeleton_qp *qp,
			      const struct skeleton_cqe *cqe, struct ibv_wc *wc)
{
	bool recv = cqe->flags & SKELETON_CQE_RECV;
	struct skeleton_wq *wq = recv ? &qp->rq : &qp->sq;

	memset(wc, 0, sizeof(*wc));
	wc->wr_id = skeleton_retire(wq, le16toh(cqe->index));
	wc->qp_num = qp->ibqp.qp_num;
	if (cqe->status >= ARRAY_SIZE(skeleton_wc_statuses) ||
	    cqe->opcode >= ARRAY_SIZE(skeleton_wc_opcodes)) {
		wc->status = IBV_WC_GENERAL_ERR;
		return;
	}

	wc->status = skeleton_wc_statuses[cqe->status];
	if (wc->status != IBV_WC_SUCCESS)
		return;

	wc->opcode = skeleton_wc_opcodes[cqe->opcode];
	wc->byte_len = le32toh(cqe->length);
	if (cqe->flags & SKELETON_CQE_IMM) {
		wc->wc_flags |= IBV_WC_WITH_IMM;
		wc->imm_data = cqe->imm;
	} else if (cqe->flags & SKELETON_CQE_INV) {
		wc->wc_flags |= IBV_WC_WITH_INV;
		wc->invalidated_rkey = le32toh(cqe->key);
	}
	if (recv && qp->ibqp.qp_type == IBV_QPT_UD) {
		wc->wc_flags |= IBV_WC_GRH;
		wc->src_qp = le32toh(cqe->src_qpn);
	}
}

int skeleton_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc)
{
	struct skeleton_qp **qps = to_context(ibcq->context)->qps;
	struct skeleton_cq *cq = to_cq(ibcq);
	struct skeleton_cqe *cqe;
	int polled = 0;

	pthread_spin_lock(&cq->lock);
	while (polled < budget && (cqe = skeleton_get_cqe(cq, cq->consumed))) {
		skeleton_read_cqe(qps[le32toh(cqe->qpn) % SKELETON_QPNS], cqe,
				  &wc[polled++]);
		cq->consumed++;
	}
	if (polled)
		skeleton_ring(ibcq->context, SKELETON_DB_CQ_CONSUMED, cq->cqn,
			      cq->consumed);
	pthread_spin_unlock(&cq->lock);
	return polled;
}

int skeleton_req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	struct skeleton_cq *cq = to_cq(ibcq);
	uint32_t doorbell = SKELETON_DB_CQ_ARM;

	if (solicited_only)
		doorbell = SKELETON_DB_CQ_ARM_SOLICITED;

	pthread_spin_lock(&cq->lock);
	skeleton_ring(ibcq->context, doorbell, cq->cqn, cq->consumed);
	pthread_spin_unlock(&cq->lock);
	return 0;
}

/* Drops the CQEs of a QP that makes no more. Older ones move up in place. */
void skeleton_cq_purge(struct skeleton_cq *cq, uint32_t qpn)
{
	struct skeleton_cqe *from, *to;
	uint32_t index, dropped = 0;

	pthread_spin_lock(&cq->lock);
	for (index = cq->consumed; skeleton_get_cqe(cq, index);)
		index++;

	while (index-- != cq->consumed) {
		from = skeleton_cqe_at(cq, index);
		to = skeleton_cqe_at(cq, index + dropped);
		if (le32toh(from->qpn) == qpn)
			dropped++;
		else if (dropped)
			memcpy(to, from, offsetof(struct skeleton_cqe, phase));
	}

	cq->consumed += dropped;
	if (dropped)
		skeleton_ring(cq->ibcq.context, SKELETON_DB_CQ_CONSUMED,
			      cq->cqn, cq->consumed);
	pthread_spin_unlock(&cq->lock);
}
