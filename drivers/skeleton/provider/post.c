// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns work requests into WQEs. */
#include "provider.h"

static bool skeleton_wq_full(struct skeleton_wq *wq)
{
	/* Pairs with skeleton_retire(), before which the ID is read. */
	uint32_t tail = atomic_load_explicit(&wq->tail, memory_order_acquire);

	return wq->head - tail >= wq->depth;
}

static int skeleton_set_sges(struct skeleton_sge *to,
			     const struct ibv_sge *from, unsigned int count)
{
	unsigned int i;

	if (count > SKELETON_MAX_SGE)
		return EINVAL;

	for (i = 0; i < count; i++) {
		to[i].addr = htole64(from[i].addr);
		to[i].length = htole32(from[i].length);
		to[i].lkey = htole32(from[i].lkey);
	}
	return 0;
}

static int skeleton_set_list(struct skeleton_send_wqe *wqe,
			     const struct ibv_send_wr *wr)
{
	wqe->count = wr->num_sge;
	return skeleton_set_sges(wqe->sge, wr->sg_list, wr->num_sge);
}

static int skeleton_set_payload(struct skeleton_send_wqe *wqe,
				const struct ibv_send_wr *wr)
{
	const struct ibv_sge *sge;
	int i;

	if (!(wr->send_flags & IBV_SEND_INLINE))
		return skeleton_set_list(wqe, wr);

	wqe->flags |= SKELETON_WQE_INLINE;
	for (i = 0; i < wr->num_sge; i++) {
		sge = &wr->sg_list[i];
		if (sge->length > sizeof(wqe->data) - wqe->count)
			return EINVAL;

		memcpy(wqe->data + wqe->count, (void *)(uintptr_t)sge->addr,
		       sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static void skeleton_set_rdma(struct skeleton_send_wqe *wqe,
			      const struct ibv_send_wr *wr)
{
	wqe->remote.addr = htole64(wr->wr.rdma.remote_addr);
	wqe->remote.rkey = htole32(wr->wr.rdma.rkey);
}

static void skeleton_set_atomic(struct skeleton_send_wqe *wqe,
				const struct ibv_send_wr *wr)
{
	wqe->remote.addr = htole64(wr->wr.atomic.remote_addr);
	wqe->remote.rkey = htole32(wr->wr.atomic.rkey);
	wqe->remote.compare_add = htole64(wr->wr.atomic.compare_add);
	wqe->remote.swap = htole64(wr->wr.atomic.swap);
}

static int skeleton_set_datagram(struct skeleton_send_wqe *wqe,
				 const struct ibv_send_wr *wr)
{
	if (!wr->wr.ud.ah ||
	    (wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM))
		return EINVAL;

	wqe->ud.av = to_ah(wr->wr.ud.ah)->av;
	wqe->ud.qpn = htole32(wr->wr.ud.remote_qpn);
	wqe->ud.qkey = htole32(wr->wr.ud.remote_qkey);
	return 0;
}

static int skeleton_set_operation(struct skeleton_send_wqe *wqe,
				  const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		wqe->opcode = SKELETON_OP_SEND;
		return skeleton_set_payload(wqe, wr);
	case IBV_WR_SEND_WITH_IMM:
		wqe->opcode = SKELETON_OP_SEND_IMM;
		wqe->imm = wr->imm_data;
		return skeleton_set_payload(wqe, wr);
	case IBV_WR_SEND_WITH_INV:
		wqe->opcode = SKELETON_OP_SEND_INV;
		wqe->key = htole32(wr->invalidate_rkey);
		return skeleton_set_payload(wqe, wr);
	case IBV_WR_RDMA_WRITE:
		wqe->opcode = SKELETON_OP_WRITE;
		skeleton_set_rdma(wqe, wr);
		return skeleton_set_payload(wqe, wr);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		wqe->opcode = SKELETON_OP_WRITE_IMM;
		wqe->imm = wr->imm_data;
		skeleton_set_rdma(wqe, wr);
		return skeleton_set_payload(wqe, wr);
	case IBV_WR_RDMA_READ:
		wqe->opcode = SKELETON_OP_READ;
		skeleton_set_rdma(wqe, wr);
		return skeleton_set_list(wqe, wr);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		wqe->opcode = SKELETON_OP_COMPARE_SWAP;
		skeleton_set_atomic(wqe, wr);
		return skeleton_set_list(wqe, wr);
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		wqe->opcode = SKELETON_OP_FETCH_ADD;
		skeleton_set_atomic(wqe, wr);
		return skeleton_set_list(wqe, wr);
	case IBV_WR_LOCAL_INV:
		wqe->opcode = SKELETON_OP_LOCAL_INV;
		wqe->key = htole32(wr->invalidate_rkey);
		return 0;
	default:
		return EINVAL;
	}
}

static int skeleton_add_send(struct skeleton_qp *qp,
			     const struct ibv_send_wr *wr)
{
	uint32_t slot = qp->sq.head & (qp->sq.depth - 1);
	struct skeleton_send_wqe *wqe = qp->sq.wqes;
	int err;

	if (qp->ibqp.state < IBV_QPS_RTS)
		return EINVAL;
	if (skeleton_wq_full(&qp->sq))
		return ENOMEM;

	wqe += slot;
	memset(wqe, 0, sizeof(*wqe));
	if (wr->send_flags & IBV_SEND_SIGNALED)
		wqe->flags |= SKELETON_WQE_SIGNALED;
	if (wr->send_flags & IBV_SEND_SOLICITED)
		wqe->flags |= SKELETON_WQE_SOLICITED;
	if (wr->send_flags & IBV_SEND_FENCE)
		wqe->flags |= SKELETON_WQE_FENCE;

	if (qp->ibqp.qp_type == IBV_QPT_UD) {
		err = skeleton_set_datagram(wqe, wr);
		if (err)
			return err;
	}

	err = skeleton_set_operation(wqe, wr);
	if (err)
		return err;

	qp->sq.wr_ids[slot] = wr->wr_id;
	qp->sq.head++;
	return 0;
}

static int skeleton_add_recv(struct skeleton_qp *qp,
			     const struct ibv_recv_wr *wr)
{
	uint32_t slot = qp->rq.head & (qp->rq.depth - 1);
	struct skeleton_recv_wqe *wqe = qp->rq.wqes;
	int err;

	if (qp->ibqp.state == IBV_QPS_RESET)
		return EINVAL;
	if (skeleton_wq_full(&qp->rq))
		return ENOMEM;

	wqe += slot;
	memset(wqe, 0, sizeof(*wqe));
	err = skeleton_set_sges(wqe->sge, wr->sg_list, wr->num_sge);
	if (err)
		return err;

	qp->rq.wr_ids[slot] = wr->wr_id;
	qp->rq.head++;
	return 0;
}

int skeleton_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		       struct ibv_send_wr **bad_wr)
{
	struct skeleton_qp *qp = to_qp(ibqp);
	uint32_t first;
	int err = 0;

	pthread_spin_lock(&qp->sq.lock);
	for (first = qp->sq.head; wr; wr = wr->next) {
		err = skeleton_add_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->sq.head != first)
		skeleton_ring(ibqp->context, SKELETON_DB_SEND, ibqp->qp_num,
			      qp->sq.head);
	pthread_spin_unlock(&qp->sq.lock);
	return err;
}

int skeleton_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr)
{
	struct skeleton_qp *qp = to_qp(ibqp);
	uint32_t first;
	int err = 0;

	pthread_spin_lock(&qp->rq.lock);
	for (first = qp->rq.head; wr; wr = wr->next) {
		err = skeleton_add_recv(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->rq.head != first)
		skeleton_ring(ibqp->context, SKELETON_DB_RECV, ibqp->qp_num,
			      qp->rq.head);
	pthread_spin_unlock(&qp->rq.lock);
	return err;
}
