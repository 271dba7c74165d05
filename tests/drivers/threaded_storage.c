// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A small storage target and its hosts, driven by handlers as real consumers are: each host registers a buffer and
 * sends its key, and the target reads it, writes it back inverted and answers with an invalidation.
 */
// expect: run --engine threaded --device roce --param rounds=50 => clean
// expect: run --engine threaded --device strict --param shared=1 --param poll_context=1 => clean
// expect: run --engine threaded --device roce --fabric duplicate=10% --param address=fe80::ff:fe00:1%eth0 => clean
// expect: run --engine threaded --device iwarp --param rounds=50 => clean
// expect: run --engine threaded --device iwarp --iwpmd normal --fix all --param shared=1 => clean
// expect: explore --schedules 50 --device roce --fabric drop=10%,duplicate=10%,reorder=10% => clean
// expect: explore --schedules 50 --device iwarp --check data-race => clean
#include <linux/inet.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define HOSTS 2
#define LENGTH 6000
#define PATIENCE (30 * HZ)

static int rounds = 4;
module_param(rounds, int, 0);
static int poll_context = IB_POLL_SOFTIRQ;
module_param(poll_context, int, 0);
static bool shared;
module_param(shared, bool, 0);
MODULE_PARM_DESC(shared, "receive through an SRQ, and take CQs from the pool");
static char *address = "192.0.2.1";
module_param(address, charp, 0);

struct command {
	u64 address;
	u32 key;
};

struct queue {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_mr *mr;
	struct command *commands;
	u8 *data;
	u64 commands_dma;
	struct scatterlist sg;
	struct ib_cqe received, read, sent;
	struct completion connected, answered, finished;
	struct work_struct release;
	bool target, closing;
};

static struct sockaddr_storage service;
static struct workqueue_struct *releases;
static DECLARE_COMPLETION(released);

static void sync_buffers(struct queue *q,
			 typeof(ib_dma_sync_single_for_cpu) *sync)
{
	sync(q->id->device, q->commands_dma, 2 * sizeof(*q->commands),
	     DMA_BIDIRECTIONAL);
	sync(q->id->device, sg_dma_address(&q->sg), LENGTH, DMA_BIDIRECTIONAL);
}

static void post_receive(struct queue *q)
{
	struct ib_sge sge = { q->commands_dma, sizeof(struct command),
			      q->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &q->received,
				 .sg_list = &sge,
				 .num_sge = 1 };

	WARN_ON(q->srq ? ib_post_srq_recv(q->srq, &wr, NULL) :
			 ib_post_recv(q->id->qp, &wr, NULL));
}

static void transfer(struct queue *q, enum ib_wr_opcode opcode,
		     struct ib_send_wr *next)
{
	struct ib_sge sge = { sg_dma_address(&q->sg), LENGTH,
			      q->pd->local_dma_lkey };
	struct ib_rdma_wr wr = {
		.wr = { .next = next,
			.wr_cqe = next ? &q->sent : &q->read,
			.sg_list = &sge,
			.num_sge = 1,
			.opcode = opcode,
			.send_flags = next ? 0 : IB_SEND_SIGNALED },
		.remote_addr = q->commands->address,
		.rkey = q->commands->key,
	};

	WARN_ON(ib_post_send(q->id->qp, &wr.wr, NULL));
}

static void sent(struct ib_cq *cq, struct ib_wc *wc)
{
	WARN(wc->status && wc->status != IB_WC_WR_FLUSH_ERR, "%s\n",
	     ib_wc_status_msg(wc->status));
}

static void read_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct queue *q = wc->qp->qp_context;
	struct ib_send_wr answer = { .wr_cqe = &q->sent,
				     .opcode = IB_WR_SEND_WITH_INV,
				     .send_flags = IB_SEND_SIGNALED,
				     .ex.invalidate_rkey = q->commands->key };

	if (WARN_ON(wc->status))
		return;
	sync_buffers(q, ib_dma_sync_single_for_cpu);
	for (int i = 0; i < LENGTH; i += 500)
		q->data[i] = ~q->data[i];
	sync_buffers(q, ib_dma_sync_single_for_device);
	post_receive(q);
	transfer(q, IB_WR_RDMA_WRITE, &answer);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct queue *q = container_of(wc->wr_cqe, struct queue, received);

	if (wc->status) {
		WARN_ON(wc->status != IB_WC_WR_FLUSH_ERR);
	} else if (q->target) {
		WARN_ON(wc->byte_len != sizeof(struct command));
		sync_buffers(q, ib_dma_sync_single_for_cpu);
		transfer(q, IB_WR_RDMA_READ, NULL);
	} else {
		WARN_ON(!(wc->wc_flags & IB_WC_WITH_INVALIDATE) ||
			wc->ex.invalidate_rkey != q->mr->rkey);
		complete(&q->answered);
	}
}

static void qp_event(struct ib_event *event, void *context)
{
	WARN(event->event != IB_EVENT_COMM_EST &&
		     event->event != IB_EVENT_QP_LAST_WQE_REACHED,
	     "%s\n", ib_event_msg(event->event));
}

static void create_queue(struct queue *q)
{
	struct ib_device *device = q->id->device;
	struct ib_qp_init_attr init = { .event_handler = qp_event,
					.qp_context = q,
					.qp_type = IB_QPT_RC,
					.sq_sig_type = IB_SIGNAL_REQ_WR,
					.cap = { 16, 4, 1, 1 } };
	struct ib_srq_init_attr srq = { .attr = { .max_wr = 4, .max_sge = 1 } };

	q->received.done = received;
	q->read.done = read_done;
	q->sent.done = sent;
	q->pd = ib_alloc_pd(device, 0);
	q->cq = shared ? ib_cq_pool_get(device, 32, -1, poll_context) :
			 ib_alloc_cq_any(device, q, 32, poll_context);
	if (shared)
		q->srq = ib_create_srq(q->pd, &srq);
	init.srq = q->srq;
	init.send_cq = init.recv_cq = q->cq;
	WARN_ON(rdma_create_qp(q->id, q->pd, &init));
	q->commands = kcalloc(2, sizeof(*q->commands), GFP_KERNEL);
	q->commands_dma =
		ib_dma_map_single(device, q->commands, 2 * sizeof(*q->commands),
				  DMA_BIDIRECTIONAL);
	WARN_ON(ib_dma_mapping_error(device, q->commands_dma));
	q->data = kzalloc(LENGTH, GFP_KERNEL);
	sg_init_one(&q->sg, q->data, LENGTH);
	WARN_ON(ib_dma_map_sg(device, &q->sg, 1, DMA_BIDIRECTIONAL) != 1);
	q->mr = ib_alloc_mr(q->pd, IB_MR_TYPE_MEM_REG, 4);
	post_receive(q);
}

static void destroy_queue(struct queue *q)
{
	struct ib_device *device = q->id->device;

	rdma_disconnect(q->id);
	ib_drain_qp(q->id->qp);
	rdma_destroy_qp(q->id);
	WARN_ON(ib_dereg_mr(q->mr));
	if (shared) {
		ib_destroy_srq(q->srq);
		ib_cq_pool_put(q->cq, 32);
	} else {
		ib_free_cq(q->cq);
	}
	ib_dma_unmap_sg(device, &q->sg, 1, DMA_BIDIRECTIONAL);
	ib_dma_unmap_single(device, q->commands_dma, 2 * sizeof(*q->commands),
			    DMA_BIDIRECTIONAL);
	ib_dealloc_pd(q->pd);
	rdma_destroy_id(q->id);
	kfree(q->commands);
	kfree(q->data);
}

static void release(struct work_struct *work)
{
	struct queue *q = container_of(work, struct queue, release);

	destroy_queue(q);
	kfree(q);
	complete(&released);
}

static int handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .responder_resources = 1,
					 .initiator_depth = 1,
					 .retry_count = 7,
					 .rnr_retry_count = 7 };
	struct queue *q = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		WARN_ON(rdma_resolve_route(id, 10000));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		create_queue(q);
		WARN_ON(rdma_connect_locked(id, &param));
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		q = id->context = kzalloc(sizeof(*q), GFP_KERNEL);
		q->id = id;
		q->target = true;
		INIT_WORK(&q->release, release);
		create_queue(q);
		WARN_ON(rdma_accept(id, &param));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		if (!q->target)
			complete(&q->connected);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		if (q->target && !q->closing) {
			q->closing = true;
			queue_work(releases, &q->release);
		}
		break;
	default:
		WARN(1, "%s, status %d\n", rdma_event_msg(event->event),
		     event->status);
	}
	return 0;
}

static bool one_round(struct queue *q, u8 pattern)
{
	struct ib_sge sge = { q->commands_dma + sizeof(struct command),
			      sizeof(struct command), q->pd->local_dma_lkey };
	struct ib_send_wr send = { .wr_cqe = &q->sent,
				   .sg_list = &sge,
				   .num_sge = 1,
				   .opcode = IB_WR_SEND,
				   .send_flags = IB_SEND_SIGNALED };
	struct ib_reg_wr reg = {
		.wr = { .next = &send,
			.wr_cqe = &q->sent,
			.opcode = IB_WR_REG_MR },
		.mr = q->mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
			  IB_ACCESS_REMOTE_WRITE,
	};

	memset(q->data, pattern, LENGTH);
	WARN_ON(ib_map_mr_sg(q->mr, &q->sg, 1, NULL, PAGE_SIZE) != 1);
	ib_update_fast_reg_key(q->mr, ib_inc_rkey(q->mr->rkey));
	reg.key = q->mr->rkey;
	q->commands[1] = (struct command){ q->mr->iova, q->mr->rkey };
	sync_buffers(q, ib_dma_sync_single_for_device);
	if (WARN_ON(ib_post_send(q->id->qp, &reg.wr, NULL)) ||
	    WARN_ON(!wait_for_completion_timeout(&q->answered, PATIENCE)))
		return false;
	sync_buffers(q, ib_dma_sync_single_for_cpu);
	for (int i = 0; i < LENGTH; i += 250)
		WARN_ON_ONCE(q->data[i] != (u8)(i % 500 ? pattern : ~pattern));
	post_receive(q);
	return true;
}

static int host(void *context)
{
	struct queue *q = context;

	q->id = rdma_create_id(&init_net, handler, q, RDMA_PS_TCP, IB_QPT_RC);
	WARN_ON(rdma_resolve_addr(q->id, NULL, (struct sockaddr *)&service,
				  10000));
	if (!WARN_ON(!wait_for_completion_timeout(&q->connected, PATIENCE))) {
		for (int round = 0; round < rounds && one_round(q, round);
		     round++)
			;
		destroy_queue(q);
	}
	kthread_complete_and_exit(&q->finished, 0);
}

static int __init store_init(void)
{
	static struct queue hosts[HOSTS];
	struct rdma_cm_id *listener;

	releases = alloc_workqueue("releases", 0, 0);
	WARN_ON(inet_pton_with_scope(&init_net, AF_UNSPEC, address, "4420",
				     &service));
	listener = rdma_create_id(&init_net, handler, NULL, RDMA_PS_TCP,
				  IB_QPT_RC);
	WARN_ON(rdma_set_afonly(listener, 1));
	WARN_ON(rdma_bind_addr(listener, (struct sockaddr *)&service));
	WARN_ON(rdma_listen(listener, 8));
	for (int i = 0; i < HOSTS; i++) {
		init_completion(&hosts[i].connected);
		init_completion(&hosts[i].answered);
		init_completion(&hosts[i].finished);
		kthread_run(host, &hosts[i], "host%d", i);
	}
	for (int i = 0; i < HOSTS; i++) {
		wait_for_completion(&hosts[i].finished);
		WARN_ON(!wait_for_completion_timeout(&released, PATIENCE));
	}
	rdma_destroy_id(listener);
	destroy_workqueue(releases);
	return 0;
}

static void __exit store_exit(void)
{
}

module_init(store_init);
module_exit(store_exit);
MODULE_DESCRIPTION("A storage target and its hosts");
MODULE_LICENSE("Dual BSD/GPL");
