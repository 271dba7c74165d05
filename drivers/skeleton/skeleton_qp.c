// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queue pairs: their life and their states. */
#include <linux/interrupt.h>

#include "skeleton.h"

#define SKELETON_24_BITS GENMASK(23, 0)
#define SKELETON_MAX_TIMER 31
#define SKELETON_MAX_RETRY 7

static int skeleton_hw_qp_type(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return SKELETON_QP_RC;
	case IB_QPT_UD:
	case IB_QPT_GSI:
		return SKELETON_QP_UD;
	default:
		return -EOPNOTSUPP;
	}
}

static bool skeleton_qp_cap_ok(const struct ib_qp_cap *cap)
{
	return cap->max_send_wr <= SKELETON_MAX_WR &&
	       cap->max_recv_wr <= SKELETON_MAX_WR &&
	       cap->max_send_sge <= SKELETON_MAX_SGE &&
	       cap->max_recv_sge <= SKELETON_MAX_SGE &&
	       cap->max_inline_data <= SKELETON_MAX_INLINE;
}

static void skeleton_get_qp_cap(struct skeleton_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.depth;
	cap->max_recv_wr = qp->rq.depth;
	cap->max_send_sge = SKELETON_MAX_SGE;
	cap->max_recv_sge = SKELETON_MAX_SGE;
	cap->max_inline_data = SKELETON_MAX_INLINE;
}

static void skeleton_wq_init(struct skeleton_qp *qp, struct skeleton_wq *wq,
			     struct ib_cq *ibcq, u32 max_wr)
{
	wq->qp = qp;
	wq->cq = to_skeleton_cq(ibcq);
	wq->depth = roundup_pow_of_two(max(max_wr, 1U));
	spin_lock_init(&wq->lock);
}

static void skeleton_wq_attach(struct skeleton_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	list_add_tail(&wq->cq_entry, &wq->cq->wqs);
	spin_unlock_irq(&wq->cq->lock);
}

static void skeleton_wq_detach(struct skeleton_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	skeleton_cq_purge(wq->cq, wq->qp->qpn);
	list_del(&wq->cq_entry);
	spin_unlock_irq(&wq->cq->lock);
}

static void skeleton_wq_reset(struct skeleton_wq *wq)
{
	spin_lock_irq(&wq->lock);
	spin_lock(&wq->cq->lock);
	skeleton_cq_purge(wq->cq, wq->qp->qpn);
	wq->head = 0;
	wq->tail = 0;
	spin_unlock(&wq->cq->lock);
	spin_unlock_irq(&wq->lock);
}

static int skeleton_alloc_queues(struct skeleton_dev *dev,
				 struct skeleton_qp *qp, struct ib_udata *udata)
{
	size_t sq_size = qp->sq.depth * sizeof(struct skeleton_send_wqe);
	size_t rq_size = qp->rq.depth * sizeof(struct skeleton_recv_wqe);
	u64 *wr_ids;
	int err;

	err = skeleton_mem_for_queue(dev, &qp->mem, sq_size + rq_size, udata);
	if (err || udata)
		return err;

	wr_ids = kvcalloc(qp->sq.depth + qp->rq.depth, sizeof(*wr_ids),
			  GFP_KERNEL);
	if (!wr_ids) {
		skeleton_mem_free(dev, &qp->mem);
		return -ENOMEM;
	}

	qp->sq.wqes = qp->mem.cpu;
	qp->rq.wqes = qp->mem.cpu + sq_size;
	qp->sq.wr_ids = wr_ids;
	qp->rq.wr_ids = wr_ids + qp->sq.depth;
	return 0;
}

static void skeleton_free_queues(struct skeleton_dev *dev,
				 struct skeleton_qp *qp)
{
	kvfree(qp->sq.wr_ids);
	skeleton_mem_free(dev, &qp->mem);
}

static int skeleton_qp_publish(struct skeleton_dev *dev, struct skeleton_qp *qp)
{
	u32 max_qpn = le32_to_cpu(dev->caps.max_qp) - 1;
	int err;

	if (qp->ibqp.qp_type == IB_QPT_GSI) {
		qp->qpn = SKELETON_GSI_QPN;
		return xa_insert(&dev->qps, qp->qpn, qp, GFP_KERNEL);
	}

	err = xa_alloc_cyclic(&dev->qps, &qp->qpn, qp,
			      XA_LIMIT(SKELETON_FIRST_QPN, max_qpn),
			      &dev->next_qpn, GFP_KERNEL);
	return min(err, 0);
}

/* When this returns, the QP's event handler is not running and will not run. */
static void skeleton_qp_unpublish(struct skeleton_dev *dev,
				  struct skeleton_qp *qp)
{
	xa_erase(&dev->qps, qp->qpn);
	synchronize_irq(dev->eqs[SKELETON_ASYNC_EQN].irq);
}

int skeleton_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		       struct ib_udata *udata)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_CREATE_QP };
	struct skeleton_dev *dev = to_skeleton_dev(ibqp->device);
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);
	int type = skeleton_hw_qp_type(init->qp_type);
	int err;

	if (type < 0 || init->create_flags || init->srq)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq || !skeleton_qp_cap_ok(&init->cap))
		return -EINVAL;

	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	mutex_init(&qp->mutex);
	skeleton_wq_init(qp, &qp->sq, init->send_cq, init->cap.max_send_wr);
	skeleton_wq_init(qp, &qp->rq, init->recv_cq, init->cap.max_recv_wr);

	err = skeleton_alloc_queues(dev, qp, udata);
	if (err)
		return err;

	err = skeleton_qp_publish(dev, qp);
	if (err)
		goto err_free;

	cmd.object = cpu_to_le32(qp->qpn);
	cmd.qp.pdn = cpu_to_le32(to_skeleton_pd(ibqp->pd)->pdn);
	cmd.qp.send_cqn = cpu_to_le32(qp->sq.cq->cqn);
	cmd.qp.recv_cqn = cpu_to_le32(qp->rq.cq->cqn);
	cmd.qp.sq_depth = cpu_to_le32(qp->sq.depth);
	cmd.qp.rq_depth = cpu_to_le32(qp->rq.depth);
	cmd.qp.db_page = cpu_to_le16(skeleton_db_page_of(udata));
	cmd.qp.type = type;
	cmd.qp.signal_all = qp->signal_all;
	skeleton_mem_describe(&qp->mem, &cmd.qp.span);
	err = skeleton_cmd_run(dev, &cmd);
	if (err)
		goto err_unpublish;

	if (!udata) {
		skeleton_wq_attach(&qp->sq);
		skeleton_wq_attach(&qp->rq);
	}
	ibqp->qp_num = qp->qpn;
	skeleton_get_qp_cap(qp, &init->cap);
	return 0;

err_unpublish:
	skeleton_qp_unpublish(dev, qp);
err_free:
	skeleton_free_queues(dev, qp);
	return err;
}

int skeleton_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibqp->device);
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);

	skeleton_cmd_destroy(dev, SKELETON_CMD_DESTROY_QP, qp->qpn);
	if (!qp->mem.umem) {
		skeleton_wq_detach(&qp->sq);
		skeleton_wq_detach(&qp->rq);
	}
	skeleton_qp_unpublish(dev, qp);
	skeleton_free_queues(dev, qp);
	return 0;
}

static bool skeleton_qp_attr_ok(const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_PORT && attr->port_num != SKELETON_PORT)
		return false;
	if (mask & IB_QP_PKEY_INDEX && attr->pkey_index)
		return false;
	if (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SKELETON_24_BITS)
		return false;
	if (mask & IB_QP_PATH_MTU && ib_mtu_enum_to_int(attr->path_mtu) < 0)
		return false;
	if (mask & IB_QP_TIMEOUT && attr->timeout > SKELETON_MAX_TIMER)
		return false;
	if (mask & IB_QP_MIN_RNR_TIMER &&
	    attr->min_rnr_timer > SKELETON_MAX_TIMER)
		return false;
	if (mask & IB_QP_RETRY_CNT && attr->retry_cnt > SKELETON_MAX_RETRY)
		return false;
	if (mask & IB_QP_RNR_RETRY && attr->rnr_retry > SKELETON_MAX_RETRY)
		return false;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	    attr->max_rd_atomic > SKELETON_MAX_RD_ATOMIC)
		return false;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	    attr->max_dest_rd_atomic > SKELETON_MAX_RD_ATOMIC)
		return false;
	return !(mask & IB_QP_ALT_PATH);
}

static void skeleton_set_context(struct skeleton_qp_context *ctx, u32 qpn,
				 const struct ib_qp_attr *attr, int mask)
{
	u16 sport;

	if (mask & IB_QP_DEST_QPN)
		ctx->dest_qpn = cpu_to_le32(attr->dest_qp_num);
	if (mask & IB_QP_AV) {
		skeleton_av_from_attr(&ctx->av, &attr->ah_attr);
		sport = rdma_get_udp_sport(attr->ah_attr.grh.flow_label, qpn,
					   le32_to_cpu(ctx->dest_qpn));
		ctx->av.udp_sport = cpu_to_le16(sport);
	}
	if (mask & IB_QP_QKEY)
		ctx->qkey = cpu_to_le32(attr->qkey);
	if (mask & IB_QP_RQ_PSN)
		ctx->rq_psn = cpu_to_le32(attr->rq_psn & SKELETON_24_BITS);
	if (mask & IB_QP_SQ_PSN)
		ctx->sq_psn = cpu_to_le32(attr->sq_psn & SKELETON_24_BITS);
	if (mask & IB_QP_ACCESS_FLAGS)
		ctx->access = skeleton_access_to_hw(attr->qp_access_flags);
	if (mask & IB_QP_PATH_MTU)
		ctx->mtu = attr->path_mtu;
	if (mask & IB_QP_TIMEOUT)
		ctx->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		ctx->retry_count = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		ctx->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		ctx->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		ctx->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		ctx->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	ctx->notify_drained =
		mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
}

int skeleton_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		       struct ib_udata *udata)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_MODIFY_QP };
	struct skeleton_dev *dev = to_skeleton_dev(ibqp->device);
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);
	struct skeleton_qp_context ctx = {};
	enum ib_qp_state from, to;
	int err = 0;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if (!skeleton_qp_attr_ok(attr, mask))
		return -EINVAL;

	mutex_lock(&qp->mutex);
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if (!ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask)) {
		err = -EINVAL;
		goto out_unlock;
	}

	if (to != IB_QPS_RESET)
		ctx = qp->context;
	skeleton_set_context(&ctx, qp->qpn, attr, mask);
	ctx.state = to;

	cmd.object = cpu_to_le32(qp->qpn);
	cmd.modify.context = ctx;
	cmd.modify.from = from;
	/* Consumers count on these two to get their buffers back. */
	if (to == IB_QPS_ERR || to == IB_QPS_RESET)
		skeleton_cmd_force(dev, &cmd);
	else
		err = skeleton_cmd_run(dev, &cmd);
	if (err)
		goto out_unlock;

	qp->context = ctx;
	WRITE_ONCE(qp->state, to);
	if (to == IB_QPS_RESET && !qp->mem.umem) {
		skeleton_wq_reset(&qp->sq);
		skeleton_wq_reset(&qp->rq);
	}

out_unlock:
	mutex_unlock(&qp->mutex);
	return err;
}

static void skeleton_get_context(const struct skeleton_qp_context *ctx,
				 struct ib_qp_attr *attr)
{
	skeleton_av_to_attr(&ctx->av, &attr->ah_attr);
	attr->qp_state = ctx->state;
	attr->cur_qp_state = ctx->state;
	attr->port_num = SKELETON_PORT;
	attr->dest_qp_num = le32_to_cpu(ctx->dest_qpn);
	attr->qkey = le32_to_cpu(ctx->qkey);
	attr->rq_psn = le32_to_cpu(ctx->rq_psn);
	attr->sq_psn = le32_to_cpu(ctx->sq_psn);
	attr->qp_access_flags = skeleton_access_from_hw(ctx->access);
	attr->path_mtu = ctx->mtu;
	attr->timeout = ctx->timeout;
	attr->retry_cnt = ctx->retry_count;
	attr->rnr_retry = ctx->rnr_retry;
	attr->min_rnr_timer = ctx->min_rnr_timer;
	attr->max_rd_atomic = ctx->max_rd_atomic;
	attr->max_dest_rd_atomic = ctx->max_dest_rd_atomic;
	attr->sq_draining = ctx->draining;
}

int skeleton_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		      struct ib_qp_init_attr *init)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_QUERY_QP };
	struct skeleton_qp *qp = to_skeleton_qp(ibqp);
	int err;

	cmd.object = cpu_to_le32(qp->qpn);
	mutex_lock(&qp->mutex);
	err = skeleton_cmd_run(to_skeleton_dev(ibqp->device), &cmd);
	/* The device goes to SQE and ERR by itself. */
	if (!err)
		WRITE_ONCE(qp->state, cmd.query.state);
	mutex_unlock(&qp->mutex);
	if (err)
		return err;

	memset(attr, 0, sizeof(*attr));
	skeleton_get_context(&cmd.query, attr);
	skeleton_get_qp_cap(qp, &attr->cap);

	memset(init, 0, sizeof(*init));
	init->qp_context = ibqp->qp_context;
	init->send_cq = ibqp->send_cq;
	init->recv_cq = ibqp->recv_cq;
	init->cap = attr->cap;
	init->qp_type = ibqp->qp_type;
	init->sq_sig_type = IB_SIGNAL_REQ_WR;
	if (qp->signal_all)
		init->sq_sig_type = IB_SIGNAL_ALL_WR;
	return 0;
}
