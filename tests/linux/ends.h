/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Two ends of a connection, on the first and the last device of the machine.
 * Any step may fail, as in a fault sweep, and closing undoes what there is.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#define BUFFER_BYTES 4096
#define QKEY 0x1234
#define GRH_BYTES 40
#define REMOTE_RIGHTS                                     \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC)

struct end {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_ah *ah;
	struct ib_mr *mr;
	struct end *peer;
	u8 *buffer;
	/* The buffer's, for the device. */
	u64 address;
};

static struct end a, b;
/* GID 0 is for IPv6, and GID 1 for IPv4. */
static int gid_index = 1;
static u8 timeout = 14, retries = 7;
/* Without the peer's MAC address, rxe sends even to itself over the fabric. */
static bool knows_mac = true;

/* Stores what a verb made, or returns its error from the calling function. */
#define KEEP(place, call)                     \
	do {                                  \
		typeof(place) made = (call);  \
		if (IS_ERR(made))             \
			return PTR_ERR(made); \
		(place) = made;               \
	} while (0)

static int open_end(struct end *end, enum ib_qp_type type, bool shared_queue)
{
	struct ib_cq_init_attr cq = { .cqe = 15 };
	struct ib_srq_init_attr srq = { .attr = { 3, 1 } };
	struct ib_qp_init_attr qp = { .cap = { 7, 3, 1, 1 },
				      .sq_sig_type = IB_SIGNAL_ALL_WR,
				      .qp_type = type };

	KEEP(end->buffer,
	     kzalloc(BUFFER_BYTES, GFP_KERNEL) ?: ERR_PTR(-ENOMEM));
	end->address = ib_dma_map_single(end->device, end->buffer, BUFFER_BYTES,
					 DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(end->device, end->address)) {
		end->address = 0;
		return -ENOMEM;
	}
	KEEP(end->pd, ib_alloc_pd(end->device, 0));
	KEEP(end->cq, ib_create_cq(end->device, NULL, NULL, NULL, &cq));
	if (shared_queue)
		KEEP(end->srq, ib_create_srq(end->pd, &srq));
	qp.send_cq = qp.recv_cq = end->cq;
	qp.srq = end->srq;
	KEEP(end->qp, ib_create_qp(end->pd, &qp));
	return 0;
}

static struct rdma_ah_attr path_to(union ib_gid *gid)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_ROCE,
				     .port_num = 1 };

	rdma_ah_set_grh(&path, gid, 0, gid_index, 64, 0);
	return path;
}

static int connect_end(struct end *end)
{
	const bool rc = end->qp->qp_type == IB_QPT_RC;
	const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT |
				(rc ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY),
		[IB_QPS_RTR] =
			rc * (IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			      IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			      IB_QP_MIN_RNR_TIMER),
		[IB_QPS_RTS] = IB_QP_SQ_PSN |
			       rc * (IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
				     IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC),
	};
	struct ib_qp_attr attr = { .port_num = 1,
				   .qkey = QKEY,
				   .qp_access_flags = REMOTE_RIGHTS,
				   .path_mtu = IB_MTU_256,
				   .dest_qp_num = end->peer->qp->qp_num,
				   .max_rd_atomic = 2,
				   .max_dest_rd_atomic = 2,
				   .min_rnr_timer = IB_RNR_TIMER_000_01,
				   .timeout = timeout,
				   .retry_cnt = retries,
				   .rnr_retry = 1 };
	union ib_gid gid;
	int error = rdma_query_gid(end->peer->device, 1, gid_index, &gid);

	attr.ah_attr = path_to(&gid);
	if (knows_mac) {
		struct net_device *peer =
			ib_device_get_netdev(end->peer->device, 1);

		memcpy(attr.ah_attr.roce.dmac, peer->dev_addr, ETH_ALEN);
		dev_put(peer);
	}
	for (attr.qp_state = IB_QPS_INIT; !error && attr.qp_state <= IB_QPS_RTS;
	     attr.qp_state++)
		error = ib_modify_qp(end->qp, &attr,
				     IB_QP_STATE | masks[attr.qp_state]);
	if (!error && !rc)
		KEEP(end->ah, rdma_create_ah(end->pd, &attr.ah_attr,
					     RDMA_CREATE_AH_SLEEPABLE));
	return error;
}

static int open_pair(enum ib_qp_type type, bool shared_queue)
{
	return open_end(&a, type, false)		?:
		       open_end(&b, type, shared_queue) ?:
		       connect_end(&a)			?:
							  connect_end(&b);
}

/* The next completion's status, or -ETIMEDOUT. */
static int wait_for(struct end *end, struct ib_wc *wc)
{
	for (int us = 10; us < USEC_PER_SEC; us *= 2) {
		if (ib_poll_cq(end->cq, 1, wc) == 1)
			return wc->status;
		usleep_range(us, us);
	}
	return -ETIMEDOUT;
}

/* Opens the first @bytes of the buffer to the peer. */
static int register_buffer(struct end *end, int bytes)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR,
				.access = IB_ACCESS_LOCAL_WRITE |
					  IB_ACCESS_MW_BIND | REMOTE_RIGHTS };
	struct scatterlist sg;
	struct ib_wc wc;

	KEEP(end->mr, ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 1));
	sg_init_one(&sg, end->buffer, bytes);
	sg_dma_address(&sg) = end->address;
	sg_dma_len(&sg) = bytes;
	if (ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		return -EINVAL;
	wr.mr = end->mr;
	wr.key = end->mr->rkey;
	return ib_post_send(end->qp, &wr.wr, NULL) ?: wait_for(end, &wc);
}

static int post_receive(struct end *end)
{
	struct ib_sge sge = { end->address, BUFFER_BYTES,
			      end->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	return end->srq ? ib_post_srq_recv(end->srq, &wr, NULL) :
			  ib_post_recv(end->qp, &wr, NULL);
}

/*
 * A request on the start of both buffers. @key is the one to use or to
 * invalidate, the immediate data or, for a datagram, the QP to send it to.
 */
static int post(struct end *end, enum ib_wr_opcode opcode, int bytes, u32 key)
{
	struct ib_sge sge = { end->address, bytes, end->pd->local_dma_lkey };
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	} made = { .atomic.wr = { .opcode = opcode,
				  .sg_list = &sge,
				  .num_sge = bytes > 0,
				  .ex.invalidate_rkey = key } };

	if (end->ah) {
		made.ud.ah = end->ah;
		made.ud.remote_qpn = key;
		made.ud.remote_qkey = QKEY;
	} else if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		sge.length = sizeof(u64);
		made.atomic.remote_addr = end->peer->address;
		made.atomic.compare_add = 1;
		made.atomic.rkey = key;
	} else {
		made.rdma.remote_addr = end->peer->address;
		made.rdma.rkey = key;
	}
	return ib_post_send(end->qp, &made.wr, NULL);
}

static void close_qp(struct end *end)
{
	if (end->qp)
		WARN_ON(ib_destroy_qp(end->qp));
	end->qp = NULL;
}

static void close_mr(struct end *end)
{
	if (end->mr)
		WARN_ON(ib_dereg_mr(end->mr));
	end->mr = NULL;
}

static void close_end(struct end *end)
{
	close_qp(end);
	close_mr(end);
	if (end->ah)
		rdma_destroy_ah(end->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (end->srq)
		ib_destroy_srq(end->srq);
	if (end->cq)
		ib_destroy_cq(end->cq);
	if (end->pd)
		ib_dealloc_pd(end->pd);
	if (end->address)
		ib_dma_unmap_single(end->device, end->address, BUFFER_BYTES,
				    DMA_BIDIRECTIONAL);
	kfree(end->buffer);
	*end = (struct end){ .device = end->device, .peer = end->peer };
}

static int add_device(struct ib_device *device)
{
	a.device = a.device ?: device;
	b.device = device;
	return 0;
}

static void remove_device(struct ib_device *device, void *unused)
{
	if (a.device == device)
		close_end(&a);
	if (b.device == device)
		close_end(&b);
}

static struct ib_client client = { .name = "ends",
				   .add = add_device,
				   .remove = remove_device };

static void run_test(void);

static int __init start(void)
{
	int error;

	a.peer = &b;
	b.peer = &a;
	error = ib_register_client(&client);
	if (error)
		return error;
	if (a.device)
		run_test();
	ib_unregister_client(&client);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A test of an RDMA driver");
MODULE_LICENSE("Dual BSD/GPL");
