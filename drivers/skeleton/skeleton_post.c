// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns work requests into WQEs. All of this runs in any context. */
#include "skeleton.h"

static bool skeleton_wq_full(struct skeleton_wq *wq)
{
	lockdep_assert_held(&wq->lock);

	/* Pairs with skeleton_retire(), before which the ID is read. */
	return wq->head - smp_load_acquire(&wq->tail) >= wq->depth;
}

static void skeleton_wq_commit(struct skeleton_wq *wq, u64 wr_id)
{
	wq->wr_ids[wq->head & (wq->depth - 1)] = wr_id;
	/* Pairs with skeleton_wq_empty(), after which the ID is read. */
	smp_store_release(&wq->head, wq->head + 1);
}

static int skeleton_set_sges(struct skeleton_sge *to, const struct ib_sge *from,
			     unsigned int count)
{
	unsigned int i;

	if (count > SKELETON_MAX_SGE)
		return -EINVAL;

	for (i = 0; i < count; i++) {
		to[i].addr = cpu_to_le64(from[i].addr);
		to[i].length = cpu_to_le32(from[i].length);
		to[i].lkey = cpu_to_le32(from[i].lkey);
	}
	return 0;
}

static int skeleton_set_list(struct skeleton_send_wqe *wqe,
			     const struct ib_send_wr *wr)
{
	wqe->count = wr->num_sge;
	return skeleton_set_sges(wqe->sge, wr->sg_list, wr->num_sge);
}

static int skeleton_set_payload(struct skeleton_send_wqe *wqe,
				const struct ib_send_wr *wr)
{
	const struct ib_sge *sge;
	int i;

	if (!(wr->send_flags & IB_SEND_INLINE))
		return skeleton_set_list(wqe, wr);

	wqe->flags |= SKELETON_WQE_INLINE;
	for (i = 0; i < wr->num_sge; i++) {
		sge = &wr->sg_list[i];
		if (sge->length > sizeof(wqe->data) - wqe->count)
			return -EINVAL;

		memcpy(wqe->data + wqe->count, (void *)(uintptr_t)sge->addr,
		       sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static void skeleton_set_rdma(struct skeleton_send_wqe *wqe,
			      const struct ib_rdma_wr *wr)
{
	wqe->remote.addr = cpu_to_le64(wr->remote_addr);
	wqe->remote.rkey = cpu_to_le32(wr->rkey);
}

static void skeleton_set_atomic(struct skeleton_send_wqe *wqe,
				const struct ib_atomic_wr *wr)
{
	wqe->remote.addr = cpu_to_le64(wr->remote_addr);
	wqe->remote.rkey = cpu_to_le32(wr->rkey);
	wqe->remote.compare_add = cpu_to_le64(wr->compare_add);
	wqe->remote.swap = cpu_to_le64(wr->swap);
}

static int skeleton_set_reg(struct skeleton_send_wqe *wqe,
			    const struct ib_reg_wr *wr)
{
	struct skeleton_mr *mr = to_skeleton_mr(wr->mr);
	struct skeleton_span *span = &wqe->reg.span;

	if (!mr->pages)
		return -EINVAL;

	wqe->key = cpu_to_le32(wr->key);
	wqe->reg.access = skeleton_access_to_hw(wr->access);
	span->dma = cpu_to_le64(mr->mem.dma);
	span->iova = cpu_to_le64(mr->ibmr.iova);
	span->length = cpu_to_le64(mr->ibmr.length);
	span->pages = cpu_to_le32(mr->pages);
	span->page_shift = ilog2(mr->ibmr.page_size);
	return 0;
}

static int skeleton_set_datagram(struct skeleton_send_wqe *wqe,
				 const struct ib_send_wr *wr)
{
	if (wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM)
		return -EINVAL;

	wqe->ud.av = to_skeleton_ah(ud_wr(wr)->ah)->av;
	wqe->ud.qpn = cpu_to_le32(ud_wr(wr)->remote_qpn);
	wqe->ud.qkey = cpu_to_le32(ud_wr(wr)->remote_qkey);
	return 0;
}

static int skeleton_set_operation(struct skeleton_send_wqe *wqe,
				  const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
		wqe->opcode = SKELETON_OP_SEND;
		return skeleton_set_payload(wqe, wr);
	case IB_WR_SEND_WITH_IMM:
		wqe->opcode = SKELETON_OP_SEND_IMM;
		wqe->imm = wr->ex.imm_data;
		return skeleton_set_payload(wqe, wr);
	case IB_WR_SEND_WITH_INV:
		wqe->opcode = SKELETON_OP_SEND_INV;
		wqe->key = cpu_to_le32(wr->ex.invalidate_rkey);
		return skeleton_set_payload(wqe, wr);
	case IB_WR_RDMA_WRITE:
		wqe->opcode = SKELETON_OP_WRITE;
		skeleton_set_rdma(wqe, rdma_wr(wr));
		return skeleton_set_payload(wqe, wr);
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->opcode = SKELETON_OP_WRITE_IMM;
		wqe->imm = wr->ex.imm_data;
		skeleton_set_rdma(wqe, rdma_wr(wr));
		return skeleton_set_payload(wqe, wr);
	case IB_WR_RDMA_READ:
		wqe->opcode = SKELETON_OP_READ;
		skeleton_set_rdma(wqe, rdma_wr(wr));
		return skeleton_set_list(wqe, wr);
	case IB_WR_ATOMIC_CMP_AND_SWP:
		wqe->opcode = SKELETON_OP_COMPARE_SWAP;
		skeleton_set_atomic(wqe, atomic_wr(wr));
		return skeleton_set_list(wqe, wr);
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->opcode = SKELETON_OP_FETCH_ADD;
		skeleton_set_atomic(wqe, atomic_wr(wr));
		return skeleton_set_list(wqe, wr);
	case IB_WR_REG_MR:
		wqe->opcode = SKELETON_OP_REG_MR;
		return skeleton_set_reg(wqe, reg_wr(wr));
	case IB_WR_LOCAL_INV:
		wqe->opcode = SKELETON_OP_LOCAL_INV;
		wqe->key = cpu_to_le32(wr->ex.invalidate_rkey);
		return 0;
	default:
		return -EINVAL;
	}
}

/* In ERR the device takes requests as usual, and flushes them. */
static int skeleton_add_send(struct skeleton_qp *qp,
			     const struct ib_send_wr *wr)
{
	struct skeleton_send_wqe *wqe = qp->sq.wqes;
	int err;

	if (READ_ONCE(qp->state) < IB_QPS_RTS)
		return -EINVAL;
	if (skeleton_wq_full(&qp->sq))
		return -ENOMEM;

	wqe += qp->sq.head & (qp->sq.depth - 1);
	memset(wqe, 0, sizeof(*wqe));
	if (wr->send_flags & IB_SEND_SIGNALED)
		wqe->flags |= SKELETON_WQE_SIGNALED;
	if (wr->send_flags & IB_SEND_SOLICITED)
		wqe->flags |= SKELETON_WQE_SOLICITED;
	if (wr->send_flags & IB_SEND_FENCE)
		wqe->flags |= SKELETON_WQE_FENCE;

	if (skeleton_is_datagram(qp)) {
		err = skeleton_set_datagram(wqe, wr);
		if (err)
			return err;
	}

	err = skeleton_set_operation(wqe, wr);
	if (err)
		return err;

	skeleton_wq_commit(&qp->sq, wr->wr_id);
	return 0;
}

static int skeleton_add_recv(struct skeleton_qp *qp,
			     const struct ib_recv_wr *wr)
{
	struct skeleton_recv_wqe *wqe = qp->rq.wqes;
	int err;

	if (READ_ONCE(qp->state) == IB_QPS_RESET)
		return -EINVAL;
	if (skeleton_wq_full(&qp->rq))
		return -ENOMEM;

	wqe += qp->rq.head & (qp->rq.depth - 1);
	memset(wqe, 0, sizeof(*wqe));
	err = skeleton_set_sges(wqe->sge, wr->sg_list, wr->num_sge);
	if (err)
		return err;

	skeleton_wq_commit(&qp->rq, wr->wr_id);
	return 0;
}

int skeleton_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		       const struct ib_send_wr **bad_wr)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibqp->device);
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 first;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (first = qp->sq.head; wr; wr = wr->next) {
		err = skeleton_add_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->sq.head != first)
		skeleton_ring(dev, SKELETON_DB_SEND, qp->qpn, qp->sq.head);
	spin_unlock_irqrestore(&qp->sq.lock, flags);

	if (skeleton_failed(dev))
		skeleton_schedule_flush(dev);
	return err;
}

int skeleton_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		       const struct ib_recv_wr **bad_wr)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibqp->device);
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 first;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (first = qp->rq.head; wr; wr = wr->next) {
		err = skeleton_add_recv(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (qp->rq.head != first)
		skeleton_ring(dev, SKELETON_DB_RECV, qp->qpn, qp->rq.head);
	spin_unlock_irqrestore(&qp->rq.lock, flags);

	if (skeleton_failed(dev))
		skeleton_schedule_flush(dev);
	return err;
}
