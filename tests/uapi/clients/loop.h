/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* An RC queue pair that is connected to itself, on the first device. */

#include <infiniband/verbs.h>

#include "check.h"

struct loop {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
};

enum {
	ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC
};

static inline struct ibv_context *open_first_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;

	CHECK(devices && devices[0]);
	CHECK(context = ibv_open_device(devices[0]));
	ibv_free_device_list(devices);
	return context;
}

static inline void connect_to(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ALL_ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.timeout = 14,
		.retry_cnt = 7,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh = { .sgid_index = 1, .hop_limit = 1 } },
	};

	CHECK(!ibv_query_gid(qp->context, 1, 1, &attr.ah_attr.grh.dgid));
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				     IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				     IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				     IBV_QP_MAX_DEST_RD_ATOMIC |
				     IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				     IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
				     IBV_QP_MAX_QP_RD_ATOMIC));
}

static inline struct loop open_loop(struct ibv_context *context)
{
	struct ibv_qp_init_attr attr = { .cap = { 4, 4, 1, 1 },
					 .qp_type = IBV_QPT_RC,
					 .sq_sig_all = 1 };
	struct loop loop = { context };

	CHECK(loop.pd = ibv_alloc_pd(context));
	CHECK(loop.channel = ibv_create_comp_channel(context));
	CHECK(loop.cq = ibv_create_cq(context, 8, NULL, loop.channel, 0));
	attr.send_cq = attr.recv_cq = loop.cq;
	CHECK(loop.qp = ibv_create_qp(loop.pd, &attr));
	connect_to(loop.qp, loop.qp);
	return loop;
}

/* Posts it, and waits for its status. */
static inline enum ibv_wc_status complete(const struct loop *loop,
					  struct ibv_send_wr *request)
{
	struct ibv_send_wr *bad;
	struct ibv_wc completion;

	CHECK(!ibv_post_send(loop->qp, request, &bad));
	while (!ibv_poll_cq(loop->cq, 1, &completion))
		sched_yield();
	return completion.status;
}

/* Queues one event on the completion channel. */
static inline void raise_event(const struct loop *loop)
{
	struct ibv_send_wr nothing = { .opcode = IBV_WR_RDMA_WRITE };

	CHECK(!ibv_req_notify_cq(loop->cq, 0));
	CHECK(complete(loop, &nothing) == IBV_WC_SUCCESS);
}

static inline int take_event(const struct loop *loop)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(loop->channel, &cq, &context))
		return -1;
	ibv_ack_cq_events(cq, 1);
	return 0;
}
