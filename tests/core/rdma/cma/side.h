/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* One end of a connection, which records its events for the test to wait for. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/wait.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_ib.h>

#ifndef PATIENCE
#define PATIENCE (10 * HZ)
#endif

#define HOST(number) (0xc0000200 + (number))
#define IP(host, port)                                                      \
	((struct sockaddr *)&(struct sockaddr_in){ .sin_family = AF_INET,   \
						   .sin_port = htons(port), \
						   .sin_addr.s_addr =       \
							   htonl(host) })

#define EXPECT(actual, wanted)                                                \
	({                                                                    \
		const long got = (actual);                                    \
		!WARN(got != (long)(wanted), "line %d: %s is %ld, not %ld\n", \
		      __LINE__, #actual, got, (long)(wanted));                \
	})

struct seen {
	struct rdma_cm_event event;
	u8 data[256];
};

struct side {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	/* For a listener: who gets the next request. */
	struct side *child;
	/* Bits of the events that the handler answers with an error. */
	unsigned int fatal;
	/* That error, if not -ECANCELED. */
	int error;
	struct seen seen[8];
	int arrived;
	int taken;
};

static DECLARE_WAIT_QUEUE_HEAD(arrivals);
static struct side listener, server, client;

static int listen_host = 1;
module_param(listen_host, int, 0);
MODULE_PARM_DESC(listen_host, "the last byte of the server's address");

static int port = 7000;
module_param(port, int, 0);

static inline int record(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *conn = &event->param.conn;
	struct side *side = id->context;
	int fatal = 0;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		side = id->context = side->child;
		side->id = id;
	}
	if (side->fatal & BIT(event->event)) {
		fatal = side->error ?: -ECANCELED;
		side->id = NULL;
	}
	if (WARN_ON(side->arrived == ARRAY_SIZE(side->seen)))
		return fatal;
	side->seen[side->arrived].event = *event;
	if (conn->private_data_len)
		memcpy(side->seen[side->arrived].data, conn->private_data,
		       conn->private_data_len);
	smp_store_release(&side->arrived, side->arrived + 1);
	wake_up_all(&arrivals);
	return fatal;
}

static inline struct seen *next_event(struct side *side, int type, int status,
				      int line)
{
	static struct seen nothing;
	struct seen *seen;

	if (WARN(!wait_event_timeout(arrivals,
				     smp_load_acquire(&side->arrived) >
					     side->taken,
				     PATIENCE),
		 "line %d: no event\n", line))
		return &nothing;
	seen = &side->seen[side->taken++];
	WARN(seen->event.event != type || seen->event.status != status,
	     "line %d: the event is \"%s\", status %d\n", line,
	     rdma_event_msg(seen->event.event), seen->event.status);
	return seen;
}

#define NEXT(side, type, status) \
	next_event(side, RDMA_CM_EVENT_##type, status, __LINE__)
#define QUIET(side) \
	(msleep(100), EXPECT(smp_load_acquire(&(side)->arrived), (side)->taken))

static inline struct rdma_cm_id *open_side(struct side *side,
					   enum ib_qp_type type)
{
	side->id = rdma_create_id(&init_net, record, side,
				  type == IB_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP,
				  type);
	return side->id;
}

static inline void close_side(struct side *side)
{
	struct ib_qp *qp = side->id ? side->id->qp : NULL;

	/* The id goes first, so that the peer hears of nothing but that. */
	if (side->id)
		rdma_destroy_id(side->id);
	if (qp)
		ib_destroy_qp(qp);
	if (side->pd) {
		ib_destroy_cq(side->cq);
		ib_dealloc_pd(side->pd);
	}
	memset(side, 0, sizeof(*side));
}

static inline bool is_iwarp(const struct side *side)
{
	return rdma_protocol_iwarp(side->id->device, 1);
}

static inline struct ib_qp_init_attr qp_wishes(struct side *side)
{
	side->pd = ib_alloc_pd(side->id->device, 0);
	side->cq = ib_create_cq(side->id->device, NULL, NULL, NULL,
				&(struct ib_cq_init_attr){ .cqe = 8 });
	return (struct ib_qp_init_attr){
		.send_cq = side->cq,
		.recv_cq = side->cq,
		.cap = { 2, 2, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = side->id->qp_type,
	};
}

static inline void make_qp(struct side *side)
{
	struct ib_qp_init_attr wishes = qp_wishes(side);

	EXPECT(rdma_create_qp(side->id, side->pd, &wishes), 0);
}

static inline void start_listener(enum ib_qp_type type, u32 host)
{
	listener.child = &server;
	EXPECT(rdma_bind_addr(open_side(&listener, type), IP(host, port)), 0);
	EXPECT(rdma_listen(listener.id, 4), 0);
}

static inline void find_server(struct side *side, enum ib_qp_type type)
{
	EXPECT(rdma_resolve_addr(open_side(side, type), IP(HOST(1), 0),
				 IP(HOST(listen_host), port), 2000),
	       0);
	NEXT(side, ADDR_RESOLVED, 0);
	EXPECT(rdma_resolve_route(side->id, 2000), 0);
	NEXT(side, ROUTE_RESOLVED, 0);
}

static inline int accept_locked(struct side *side,
				struct rdma_conn_param *terms)
{
	int ret;

	rdma_lock_handler(side->id);
	ret = rdma_accept(side->id, terms);
	rdma_unlock_handler(side->id);
	return ret;
}

/* Leaves the server with a request that it has not answered. */
static inline struct seen *request(struct rdma_conn_param *terms)
{
	find_server(&client, IB_QPT_RC);
	make_qp(&client);
	EXPECT(rdma_connect(client.id, terms), 0);
	return NEXT(&server, CONNECT_REQUEST, 0);
}

static inline void establish(void)
{
	request(&(struct rdma_conn_param){ .retry_count = 7 });
	make_qp(&server);
	EXPECT(accept_locked(&server, &(struct rdma_conn_param){}), 0);
	NEXT(&client, ESTABLISHED, 0);
	NEXT(&server, ESTABLISHED, 0);
}

static inline struct ib_wc next_completion(struct side *side)
{
	struct ib_wc wc = { .status = IB_WC_GENERAL_ERR };

	for (int tries = 0; tries < 50 && ib_poll_cq(side->cq, 1, &wc) == 0;
	     tries++)
		msleep(20);
	return wc;
}

/* Sends one message from the client, and sees it arrive. @wr says where to. */
static inline void send_word(struct ib_qp *from, struct ib_qp *to,
			     struct ib_send_wr *wr)
{
	const int skip = to->qp_type == IB_QPT_UD ? sizeof(struct ib_grh) : 0;
	char *out = kstrdup("word", GFP_KERNEL), *in = kzalloc(64, GFP_KERNEL);
	struct ib_sge source = { ib_dma_map_single(from->device, out, 5,
						   DMA_TO_DEVICE),
				 5, from->pd->local_dma_lkey };
	struct ib_sge sink = { ib_dma_map_single(to->device, in, 64,
						 DMA_FROM_DEVICE),
			       64, to->pd->local_dma_lkey };

	WARN_ON(ib_dma_mapping_error(from->device, source.addr) ||
		ib_dma_mapping_error(to->device, sink.addr));
	wr->opcode = IB_WR_SEND;
	wr->sg_list = &source;
	wr->num_sge = 1;
	EXPECT(ib_post_recv(
		       to,
		       &(struct ib_recv_wr){ .sg_list = &sink, .num_sge = 1 },
		       NULL),
	       0);
	EXPECT(ib_post_send(from, wr, NULL), 0);
	EXPECT(next_completion(&client).status, IB_WC_SUCCESS);
	EXPECT(next_completion(&server).byte_len, skip + 5);
	ib_dma_unmap_single(from->device, source.addr, 5, DMA_TO_DEVICE);
	ib_dma_unmap_single(to->device, sink.addr, 64, DMA_FROM_DEVICE);
	EXPECT(strcmp(in + skip, "word"), 0);
	kfree(out);
	kfree(in);
}

static inline void close_all(void)
{
	close_side(&client);
	close_side(&server);
	close_side(&listener);
	port++;
}

static inline void nothing_to_undo(void)
{
}
