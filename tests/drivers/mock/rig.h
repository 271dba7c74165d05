/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Two connected ends, on the first and the last device of the machine. Each
 * has a buffer that a fast-registered MR opens to its peer.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#define BUFFER_BYTES (512 * 1024)
#define QKEY 0x1234
#define GRH_BYTES 40
#define ALL_RIGHTS                                          \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |    \
	 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC | \
	 IB_ACCESS_FLUSH_GLOBAL)

#define SAME(actual, expected)                                            \
	({                                                                \
		long long is = (actual), wanted = (expected);             \
		WARN(is != wanted, "%s is %lld, not %lld\n", #actual, is, \
		     wanted);                                             \
	})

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
	u64 address;
	/* A bit for each ib_event_type. */
	unsigned long events;
	atomic_t notifications;
};

static struct end a, b;

/* What open_pair() makes. */
static struct settings {
	int bytes, depth, cq_depth, gid, psn, access;
	u8 timeout, retries, rnr_retries, reads;
	bool srq;
	enum ib_qp_state last_state;
} settings;

static const struct settings defaults = {
	.bytes = 16384,
	.depth = 16,
	.cq_depth = 64,
	.gid = 1,
	.psn = 0xfffffa,
	.access = ALL_RIGHTS,
	.timeout = 14,
	.retries = 7,
	.rnr_retries = 7,
	.reads = 4,
	.last_state = IB_QPS_RTS,
};

static void on_event(struct ib_event *event, void *end)
{
	WARN_ON(!in_hardirq());
	set_bit(event->event, &((struct end *)end)->events);
}

static void on_completion(struct ib_cq *cq, void *end)
{
	WARN_ON(!in_hardirq());
	atomic_inc(&((struct end *)end)->notifications);
}

static u64 at(struct end *end, int offset)
{
	return end->address + offset;
}

static struct ib_sge range(struct end *end, int offset, int length)
{
	return (struct ib_sge){ at(end, offset), length,
				end->pd->local_dma_lkey };
}

static __maybe_unused void fill(u8 *bytes, int length, u32 seed)
{
	int done = min(length, 251);

	for (int i = 0; i < done; i++)
		bytes[i] = seed + i * (seed | 1) + (seed >> 8);
	for (; done < length; done *= 2)
		memcpy(bytes + done, bytes, min(done, length - done));
}

static void sync_buffers(typeof(ib_dma_sync_single_for_cpu) *sync)
{
	sync(a.device, a.address, settings.bytes, DMA_BIDIRECTIONAL);
	sync(b.device, b.address, settings.bytes, DMA_BIDIRECTIONAL);
}

static struct ib_wc next(struct end *end)
{
	unsigned long deadline = jiffies + 60 * HZ;
	struct ib_wc wc;

	memset(&wc, 0x11, sizeof(wc));
	for (int us = 10; ib_poll_cq(end->cq, 1, &wc) == 0;
	     us = min(2 * us, 20000)) {
		if (WARN(time_after(jiffies, deadline), "no completion\n"))
			break;
		usleep_range(us, us);
	}
	sync_buffers(ib_dma_sync_single_for_cpu);
	return wc;
}

#define EXPECT(end, id, outcome)                 \
	({                                       \
		struct ib_wc polled = next(end); \
		SAME(polled.wr_id, id);          \
		SAME(polled.status, outcome);    \
		WARN_ON(polled.qp != (end)->qp); \
		polled;                          \
	})

#define EXPECT_NOTHING(end)                                 \
	({                                                  \
		struct ib_wc polled;                        \
		msleep(50);                                 \
		SAME(ib_poll_cq((end)->cq, 1, &polled), 0); \
	})

static __maybe_unused unsigned long events(struct end *end)
{
	msleep(50);
	return xchg(&end->events, 0);
}

static __maybe_unused struct ib_qp_attr query(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	SAME(ib_query_qp(end->qp, &attr, IB_QP_STATE, &init), 0);
	return attr;
}

static __maybe_unused int move(struct end *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(end->qp, &attr, IB_QP_STATE);
}

static int receive_into(struct end *end, u64 id, struct ib_sge *list, int count)
{
	struct ib_recv_wr wr = { .wr_id = id,
				 .sg_list = list,
				 .num_sge = count };

	return end->srq ? ib_post_srq_recv(end->srq, &wr, NULL) :
			  ib_post_recv(end->qp, &wr, NULL);
}

static __maybe_unused int receive(struct end *end, u64 id, int offset,
				  int length)
{
	struct ib_sge sge = range(end, offset, length);

	return receive_into(end, id, &sge, 1);
}

/* A signalled request on the start of both buffers, to be changed and posted. */
struct request {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	};
	struct ib_sge list[4];
};

static struct request request(struct end *end, enum ib_wr_opcode opcode, u64 id,
			      int length)
{
	struct request made;

	memset(&made, 0, sizeof(made));
	made.wr = (struct ib_send_wr){ .wr_id = id,
				       .opcode = opcode,
				       .num_sge = 1,
				       .send_flags = IB_SEND_SIGNALED };
	made.list[0] = range(end, 0, length);
	if (end->ah) {
		made.ud.ah = end->ah;
		made.ud.remote_qpn = end->peer->qp->qp_num;
		made.ud.remote_qkey = QKEY;
	} else if (opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
		   opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		made.atomic.remote_addr = at(end->peer, 0);
		made.atomic.rkey = end->peer->mr->rkey;
	} else {
		made.rdma.remote_addr = at(end->peer, 0);
		made.rdma.rkey = end->peer->mr->rkey;
	}
	return made;
}

static int post(struct end *end, struct request *made)
{
	made->wr.sg_list = made->list;
	sync_buffers(ib_dma_sync_single_for_device);
	return ib_post_send(end->qp, &made->wr, NULL);
}

static __maybe_unused int post_plain(struct end *end, enum ib_wr_opcode opcode,
				     u64 id, int length)
{
	struct request made = request(end, opcode, id, length);

	return post(end, &made);
}

static int post_registration(struct end *end, u64 id, int access)
{
	struct ib_reg_wr wr = { .wr = { .wr_id = id,
					.opcode = IB_WR_REG_MR,
					.send_flags = IB_SEND_SIGNALED },
				.mr = end->mr,
				.key = end->mr->rkey,
				.access = access };

	return ib_post_send(end->qp, &wr.wr, NULL);
}

static struct rdma_ah_attr path_to(union ib_gid *gid)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_ROCE,
				     .port_num = 1 };

	rdma_ah_set_grh(&path, gid, 0, settings.gid, 64, 0);
	return path;
}

static void connect_end(struct end *end)
{
	const bool ud = end->qp->qp_type == IB_QPT_UD;
	const bool rc = end->qp->qp_type == IB_QPT_RC;
	const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT |
				(ud ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS),
		[IB_QPS_RTR] =
			(ud ? 0 :
			      IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
					 IB_QP_RQ_PSN) |
			(rc ? IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER :
			      0),
		[IB_QPS_RTS] =
			IB_QP_SQ_PSN | (rc ? IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
							IB_QP_RNR_RETRY |
							IB_QP_MAX_QP_RD_ATOMIC :
					     0),
	};
	struct ib_qp_attr attr = { .port_num = 1,
				   .qkey = QKEY,
				   .qp_access_flags = settings.access,
				   .path_mtu = IB_MTU_1024,
				   .dest_qp_num = end->peer->qp->qp_num,
				   .rq_psn = settings.psn,
				   .sq_psn = settings.psn,
				   .max_rd_atomic = settings.reads,
				   .max_dest_rd_atomic = settings.reads,
				   .min_rnr_timer = IB_RNR_TIMER_000_01,
				   .timeout = settings.timeout,
				   .retry_cnt = settings.retries,
				   .rnr_retry = settings.rnr_retries };
	union ib_gid gid;

	SAME(rdma_query_gid(end->peer->device, 1, settings.gid, &gid), 0);
	attr.ah_attr = path_to(&gid);
	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= settings.last_state;
	     attr.qp_state++)
		SAME(ib_modify_qp(end->qp, &attr,
				  IB_QP_STATE | masks[attr.qp_state]),
		     0);
	if (ud && !end->ah)
		end->ah = rdma_create_ah(end->pd, &attr.ah_attr, 0);
}

static void open_end(struct end *end, enum ib_qp_type type)
{
	struct ib_cq_init_attr cq = { .cqe = settings.cq_depth };
	struct ib_srq_init_attr srq = { on_event, end, { settings.depth, 4 } };
	struct ib_qp_init_attr qp = { .event_handler = on_event,
				      .qp_context = end,
				      .cap = { settings.depth, settings.depth,
					       4, 4, 64 },
				      .sq_sig_type = IB_SIGNAL_REQ_WR,
				      .qp_type = type };

	end->buffer = kzalloc(settings.bytes, GFP_KERNEL);
	end->address = ib_dma_map_single(end->device, end->buffer,
					 settings.bytes, DMA_BIDIRECTIONAL);
	WARN_ON(ib_dma_mapping_error(end->device, end->address));
	end->pd = ib_alloc_pd(end->device, 0);
	end->cq = qp.send_cq = qp.recv_cq =
		ib_create_cq(end->device, on_completion, on_event, end, &cq);
	end->srq = qp.srq = settings.srq ? ib_create_srq(end->pd, &srq) : NULL;
	end->qp = ib_create_qp(end->pd, &qp);
	BUG_ON(IS_ERR(end->qp));
}

static void register_buffer(struct end *end)
{
	struct scatterlist sg;

	sg_init_one(&sg, end->buffer, settings.bytes);
	sg_dma_address(&sg) = at(end, 0);
	sg_dma_len(&sg) = settings.bytes;
	end->mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG,
			      settings.bytes / PAGE_SIZE + 1);
	SAME(ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE), 1);
	SAME(post_registration(end, 99, ALL_RIGHTS | IB_ACCESS_MW_BIND), 0);
	SAME(EXPECT(end, 99, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
}

static void open_pair(enum ib_qp_type type)
{
	open_end(&a, type);
	open_end(&b, type);
	connect_end(&a);
	connect_end(&b);
	if (type != IB_QPT_UD) {
		register_buffer(&a);
		register_buffer(&b);
	}
}

static void close_end(struct end *end)
{
	SAME(ib_destroy_qp(end->qp), 0);
	if (end->ah)
		rdma_destroy_ah(end->ah, 0);
	if (end->srq)
		ib_destroy_srq(end->srq);
	if (end->mr)
		SAME(ib_dereg_mr(end->mr), 0);
	ib_destroy_cq(end->cq);
	ib_dealloc_pd(end->pd);
	ib_dma_unmap_single(end->device, end->address, settings.bytes,
			    DMA_BIDIRECTIONAL);
	kfree(end->buffer);
	*end = (struct end){ .device = end->device, .peer = end->peer };
}

static void close_pair(void)
{
	close_end(&a);
	close_end(&b);
	settings = defaults;
}

static int add_device(struct ib_device *device)
{
	a.device = a.device ?: device;
	b.device = device;
	return 0;
}

static struct ib_client client = { .name = "rig", .add = add_device };

static void run_test(void);

static int __init start(void)
{
	settings = defaults;
	a.peer = &b;
	b.peer = &a;
	SAME(ib_register_client(&client), 0);
	if (!WARN_ON(!a.device))
		run_test();
	ib_unregister_client(&client);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
