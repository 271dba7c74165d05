// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. */
#include <linux/interrupt.h>

#include "skeleton.h"

static const enum ib_wc_status skeleton_wc_statuses[] = {
	[SKELETON_WC_SUCCESS] = IB_WC_SUCCESS,
	[SKELETON_WC_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[SKELETON_WC_LOCAL_LENGTH] = IB_WC_LOC_LEN_ERR,
	[SKELETON_WC_LOCAL_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[SKELETON_WC_LOCAL_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[SKELETON_WC_LOCAL_ACCESS] = IB_WC_LOC_ACCESS_ERR,
	[SKELETON_WC_MEMORY_MANAGEMENT] = IB_WC_MW_BIND_ERR,
	[SKELETON_WC_BAD_RESPONSE] = IB_WC_BAD_RESP_ERR,
	[SKELETON_WC_REMOTE_REQUEST] = IB_WC_REM_INV_REQ_ERR,
	[SKELETON_WC_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[SKELETON_WC_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[SKELETON_WC_RETRY_EXCEEDED] = IB_WC_RETRY_EXC_ERR,
	[SKELETON_WC_RNR_EXCEEDED] = IB_WC_RNR_RETRY_EXC_ERR,
};

static const enum ib_wc_opcode skeleton_wc_opcodes[] = {
	[SKELETON_OP_SEND] = IB_WC_SEND,
	[SKELETON_OP_SEND_IMM] = IB_WC_SEND,
	[SKELETON_OP_SEND_INV] = IB_WC_SEND,
	[SKELETON_OP_WRITE] = IB_WC_RDMA_WRITE,
	[SKELETON_OP_WRITE_IMM] = IB_WC_RDMA_WRITE,
	[SKELETON_OP_READ] = IB_WC_RDMA_READ,
	[SKELETON_OP_COMPARE_SWAP] = IB_WC_COMP_SWAP,
	[SKELETON_OP_FETCH_ADD] = IB_WC_FETCH_ADD,
	[SKELETON_OP_REG_MR] = IB_WC_REG_MR,
	[SKELETON_OP_LOCAL_INV] = IB_WC_LOCAL_INV,
	[SKELETON_OP_RECV] = IB_WC_RECV,
	[SKELETON_OP_RECV_WRITE_IMM] = IB_WC_RECV_RDMA_WITH_IMM,
};

/*
 * When this returns, none of the CQ's handlers is running or will run, so none
 * rings its doorbells either. Its number stays reserved.
 */
static void skeleton_cq_unpublish(struct skeleton_dev *dev,
				  struct skeleton_cq *cq)
{
	mutex_lock(&dev->health.mutex);
	xa_store(&dev->cqs, cq->cqn, NULL, GFP_KERNEL);
	mutex_unlock(&dev->health.mutex);

	synchronize_irq(cq->eq->irq);
	synchronize_irq(dev->eqs[SKELETON_ASYNC_EQN].irq);
}

int skeleton_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		       struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_CREATE_CQ };
	struct skeleton_dev *dev = to_skeleton_dev(ibcq->device);
	struct skeleton_cq *cq = to_skeleton_cq(ibcq);
	u32 max_cqn = le32_to_cpu(dev->caps.max_cq) - 1;
	struct skeleton_cq_resp resp = {};
	u32 eqn = attr->comp_vector + 1;
	size_t size;
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > SKELETON_MAX_CQE ||
	    attr->comp_vector >= dev->ibdev.num_comp_vectors)
		return -EINVAL;

	cq->eq = &dev->eqs[eqn];
	cq->depth = roundup_pow_of_two(attr->cqe);
	ibcq->cqe = cq->depth;
	spin_lock_init(&cq->lock);
	INIT_LIST_HEAD(&cq->wqs);

	size = cq->depth * sizeof(struct skeleton_cqe);
	err = skeleton_mem_for_queue(dev, &cq->mem, size, udata);
	if (err)
		return err;

	err = xa_alloc_cyclic(&dev->cqs, &cq->cqn, cq, XA_LIMIT(0, max_cqn),
			      &dev->next_cqn, GFP_KERNEL);
	if (err < 0)
		goto err_free;

	cmd.object = cpu_to_le32(cq->cqn);
	cmd.cq.depth = cpu_to_le32(cq->depth);
	cmd.cq.db_page = cpu_to_le16(skeleton_db_page_of(udata));
	cmd.cq.eqn = cpu_to_le16(eqn);
	skeleton_mem_describe(&cq->mem, &cmd.cq.span);
	err = skeleton_cmd_run(dev, &cmd);
	if (err)
		goto err_unpublish;

	resp.cqn = cq->cqn;
	err = skeleton_respond(udata, &resp, sizeof(resp));
	if (err)
		goto err_destroy;

	return 0;

err_destroy:
	skeleton_cmd_destroy(dev, SKELETON_CMD_DESTROY_CQ, cq->cqn);
err_unpublish:
	skeleton_cq_unpublish(dev, cq);
	xa_erase(&dev->cqs, cq->cqn);
err_free:
	skeleton_mem_free(dev, &cq->mem);
	return err;
}

int skeleton_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibcq->device);
	struct skeleton_cq *cq = to_skeleton_cq(ibcq);

	WARN_ON(!list_empty(&cq->wqs));
	skeleton_cq_unpublish(dev, cq);
	skeleton_cmd_destroy(dev, SKELETON_CMD_DESTROY_CQ, cq->cqn);
	xa_erase(&dev->cqs, cq->cqn);
	skeleton_mem_free(dev, &cq->mem);
	return 0;
}

static struct skeleton_cqe *skeleton_cqe_at(struct skeleton_cq *cq, u32 index)
{
	struct skeleton_cqe *ring = cq->mem.cpu;

	return &ring[index & (cq->depth - 1)];
}

static struct skeleton_cqe *skeleton_get_cqe(struct skeleton_cq *cq, u32 index)
{
	struct skeleton_cqe *cqe = skeleton_cqe_at(cq, index);

	lockdep_assert_held(&cq->lock);

	if (!skeleton_is_written(READ_ONCE(cqe->phase), index, cq->depth))
		return NULL;

	/* Read the entry after its phase. */
	dma_rmb();
	return cqe;
}

/* Starts the completion of WQE @index, and frees it and all before it. */
static void skeleton_retire(struct skeleton_wq *wq, u16 index, struct ib_wc *wc)
{
	u16 unsignaled = index - wq->tail;

	memset(wc, 0, sizeof(*wc));
	wc->wr_id = wq->wr_ids[index & (wq->depth - 1)];
	wc->qp = &wq->qp->ibqp;
	wc->port_num = SKELETON_PORT;
	/* Pairs with skeleton_wq_full(), after which the ID is overwritten. */
	smp_store_release(&wq->tail, wq->tail + unsignaled + 1);
}

static void skeleton_read_sender(const struct skeleton_cqe *cqe,
				 struct ib_wc *wc)
{
	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_SMAC;
	wc->src_qp = le32_to_cpu(cqe->src_qpn);
	memcpy(wc->smac, cqe->smac, sizeof(wc->smac));

	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	if (cqe->flags & SKELETON_CQE_IPV4)
		wc->network_hdr_type = RDMA_NETWORK_IPV4;
	else
		wc->network_hdr_type = RDMA_NETWORK_IPV6;
}

static void skeleton_read_cqe(struct skeleton_qp *qp,
			      const struct skeleton_cqe *cqe, struct ib_wc *wc)
{
	bool recv = cqe->flags & SKELETON_CQE_RECV;

	skeleton_retire(recv ? &qp->rq : &qp->sq, le16_to_cpu(cqe->index), wc);
	if (cqe->status >= ARRAY_SIZE(skeleton_wc_statuses) ||
	    cqe->opcode >= ARRAY_SIZE(skeleton_wc_opcodes)) {
		wc->status = IB_WC_GENERAL_ERR;
		return;
	}

	wc->status = skeleton_wc_statuses[cqe->status];
	if (wc->status != IB_WC_SUCCESS)
		return;

	wc->opcode = skeleton_wc_opcodes[cqe->opcode];
	wc->byte_len = le32_to_cpu(cqe->length);
	if (cqe->flags & SKELETON_CQE_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->imm;
	} else if (cqe->flags & SKELETON_CQE_INV) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = le32_to_cpu(cqe->key);
	}
	if (recv && skeleton_is_datagram(qp))
		skeleton_read_sender(cqe, wc);
}

static int skeleton_poll_ring(struct skeleton_cq *cq, int budget,
			      struct ib_wc *wc)
{
	struct skeleton_dev *dev = to_skeleton_dev(cq->ibcq.device);
	u32 first = cq->consumed;
	struct skeleton_cqe *cqe;
	struct skeleton_qp *qp;
	int polled = 0;

	while (polled < budget && (cqe = skeleton_get_cqe(cq, cq->consumed))) {
		/* A QP outlives its CQEs, which it purges under the lock. */
		qp = xa_load(&dev->qps, le32_to_cpu(cqe->qpn));
		if (!WARN_ON_ONCE(!qp))
			skeleton_read_cqe(qp, cqe, &wc[polled++]);
		cq->consumed++;
	}
	if (cq->consumed != first)
		skeleton_ring(dev, SKELETON_DB_CQ_CONSUMED, cq->cqn,
			      cq->consumed);
	return polled;
}

static bool skeleton_wq_empty(struct skeleton_wq *wq)
{
	/* Pairs with skeleton_wq_commit(), before which the ID is written. */
	return smp_load_acquire(&wq->head) == wq->tail;
}

/* Completes the requests that a failed device never will. */
static int skeleton_poll_flushed(struct skeleton_cq *cq, int budget,
				 struct ib_wc *wc)
{
	struct skeleton_wq *wq;
	int polled = 0;

	list_for_each_entry(wq, &cq->wqs, cq_entry) {
		while (polled < budget && !skeleton_wq_empty(wq)) {
			skeleton_retire(wq, wq->tail, &wc[polled]);
			wc[polled++].status = IB_WC_WR_FLUSH_ERR;
		}
	}
	return polled;
}

int skeleton_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	/* Read before the ring, so that no CQE can come after a flush. */
	bool failed = skeleton_failed(to_skeleton_dev(ibcq->device));
	struct skeleton_cq *cq = to_skeleton_cq(ibcq);
	unsigned long flags;
	int n;

	spin_lock_irqsave(&cq->lock, flags);
	n = skeleton_poll_ring(cq, num_entries, wc);
	if (failed)
		n += skeleton_poll_flushed(cq, num_entries - n, wc + n);
	spin_unlock_irqrestore(&cq->lock, flags);
	return n;
}

/* No event is ever missed: the device raises one for CQEs that are waiting. */
int skeleton_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibcq->device);
	struct skeleton_cq *cq = to_skeleton_cq(ibcq);
	u32 doorbell = SKELETON_DB_CQ_ARM;
	unsigned long flags;

	if ((notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		doorbell = SKELETON_DB_CQ_ARM_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed = true;
	skeleton_ring(dev, doorbell, cq->cqn, cq->consumed);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (skeleton_failed(dev))
		skeleton_schedule_flush(dev);
	return 0;
}

/* Drops the CQEs of a QP that makes no more. Older ones move up in place. */
void skeleton_cq_purge(struct skeleton_cq *cq, u32 qpn)
{
	struct skeleton_dev *dev = to_skeleton_dev(cq->ibcq.device);
	struct skeleton_cqe *from, *to;
	u32 index = cq->consumed;
	u32 dropped = 0;

	while (skeleton_get_cqe(cq, index))
		index++;

	while (index-- != cq->consumed) {
		from = skeleton_cqe_at(cq, index);
		to = skeleton_cqe_at(cq, index + dropped);
		if (le32_to_cpu(from->qpn) == qpn)
			dropped++;
		else if (dropped)
			memcpy(to, from, offsetof(struct skeleton_cqe, phase));
	}

	if (dropped) {
		cq->consumed += dropped;
		skeleton_ring(dev, SKELETON_DB_CQ_CONSUMED, cq->cqn,
			      cq->consumed);
	}
}

/* The handler may poll and arm, so it runs without the lock. */
void skeleton_cq_notify(struct skeleton_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed = false;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

/* Stands in for the completion event of a failed device. */
void skeleton_cq_notify_flush(struct skeleton_cq *cq)
{
	struct skeleton_wq *wq;
	bool due = false;

	spin_lock_irq(&cq->lock);
	list_for_each_entry(wq, &cq->wqs, cq_entry)
		due |= cq->armed && !skeleton_wq_empty(wq);
	spin_unlock_irq(&cq->lock);

	if (due)
		skeleton_cq_notify(cq);
}
