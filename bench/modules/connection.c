// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The life of an upper layer's connection on the first device: listen, connect, send a message, disconnect.
#include <linux/completion.h>
#include <linux/in.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <net/net_namespace.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define MESSAGE_BYTES 256
#define TIMEOUT_MS 2000

struct side {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cqe cqe;
	struct ib_sge sge;
	void *message;
	struct completion event, moved;
};

static struct side client, server;

static void moved(struct ib_cq *cq, struct ib_wc *wc)
{
	WARN_ON(wc->status != IB_WC_SUCCESS);
	complete(&container_of(wc->wr_cqe, struct side, cqe)->moved);
}

static int open_side(struct side *side)
{
	struct ib_device *device = side->id->device;
	struct ib_qp_init_attr qp = {
		.qp_type = IB_QPT_RC,
		.cap = { .max_send_wr = 2,
			 .max_recv_wr = 2,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};

	side->message = kzalloc(MESSAGE_BYTES, GFP_KERNEL);
	side->pd = ib_alloc_pd(device, 0);
	side->cq = ib_alloc_cq(device, NULL, 4, 0, IB_POLL_WORKQUEUE);
	if (!side->message || IS_ERR(side->pd) || IS_ERR(side->cq))
		return -ENOMEM;
	side->cqe.done = moved;
	side->sge.length = MESSAGE_BYTES;
	side->sge.lkey = side->pd->local_dma_lkey;
	side->sge.addr = ib_dma_map_single(device, side->message, MESSAGE_BYTES,
					   DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(device, side->sge.addr))
		return -ENOMEM;
	qp.send_cq = qp.recv_cq = side->cq;
	return rdma_create_qp(side->id, side->pd, &qp);
}

static void close_side(struct side *side)
{
	ib_drain_qp(side->id->qp);
	rdma_destroy_qp(side->id);
	ib_dma_unmap_single(side->id->device, side->sge.addr, MESSAGE_BYTES,
			    DMA_BIDIRECTIONAL);
	ib_free_cq(side->cq);
	ib_dealloc_pd(side->pd);
	rdma_destroy_id(side->id);
	kfree(side->message);
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct ib_recv_wr receive = { .wr_cqe = &server.cqe,
				      .sg_list = &server.sge,
				      .num_sge = 1 };
	struct rdma_conn_param accept = {};

	WARN_ON(event->status);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		server.id = id;
		WARN_ON(open_side(&server) ||
			ib_post_recv(id->qp, &receive, NULL) ||
			rdma_accept(id, &accept));
	} else if (event->event != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
		complete(&((struct side *)id->context)->event);
	}
	return 0;
}

/* Whether the call succeeded; if so, its event has come. */
static bool awaited(struct side *side, int error)
{
	if (!WARN_ON(error))
		wait_for_completion(&side->event);
	return !error;
}

static struct rdma_cm_id *create_id(struct side *side)
{
	init_completion(&side->event);
	init_completion(&side->moved);
	return rdma_create_id(&init_net, on_event, side, RDMA_PS_TCP,
			      IB_QPT_RC);
}

static int __init connection_init(void)
{
	/* 192.0.2.1 */
	struct sockaddr_in place = { .sin_family = AF_INET,
				     .sin_port = htons(5000),
				     .sin_addr.s_addr = htonl(0xc0000201) };
	struct sockaddr *address = (struct sockaddr *)&place;
	struct rdma_conn_param connect = { .retry_count = 7,
					   .rnr_retry_count = 7 };
	struct ib_send_wr send = { .wr_cqe = &client.cqe,
				   .sg_list = &client.sge,
				   .num_sge = 1,
				   .opcode = IB_WR_SEND };
	struct rdma_cm_id *listener = create_id(&server);

	client.id = create_id(&client);
	if (IS_ERR(listener) || IS_ERR(client.id) ||
	    rdma_bind_addr(listener, address) || rdma_listen(listener, 1) ||
	    !awaited(&client,
		     rdma_resolve_addr(client.id, NULL, address, TIMEOUT_MS)) ||
	    !awaited(&client, rdma_resolve_route(client.id, TIMEOUT_MS)) ||
	    open_side(&client) ||
	    !awaited(&client, rdma_connect(client.id, &connect)) ||
	    !awaited(&server, ib_post_send(client.id->qp, &send, NULL)))
		return -EIO;
	wait_for_completion(&client.moved);
	wait_for_completion(&server.moved);

	awaited(&server, rdma_disconnect(client.id));
	awaited(&client, rdma_disconnect(server.id));
	close_side(&client);
	close_side(&server);
	rdma_destroy_id(listener);
	return 0;
}

static void __exit connection_exit(void)
{
}

module_init(connection_init);
module_exit(connection_exit);
MODULE_LICENSE("Dual BSD/GPL");
