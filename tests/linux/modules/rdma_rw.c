// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Connects through rdma_cm, from the last device to the first, and moves data with rdma_rw and an MR pool.
//
// with a tree: explore --schedules 10 --device rxe => clean
// with a tree: explore --schedules 10 --device siw => clean
// with a tree: run --device rxe --param bug=1 => warning, ...
#include <linux/in.h>
#include <rdma/mr_pool.h>
#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include "cases.h"

enum { BYTES = 3000, PORT = 7471 };

static unsigned int devices = 1;
module_param(devices, uint, 0);

static struct end {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct completion connected;
	u8 *buffer;
	struct scatterlist sg;
} client, server;

static void open_end(struct end *end, struct rdma_cm_id *id)
{
	struct ib_qp_init_attr attr = { .cap = { 4, 1, 1, 1,
						 .max_rdma_ctxs = 1 },
					.qp_type = IB_QPT_RC,
					.sq_sig_type = IB_SIGNAL_REQ_WR,
					.port_num = id->port_num };

	end->id = id;
	end->pd = ib_alloc_pd(id->device, 0);
	attr.send_cq = attr.recv_cq = end->cq =
		ib_alloc_cq(id->device, NULL, 16, 0, IB_POLL_WORKQUEUE);
	EXPECT(!rdma_create_qp(id, end->pd, &attr));
	end->buffer = kzalloc(BYTES, GFP_KERNEL);
	sg_init_one(&end->sg, end->buffer, BYTES);
}

static void close_end(struct end *end)
{
	rdma_destroy_qp(end->id);
	ib_free_cq(end->cq);
	ib_dealloc_pd(end->pd);
	rdma_destroy_id(end->id);
	kfree(end->buffer);
}

static int handle_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param parameters = { .responder_resources = 1,
					      .initiator_depth = 1,
					      .retry_count = 7 };
	struct end *end = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		EXPECT(!rdma_resolve_route(id, 1000));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		open_end(end, id);
		EXPECT(!rdma_connect_locked(id, &parameters));
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		open_end(end, id);
		EXPECT(!rdma_accept(id, &parameters));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		complete(&end->connected);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		break;
	default:
		WARN(1, "%s, status %d", rdma_event_msg(event->event),
		     event->status);
	}
	return 0;
}

static DECLARE_COMPLETION(done);

static void note_done(struct ib_cq *cq, struct ib_wc *wc)
{
	EXPECT(wc->status == IB_WC_SUCCESS);
	complete(&done);
}

static struct ib_cqe cqe = { .done = note_done };

static struct ib_mr *expose(struct end *end)
{
	struct ib_qp *qp = end->id->qp;
	struct ib_reg_wr wr = { .wr = { .opcode = IB_WR_REG_MR,
					.send_flags = IB_SEND_SIGNALED,
					.wr_cqe = &cqe },
				.access = IB_ACCESS_LOCAL_WRITE |
					  IB_ACCESS_REMOTE_READ |
					  IB_ACCESS_REMOTE_WRITE };
	static LIST_HEAD(pool);

	EXPECT(!ib_mr_pool_init(qp, &pool, 1, IB_MR_TYPE_MEM_REG, 2, 0));
	wr.mr = ib_mr_pool_get(qp, &pool);
	EXPECT(wr.mr && !ib_mr_pool_get(qp, &pool));
	EXPECT(ib_dma_map_sg(qp->device, &end->sg, 1, DMA_BIDIRECTIONAL) == 1);
	EXPECT(ib_map_mr_sg(wr.mr, &end->sg, 1, NULL, PAGE_SIZE) == 1);
	wr.key = wr.mr->rkey;
	EXPECT(!ib_post_send(qp, &wr.wr, NULL));
	wait_for_completion(&done);
	return wr.mr;
}

static void transfer(struct ib_mr *remote, enum dma_data_direction direction)
{
	struct ib_qp *qp = client.id->qp;
	struct rdma_rw_ctx context;

	EXPECT(rdma_rw_ctx_init(&context, qp, 1, &client.sg, 1, 0, remote->iova,
				remote->rkey, direction) > 0);
	EXPECT(!rdma_rw_ctx_post(&context, qp, 1, &cqe, NULL));
	wait_for_completion(&done);
	rdma_rw_ctx_destroy(&context, qp, 1, &client.sg, 1, direction);
}

static void moves_data(void)
{
	struct sockaddr_in to = { AF_INET, htons(PORT), { htonl(0xc0000201) } };
	struct sockaddr_in from = { AF_INET,
				    0,
				    { htonl(0xc0000200 + devices) } };
	struct rdma_cm_id *listener = rdma_create_id(
		&init_net, handle_event, &server, RDMA_PS_TCP, IB_QPT_RC);
	struct rdma_cm_id *caller = rdma_create_id(
		&init_net, handle_event, &client, RDMA_PS_TCP, IB_QPT_RC);
	struct ib_mr *mr;
	LIST_HEAD(pool);

	init_completion(&client.connected);
	init_completion(&server.connected);
	EXPECT(!rdma_bind_addr(listener, (struct sockaddr *)&to) &&
	       !rdma_listen(listener, 1));
	EXPECT(!rdma_resolve_addr(caller, (struct sockaddr *)&from,
				  (struct sockaddr *)&to, 1000));
	wait_for_completion(&client.connected);
	wait_for_completion(&server.connected);

	mr = expose(&server);
	memset(client.buffer, 0x5a, BYTES);
	transfer(mr, DMA_TO_DEVICE);
	memset(client.buffer, 0, BYTES);
	transfer(mr, DMA_FROM_DEVICE);
	EXPECT(!memchr_inv(client.buffer, 0x5a, BYTES) &&
	       !memchr_inv(server.buffer, 0x5a, BYTES));

	rdma_disconnect(caller);
	ib_dma_unmap_sg(mr->device, &server.sg, 1, DMA_BIDIRECTIONAL);
	ib_mr_pool_put(server.id->qp, &pool, mr);
	if (!bug)
		ib_mr_pool_destroy(server.id->qp, &pool);
	close_end(&client);
	close_end(&server);
	rdma_destroy_id(listener);
}

MODULE_OF_CASES(CASE(moves_data));
