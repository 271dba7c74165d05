/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A QP that talks to itself, and a client that tries something on each device. */

#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#define PORT 1
#define IPV4_GID 1
#define QKEY 0x1234
#define DEPTH 8
#define BUFFER_BYTES 512

/* Its CQs are polled only when the scenario says so. */
struct loopback {
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;
	struct ib_ah *ah;
	void *buffer;
	u64 address;
};

static inline int rts_mask(const struct ib_qp *qp)
{
	const int reliable = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			     IB_QP_MAX_QP_RD_ATOMIC;

	return IB_QP_STATE | IB_QP_SQ_PSN |
	       (qp->qp_type == IB_QPT_RC ? reliable : 0);
}

static inline int loopback_connect(struct loopback *self)
{
	const bool ud = self->qp->qp_type == IB_QPT_UD;
	const int path = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			 IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			 IB_QP_MIN_RNR_TIMER;
	const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT |
				(ud ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS),
		[IB_QPS_RTR] = ud ? 0 : path,
		[IB_QPS_RTS] = rts_mask(self->qp),
	};
	struct ib_qp_attr attr = {
		.port_num = PORT,
		.qkey = QKEY,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = self->qp->qp_num,
		.timeout = 14,
		.retry_cnt = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = PORT },
	};
	const struct ib_gid_attr *own =
		rdma_get_gid_attr(self->pd->device, PORT, IPV4_GID);
	union ib_gid gid;
	int err;

	if (IS_ERR(own))
		return PTR_ERR(own);
	gid = own->gid;
	rdma_move_grh_sgid_attr(&attr.ah_attr, &gid, 0, 64, 0, own);
	err = rdma_read_gid_l2_fields(own, NULL, attr.ah_attr.roce.dmac);
	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS;
	     attr.qp_state++)
		err = ib_modify_qp(self->qp, &attr,
				   IB_QP_STATE | masks[attr.qp_state]);
	if (!err && ud) {
		self->ah = rdma_create_ah(self->pd, &attr.ah_attr,
					  RDMA_CREATE_AH_SLEEPABLE);
		err = PTR_ERR_OR_ZERO(self->ah);
	}
	rdma_destroy_ah_attr(&attr.ah_attr);
	return err;
}

static inline void loopback_close(struct loopback *self)
{
	if (!IS_ERR_OR_NULL(self->qp))
		ib_destroy_qp(self->qp);
	if (!IS_ERR_OR_NULL(self->ah))
		rdma_destroy_ah(self->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (!IS_ERR(self->recv_cq))
		ib_free_cq(self->recv_cq);
	if (!IS_ERR(self->send_cq))
		ib_free_cq(self->send_cq);
	if (self->buffer)
		ib_dma_unmap_single(self->pd->device, self->address,
				    BUFFER_BYTES, DMA_BIDIRECTIONAL);
	kfree(self->buffer);
	if (!IS_ERR(self->pd))
		ib_dealloc_pd(self->pd);
}

/* Makes an RC or UD QP in RTS. If the device cannot, it says so and gives false. */
static inline bool loopback_open(struct loopback *self,
				 struct ib_device *device, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = {
		.cap = { DEPTH, DEPTH, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = type,
	};
	int err = -EOPNOTSUPP;

	*self = (struct loopback){
		.pd = ib_alloc_pd(device, 0),
		.send_cq = ib_alloc_cq(device, self, DEPTH, 0, IB_POLL_DIRECT),
		.recv_cq = ib_alloc_cq(device, self, DEPTH, 0, IB_POLL_DIRECT),
	};
	if (!rdma_protocol_roce(device, PORT))
		goto fail;
	err = PTR_ERR_OR_ZERO(self->pd)		     ?:
		      PTR_ERR_OR_ZERO(self->send_cq) ?:
		      PTR_ERR_OR_ZERO(self->recv_cq);
	if (err)
		goto fail;
	err = -ENOMEM;
	self->buffer = kzalloc(BUFFER_BYTES, GFP_KERNEL);
	if (!self->buffer)
		goto fail;
	self->address = ib_dma_map_single(device, self->buffer, BUFFER_BYTES,
					  DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(device, self->address)) {
		kfree(self->buffer);
		self->buffer = NULL;
		goto fail;
	}
	init.send_cq = self->send_cq;
	init.recv_cq = self->recv_cq;
	self->qp = ib_create_qp(self->pd, &init);
	err = PTR_ERR_OR_ZERO(self->qp) ?: loopback_connect(self);
	if (!err)
		return true;
fail:
	pr_info("%-10s has no %s QP on RoCE: %pe\n", dev_name(&device->dev),
		type == IB_QPT_UD ? "UD" : "RC", ERR_PTR(err));
	loopback_close(self);
	return false;
}

static inline void loopback_receive(struct loopback *self, struct ib_cqe *cqe)
{
	struct ib_sge sge = { self->address + BUFFER_BYTES / 2,
			      BUFFER_BYTES / 2, self->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = cqe, .sg_list = &sge, .num_sge = 1 };

	WARN_ON(ib_post_recv(self->qp, &wr, NULL));
}

static inline void loopback_send(struct loopback *self, struct ib_cqe *cqe,
				 u32 bytes, u32 lkey)
{
	struct ib_sge sge = { self->address, bytes, lkey };
	struct ib_ud_wr wr = {
		.wr = { .wr_cqe = cqe,
			.sg_list = &sge,
			.num_sge = 1,
			.opcode = IB_WR_SEND },
		.ah = self->ah,
		.remote_qpn = self->qp->qp_num,
		.remote_qkey = QKEY,
	};

	WARN_ON(ib_post_send(self->qp, &wr.wr, NULL));
}

/* Polls one completion into @wc, which is not cleared first. */
static inline void await_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	for (int tries = 0; ib_poll_cq(cq, 1, wc) != 1; tries++) {
		if (WARN(tries == 100, "%s: no completion\n",
			 dev_name(&cq->device->dev)))
			return;
		msleep(20);
	}
}

/* Each scenario defines these two. */
static void print_heading(void);
static void try_device(struct ib_device *device);

static int add_device(struct ib_device *device)
{
	try_device(device);
	return -EOPNOTSUPP;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device };

static int __init scenario_init(void)
{
	print_heading();
	return ib_register_client(&client);
}

static void __exit scenario_exit(void)
{
	ib_unregister_client(&client);
}

module_init(scenario_init);
module_exit(scenario_exit);
MODULE_LICENSE("Dual BSD/GPL");
