// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The devices on eth0 and eth1 connect through rdma_cm and exchange messages, which have to cross the fabric.
#include <linux/module.h>
#include <rdma/rdma_cm.h>
#include <verbsim/fabric.h>

#define MUST(step) BUG_ON(step)

enum { PORT = 7471, BYTES = 5000, ROUNDS = 4, TIMEOUT_MS = 20000 };

static struct host {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cqe cqe;
	struct completion event, completed;
	u8 *buffer;
} client, server;

static struct sockaddr *address(struct sockaddr_in *room, int host, int port)
{
	*room = (struct sockaddr_in){ AF_INET,
				      htons(port),
				      { htonl(0xc0000200 + host) } };
	return (struct sockaddr *)room;
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct host *host = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		host->id = id;
	complete(&host->event);
	return 0;
}

static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	WARN(wc->status, "a request ends with %s",
	     ib_wc_status_msg(wc->status));
	complete(&container_of(wc->wr_cqe, struct host, cqe)->completed);
}

static void make_qp(struct host *host)
{
	struct ib_qp_init_attr init = { .cap = { 2, 2, 1, 1 },
					.qp_type = IB_QPT_RC,
					.sq_sig_type = IB_SIGNAL_ALL_WR };

	host->cqe.done = on_completion;
	host->buffer = kzalloc(BYTES, GFP_KERNEL);
	host->pd = ib_alloc_pd(host->id->device, 0);
	host->cq = ib_alloc_cq(host->id->device, NULL, 8, 0, IB_POLL_WORKQUEUE);
	MUST(!host->buffer || IS_ERR(host->pd) || IS_ERR(host->cq));
	init.send_cq = host->cq;
	init.recv_cq = host->cq;
	MUST(rdma_create_qp(host->id, host->pd, &init));
}

static struct ib_sge map(struct host *host, enum dma_data_direction direction)
{
	const u64 dma = ib_dma_map_single(host->id->device, host->buffer, BYTES,
					  direction);

	MUST(ib_dma_mapping_error(host->id->device, dma));
	return (struct ib_sge){ dma, BYTES, host->pd->local_dma_lkey };
}

static void transfer(struct host *from, struct host *to, int round)
{
	struct ib_sge source, target;
	struct ib_send_wr send = { .wr_cqe = &from->cqe,
				   .sg_list = &source,
				   .num_sge = 1,
				   .opcode = IB_WR_SEND };
	struct ib_recv_wr receive = { .wr_cqe = &to->cqe,
				      .sg_list = &target,
				      .num_sge = 1 };

	memset(from->buffer, round + 1, BYTES);
	source = map(from, DMA_TO_DEVICE);
	target = map(to, DMA_FROM_DEVICE);
	MUST(ib_post_recv(to->id->qp, &receive, NULL));
	MUST(ib_post_send(from->id->qp, &send, NULL));
	wait_for_completion(&from->completed);
	wait_for_completion(&to->completed);
	ib_dma_unmap_single(from->id->device, source.addr, BYTES,
			    DMA_TO_DEVICE);
	ib_dma_unmap_single(to->id->device, target.addr, BYTES,
			    DMA_FROM_DEVICE);
	MUST(memcmp(from->buffer, to->buffer, BYTES));
}

static void take_down(struct host *host)
{
	rdma_disconnect(host->id);
	rdma_destroy_qp(host->id);
	ib_free_cq(host->cq);
	ib_dealloc_pd(host->pd);
	rdma_destroy_id(host->id);
	kfree(host->buffer);
}

static struct rdma_cm_id *make_id(struct host *host)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, on_event, host,
					       RDMA_PS_TCP, IB_QPT_RC);

	MUST(IS_ERR(id));
	init_completion(&host->event);
	init_completion(&host->completed);
	return id;
}

static int __init start(void)
{
	struct rdma_conn_param param = { .retry_count = 7,
					 .rnr_retry_count = 7 };
	struct rdma_cm_id *listener = make_id(&server);
	struct verbsim_fabric_counts before, after;
	struct sockaddr_in own, other;

	MUST(rdma_bind_addr(listener, address(&own, 2, PORT)) ||
	     rdma_listen(listener, 1));
	client.id = make_id(&client);
	MUST(rdma_resolve_addr(client.id, address(&own, 1, 0),
			       address(&other, 2, PORT), TIMEOUT_MS));
	wait_for_completion(&client.event);
	MUST(rdma_resolve_route(client.id, TIMEOUT_MS));
	wait_for_completion(&client.event);
	make_qp(&client);
	MUST(rdma_connect(client.id, &param));
	wait_for_completion(&server.event);
	MUST(server.id->device == client.id->device);
	make_qp(&server);
	rdma_lock_handler(server.id);
	MUST(rdma_accept(server.id, &param));
	rdma_unlock_handler(server.id);
	wait_for_completion(&client.event);
	wait_for_completion(&server.event);

	verbsim_fabric_count(&before);
	for (int round = 0; round < ROUNDS; round++)
		transfer(round & 1 ? &server : &client,
			 round & 1 ? &client : &server, round);
	verbsim_fabric_count(&after);
	MUST(after.sent - before.sent < ROUNDS * BYTES / ETH_DATA_LEN);
	pr_info("the fabric dropped %llu frames\n", after.dropped);

	take_down(&client);
	take_down(&server);
	rdma_destroy_id(listener);
	return 0;
}
module_init(start);

static void __exit stop(void)
{
}
module_exit(stop);

MODULE_DESCRIPTION("Two devices talk through the fabric");
MODULE_LICENSE("Dual BSD/GPL");
