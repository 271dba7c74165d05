/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The least InfiniBand driver that the core accepts. Each request completes as
 * it is posted. A test replaces ops in toy_ops before it calls toy_start().
 */

#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#define TOY_ENTRIES 64
#define TOY_PAGES 4
#define TOY_KEY 0x4200

struct toy_device {
	struct ib_device ib;
};
struct toy_pd {
	struct ib_pd ib;
};
struct toy_ah {
	struct ib_ah ib;
};
struct toy_srq {
	struct ib_srq ib;
};
struct toy_qp {
	struct ib_qp ib;
};

struct toy_mr {
	struct ib_mr ib;
	int count;
	u64 pages[TOY_PAGES];
};

struct toy_cq {
	struct ib_cq ib;
	struct tasklet_struct notify;
	/* Guards the rest. */
	spinlock_t lock;
	bool armed;
	bool dead;
	unsigned int head;
	unsigned int tail;
	struct ib_wc ring[TOY_ENTRIES];
};

#define to_toy(pointer, type) container_of(pointer, struct type, ib)

static struct ib_device *toy;

static int toy_query_device(struct ib_device *device,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){ .max_cqe = TOY_ENTRIES,
					 .max_qp_wr = 32,
					 .max_sge_rd = 2,
					 .device_cap_flags =
						 IB_DEVICE_FLUSH_GLOBAL };
	return 0;
}

static int toy_query_port(struct ib_device *device, u32 port,
			  struct ib_port_attr *attr)
{
	*attr = (struct ib_port_attr){ .state = IB_PORT_ACTIVE,
				       .gid_tbl_len = 1,
				       .pkey_tbl_len = 1 };
	return 0;
}

static int toy_immutable(struct ib_device *device, u32 port,
			 struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){ 1, 1, RDMA_CORE_CAP_PROT_IB };
	return 0;
}

static int toy_query_gid(struct ib_device *device, u32 port, int index,
			 union ib_gid *gid)
{
	*gid = (union ib_gid){ .raw = { 0xfe, 0x80, [15] = 1 } };
	return 0;
}

static int toy_query_pkey(struct ib_device *device, u32 port, u16 index,
			  u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

/* clang-format off */
static int toy_pd_op(struct ib_pd *pd, struct ib_udata *udata) { return 0; }
static int toy_create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata) { return 0; }
static int toy_destroy_ah(struct ib_ah *ah, u32 flags) { return 0; }
static int toy_create_srq(struct ib_srq *srq, struct ib_srq_init_attr *attr, struct ib_udata *udata) { return 0; }
static int toy_destroy_srq(struct ib_srq *srq, struct ib_udata *udata) { return 0; }
static int toy_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata) { return 0; }
static int toy_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata) { return 0; }
static int toy_destroy_qp(struct ib_qp *qp, struct ib_udata *udata) { return 0; }
static int toy_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid) { return 0; }
/* clang-format on */

static struct ib_mr *toy_get_dma_mr(struct ib_pd *pd, int access)
{
	struct toy_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ib.lkey = TOY_KEY;
	mr->ib.rkey = TOY_KEY + access;
	return &mr->ib;
}

static struct ib_mr *toy_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				     u64 iova, int access,
				     struct ib_udata *udata)
{
	return toy_get_dma_mr(pd, access);
}

static struct ib_mr *toy_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
				  u32 count)
{
	return toy_get_dma_mr(pd, 0);
}

static int toy_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	kfree(to_toy(mr, toy_mr));
	return 0;
}

static int toy_set_page(struct ib_mr *ib, u64 address)
{
	struct toy_mr *mr = to_toy(ib, toy_mr);

	if (mr->count == TOY_PAGES)
		return -ENOMEM;
	mr->pages[mr->count++] = address;
	return 0;
}

static int toy_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int count,
			 unsigned int *offset)
{
	to_toy(mr, toy_mr)->count = 0;
	return ib_sg_to_pages(mr, sg, count, offset, toy_set_page);
}

static void toy_notify(struct tasklet_struct *tasklet)
{
	struct toy_cq *cq = from_tasklet(cq, tasklet, notify);

	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

static int toy_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
			 struct uverbs_attr_bundle *bundle)
{
	struct toy_cq *cq = to_toy(ib, toy_cq);

	if (attr->cqe > TOY_ENTRIES)
		return -EINVAL;
	ib->cqe = TOY_ENTRIES;
	spin_lock_init(&cq->lock);
	tasklet_setup(&cq->notify, toy_notify);
	return 0;
}

static int toy_destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	struct toy_cq *cq = to_toy(ib, toy_cq);

	spin_lock_irq(&cq->lock);
	cq->dead = true;
	spin_unlock_irq(&cq->lock);
	tasklet_kill(&cq->notify);
	return 0;
}

static int toy_poll_cq(struct ib_cq *ib, int entries, struct ib_wc *wc)
{
	struct toy_cq *cq = to_toy(ib, toy_cq);
	unsigned long flags;
	int count = 0;

	spin_lock_irqsave(&cq->lock, flags);
	while (count < entries && cq->head != cq->tail)
		wc[count++] = cq->ring[cq->head++ % TOY_ENTRIES];
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

static int toy_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags how)
{
	struct toy_cq *cq = to_toy(ib, toy_cq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed = true;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && cq->head != cq->tail;
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

static int toy_complete(struct ib_cq *ib, u64 wr_id)
{
	struct toy_cq *cq = to_toy(ib, toy_cq);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->ring[cq->tail++ % TOY_ENTRIES] = (struct ib_wc){ .wr_id = wr_id };
	if (cq->armed && !cq->dead)
		tasklet_schedule(&cq->notify);
	cq->armed = false;
	spin_unlock_irqrestore(&cq->lock, flags);
	return 0;
}

static int toy_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad_wr)
{
	if (qp->qp_type != IB_QPT_RC && wr->opcode != IB_WR_SEND) {
		*bad_wr = wr;
		return -EINVAL;
	}
	WARN_ON(qp->qp_type != IB_QPT_RC && qp->qp_type != IB_QPT_RAW_PACKET &&
		ud_wr(wr)->ah->pd != qp->pd);
	return toy_complete(qp->send_cq, wr->wr_id);
}

static int toy_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return toy_complete(qp->recv_cq, wr->wr_id);
}

static struct ib_device_ops toy_ops = {
	.owner = THIS_MODULE,
	.query_device = toy_query_device,
	.query_port = toy_query_port,
	.get_port_immutable = toy_immutable,
	.query_gid = toy_query_gid,
	.query_pkey = toy_query_pkey,
	.alloc_pd = toy_pd_op,
	.dealloc_pd = toy_pd_op,
	.create_ah = toy_create_ah,
	.destroy_ah = toy_destroy_ah,
	.create_srq = toy_create_srq,
	.destroy_srq = toy_destroy_srq,
	.create_qp = toy_create_qp,
	.modify_qp = toy_modify_qp,
	.destroy_qp = toy_destroy_qp,
	.attach_mcast = toy_mcast,
	.detach_mcast = toy_mcast,
	.get_dma_mr = toy_get_dma_mr,
	.reg_user_mr = toy_reg_user_mr,
	.alloc_mr = toy_alloc_mr,
	.dereg_mr = toy_dereg_mr,
	.map_mr_sg = toy_map_mr_sg,
	.create_cq = toy_create_cq,
	.destroy_cq = toy_destroy_cq,
	.poll_cq = toy_poll_cq,
	.req_notify_cq = toy_req_notify_cq,
	.post_send = toy_post_send,
	.post_recv = toy_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_pd, toy_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, toy_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, toy_srq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, toy_qp, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, toy_cq, ib),
};

static inline void toy_start(void)
{
	toy = &ib_alloc_device(toy_device, ib)->ib;
	toy->node_type = RDMA_NODE_IB_CA;
	toy->phys_port_cnt = 1;
	toy->num_comp_vectors = 2;
	ib_set_device_ops(toy, &toy_ops);
	BUG_ON(ib_register_device(toy, "toy%d", NULL));
}

static inline void toy_stop(void)
{
	ib_unregister_device(toy);
	ib_dealloc_device(toy);
}

static inline struct ib_qp *toy_qp(struct ib_pd *pd, struct ib_cq *cq,
				   enum ib_qp_type type)
{
	struct ib_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .qp_type = type, .port_num = 1
	};

	return ib_create_qp(pd, &init);
}

static inline struct ib_ah *toy_ah(struct ib_pd *pd, u32 flags)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB,
				     .port_num = 1 };

	return rdma_create_ah(pd, &attr, flags);
}

MODULE_LICENSE("Dual BSD/GPL");
