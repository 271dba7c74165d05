/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Kernel tasks' work requests. */

#if __has_include(<rdma/rw.h>)
#include <rdma/rw.h>
#define HAS_RDMA_RW
#endif

#include "verbs.h"

/* Posts may overlap each other. There are never more than the queues hold. */
static bool begin_post(struct object *qp)
{
	if (!get(qp))
		return false;
	if (atomic_inc_return(&qp->posts) < QUEUE_DEPTH && share(&qp->access))
		return true;
	put(qp);
	return false;
}

static void end_post(struct object *qp)
{
	unshare(&qp->access);
	put(qp);
}

static struct ib_sge bytes_of(struct object *qp, int offset, int size)
{
	return (struct ib_sge){ qp->device->address + offset, size,
				qp->device->pd->local_dma_lkey };
}

static void post_receive(int number, int size)
{
	struct object *qp = &all.qps[number];
	struct ib_sge sge;
	struct ib_recv_wr wr = { .wr_cqe = &completion,
				 .sg_list = &sge,
				 .num_sge = 1 };

	if (!begin_post(qp))
		return;
	sge = bytes_of(qp, BUFFER_SIZE / 2, size);
	if (qp->qp->srq)
		ib_post_srq_recv(qp->qp->srq, &wr, NULL);
	else
		ib_post_recv(qp->qp, &wr, NULL);
	end_post(qp);
}

static void free_mr(struct object *mr)
{
	ib_dereg_mr(mr->mr);
}

/* Allocates the region if need be, and registers the buffer through the QP. */
static void register_mr(int number, int region)
{
	struct ib_reg_wr wr = { { .wr_cqe = &completion,
				  .opcode = IB_WR_REG_MR,
				  .send_flags = IB_SEND_SIGNALED },
				.access = REMOTE_RIGHTS };
	struct object *qp = &all.qps[number], *mr = &all.mrs[region];
	struct scatterlist piece;

	if (!begin_post(qp))
		return;
	if (qp->qp->qp_type == IB_QPT_RC && reserve(mr, qp->device)) {
		mr->mr = ib_alloc_mr(qp->device->pd, IB_MR_TYPE_MEM_REG,
				     BUFFER_SIZE / PAGE_SIZE + 1);
		sg_init_one(&piece, qp->device->buffer, BUFFER_SIZE);
		sg_dma_address(&piece) = qp->device->address;
		sg_dma_len(&piece) = BUFFER_SIZE;
		mr->started =
			!IS_ERR(mr->mr) &&
			ib_map_mr_sg(mr->mr, &piece, 1, NULL, PAGE_SIZE) == 1;
		publish(mr, mr->mr, free_mr);
	}
	if (qp->qp->qp_type == IB_QPT_RC && get(mr)) {
		/* The request points at the region for as long as the QP may still take it. */
		if (mr->device != qp->device || !mr->started) {
			put(mr);
		} else if (keep(qp, mr)) {
			wr.mr = mr->mr;
			wr.key = mr->mr->rkey;
			ib_post_send(qp->qp, &wr.wr, NULL);
		}
	}
	end_post(qp);
}

static void destroy_mr(int region)
{
	destroy(&all.mrs[region]);
}

/* @region names the remote memory, or the key to invalidate. One that is not there gives a key of 0. On UD, region 1 gives a wrong Q_Key. */
static void post_send(int number, int opcode, int size, int region, int flags)
{
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	} request = {};
	const bool is_atomic = opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
			       opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	const bool sends =
		opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM;
	const bool reads = opcode == IB_WR_RDMA_READ;
	const bool in_two = size > 1000 && !is_atomic && !reads;
	struct object *qp = &all.qps[number], *mr = get(&all.mrs[region]);
	const u64 address = mr ? mr->mr->iova : 0;
	const u32 key = mr ? mr->mr->rkey : 0;
	struct ib_sge sges[2];

	put(mr);
	if (!begin_post(qp))
		return;
	size = is_atomic ? 8 : size;
	sges[0] = bytes_of(qp, 0, in_two ? size / 3 : size);
	sges[1] = bytes_of(qp, size, size - size / 3);
	if (flags & IB_SEND_INLINE && size <= 8 && !is_atomic && !reads)
		sges[0].addr = (unsigned long)qp->device->buffer;
	else
		flags &= ~IB_SEND_INLINE;
	/* iWARP answers a read with a write, to a region. */
	if (reads && key && rdma_protocol_iwarp(qp->device->ib, 1))
		sges[0] =
			(struct ib_sge){ address + BUFFER_SIZE / 2, size, key };
	request.wr = (struct ib_send_wr){
		.wr_cqe = &completion,
		.sg_list = sges,
		.num_sge = size && opcode != IB_WR_LOCAL_INV ? 1 + in_two : 0,
		.opcode = opcode,
		.send_flags = flags,
		.ex.invalidate_rkey = key
	};
	if (qp->qp->qp_type == IB_QPT_UD) {
		request.ud.ah = qp->ah;
		request.ud.remote_qpn = qp->peer;
		request.ud.remote_qkey = QKEY + region;
	} else if (is_atomic) {
		request.atomic.remote_addr = address;
		request.atomic.rkey = key;
	} else {
		request.rdma.remote_addr = address;
		request.rdma.rkey = key;
	}
	if (qp->qp->qp_type == IB_QPT_RC ||
	    (qp->qp->qp_type == IB_QPT_UC ?
		     sends || opcode == IB_WR_RDMA_WRITE ||
			     opcode == IB_WR_RDMA_WRITE_WITH_IMM :
		     sends && qp->ah))
		ib_post_send(qp->qp, &request.wr, NULL);
	end_post(qp);
}

/* From a UD QP to every interface's own group. */
static void send_to_group(int number, int size)
{
	struct object *qp = &all.qps[number];
	struct rdma_ah_attr path;
	struct ib_sge sge;
	struct ib_ud_wr request = { { .wr_cqe = &completion,
				      .sg_list = &sge,
				      .num_sge = 1,
				      .opcode = IB_WR_SEND },
				    .remote_qpn = 0xffffff,
				    .remote_qkey = QKEY };

	if (!lock_object(qp))
		return;
	path = path_to(qp, &all_nodes, 0);
	if (qp->qp->qp_type == IB_QPT_UD && IS_ERR_OR_NULL(qp->group_ah))
		qp->group_ah = rdma_create_user_ah(qp->device->pd, &path, NULL);
	sge = bytes_of(qp, 0, size);
	request.ah = qp->group_ah;
	if (!IS_ERR_OR_NULL(request.ah) &&
	    atomic_inc_return(&qp->posts) < QUEUE_DEPTH)
		ib_post_send(qp->qp, &request.wr, NULL);
	unlock_object(qp);
}

/* Prepares a transfer as storage targets do, and gives it up. */
static void prepare_transfer(int number, int pieces, int reads)
{
#ifdef HAS_RDMA_RW
	const enum dma_data_direction way =
		reads ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
	struct object *qp = &all.qps[number];
	struct scatterlist list[4];
	struct rdma_rw_ctx context;

	if (!lock_object(qp))
		return;
	sg_init_table(list, pieces);
	for (int i = 0; i < pieces; i++)
		sg_set_buf(&list[i], qp->device->buffer + i * 512, 256);
	if (qp->qp->qp_type == IB_QPT_RC && !qp->qp->srq &&
	    rdma_rw_ctx_init(&context, qp->qp, 1, list, pieces, 0, 0, 0, way) >
		    0) {
		rdma_rw_ctx_wrs(&context, qp->qp, 1, &completion, NULL);
		rdma_rw_ctx_destroy(&context, qp->qp, 1, list, pieces, way);
	}
	unlock_object(qp);
#endif
}
