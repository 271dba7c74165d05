// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connections that are made, refused and ended, and what each side is told. */
// expect: run --device roce => clean
// expect: run --device iwarp => clean
// expect: run --device roce --device roce --param listen_host=2 => clean
// expect: run --device iwarp --device iwarp --param listen_host=2 => clean
// expect: explore --device roce --schedules 100 => clean
// expect: explore --device iwarp --schedules 100 => clean
// expect: explore --device roce --schedules 30 --fabric delay=200us --param delay_us=200 => clean
#include <linux/ktime.h>

#include "side.h"

/* A request is expected to take at least this long. */
static int delay_us;
module_param(delay_us, int, 0);

static const u8 filler[255] = {
	'h', 'i', [55] = 55, [147] = 147, [195] = 195, [254] = 254
};

static void expect_data(const struct seen *seen, int sent, int roce_length,
			bool iwarp)
{
	const int length = iwarp ? sent : roce_length;

	EXPECT(seen->event.param.conn.private_data_len, length);
	EXPECT(memcmp(seen->data, filler, sent), 0);
	EXPECT(!memchr_inv(seen->data + sent, 0, length - sent), true);
}

static void expect_agreed(struct side *side, struct side *peer, int reads_in,
			  int reads_out, int rnr_retry, int timeout)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	EXPECT(ib_query_qp(side->id->qp, &attr, ~0, &init), 0);
	EXPECT(attr.qp_state, IB_QPS_RTS);
	EXPECT(attr.dest_qp_num, peer->id->qp->qp_num);
	EXPECT(attr.path_mtu, IB_MTU_1024);
	EXPECT(attr.max_dest_rd_atomic, reads_in);
	EXPECT(attr.max_rd_atomic, reads_out);
	EXPECT(attr.retry_cnt, 7);
	EXPECT(attr.rnr_retry, rnr_retry);
	EXPECT(attr.timeout, timeout);
	EXPECT(attr.min_rnr_timer, 0);
	EXPECT(attr.ah_attr.grh.hop_limit, 64);
}

static void whole_life(u32 host)
{
	struct rdma_conn_param terms = { filler,
					 2,
					 .responder_resources = 4,
					 .initiator_depth = 2,
					 .retry_count = 9,
					 .rnr_retry_count = 3 };
	struct sockaddr_in *from, *to;
	struct seen *seen;
	ktime_t start;
	bool iwarp;

	start_listener(IB_QPT_RC, host);
	start = ktime_get();
	seen = request(&terms);
	EXPECT(ktime_us_delta(ktime_get(), start) >= delay_us, true);
	iwarp = is_iwarp(&client);
	expect_data(seen, 2, 56, iwarp);
	EXPECT(seen->event.param.conn.responder_resources, 2);
	EXPECT(seen->event.param.conn.initiator_depth, 4);
	EXPECT(seen->event.param.conn.retry_count, iwarp ? 0 : 7);
	EXPECT(seen->event.param.conn.qp_num,
	       iwarp ? 0 : client.id->qp->qp_num);
	from = (struct sockaddr_in *)&server.id->route.addr.dst_addr;
	to = (struct sockaddr_in *)&server.id->route.addr.src_addr;
	EXPECT(ntohl(from->sin_addr.s_addr), HOST(1));
	EXPECT(from->sin_port,
	       ((struct sockaddr_in *)&client.id->route.addr.src_addr)
		       ->sin_port);
	EXPECT(ntohl(to->sin_addr.s_addr), HOST(listen_host));
	EXPECT(ntohs(to->sin_port), port);
	EXPECT(server.id->device == client.id->device, listen_host == 1);

	make_qp(&server);
	terms = (struct rdma_conn_param){ filler, 196, .responder_resources = 2,
					  .initiator_depth = 1,
					  .rnr_retry_count = 5 };
	EXPECT(accept_locked(&server, &terms), 0);
	seen = NEXT(&client, ESTABLISHED, 0);
	expect_data(seen, 196, 196, iwarp);
	EXPECT(NEXT(&server, ESTABLISHED, 0)->event.param.conn.private_data_len,
	       0);
	if (!iwarp) {
		EXPECT(seen->event.param.conn.responder_resources, 1);
		EXPECT(seen->event.param.conn.initiator_depth, 2);
		expect_agreed(&client, &server, 1, 2, 5, 17);
		expect_agreed(&server, &client, 2, 1, 3, 17);
	}
	EXPECT(rdma_notify(server.id, IB_EVENT_COMM_EST), iwarp ? 0 : -EISCONN);
	send_word(client.id->qp, server.id->qp, &(struct ib_send_wr){});

	EXPECT(rdma_disconnect(client.id), 0);
	NEXT(&server, DISCONNECTED, 0);
	/* Over RoCE, the side that is told has to answer. */
	if (!iwarp)
		QUIET(&client);
	EXPECT(rdma_disconnect(server.id), 0);
	NEXT(&client, DISCONNECTED, 0);
	EXPECT(rdma_disconnect(client.id), 0);
	if (!iwarp) {
		NEXT(&client, TIMEWAIT_EXIT, 0);
		NEXT(&server, TIMEWAIT_EXIT, 0);
	}
	QUIET(&server);
	close_all();
}

static struct seen *expect_refusal(void)
{
	return NEXT(&client, REJECTED,
		    is_iwarp(&client) ? -ECONNRESET :
					IB_CM_REJ_CONSUMER_DEFINED);
}

static void nobody_listens(void)
{
	int ret;

	find_server(&client, IB_QPT_RC);
	make_qp(&client);
	ret = rdma_connect(client.id, &(struct rdma_conn_param){});
	if (EXPECT(ret, is_iwarp(&client) ? -ECONNREFUSED : 0) && !ret) {
		NEXT(&client, REJECTED, IB_CM_REJ_INVALID_SERVICE_ID);
		EXPECT(strcmp(rdma_reject_msg(client.id,
					      IB_CM_REJ_INVALID_SERVICE_ID),
			      "invalid service ID"),
		       0);
	}
	close_all();
}

static void server_rejects(void)
{
	struct seen *seen;
	u8 length;

	start_listener(IB_QPT_RC, HOST(listen_host));
	expect_data(request(&(struct rdma_conn_param){ filler, 56 }), 56, 56,
		    is_iwarp(&listener));
	if (!is_iwarp(&server))
		EXPECT(rdma_reject(server.id, filler, 149,
				   IB_CM_REJ_CONSUMER_DEFINED),
		       -EINVAL);
	EXPECT(rdma_reject(server.id, filler, 2, IB_CM_REJ_CONSUMER_DEFINED),
	       0);
	seen = expect_refusal();
	expect_data(seen, 2, 148, is_iwarp(&client));
	/* It looks for -ECONNREFUSED, which is not what siw says. */
	EXPECT(!rdma_consumer_reject_data(client.id, &seen->event, &length),
	       is_iwarp(&client));
	EXPECT(length, is_iwarp(&client) ? 0 : 148);
	EXPECT(rdma_reject(server.id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED),
	       -EINVAL);
	close_all();
}

static void server_drops_the_request(bool in_handler)
{
	start_listener(IB_QPT_RC, HOST(listen_host));
	server.fatal = in_handler ? BIT(RDMA_CM_EVENT_CONNECT_REQUEST) : 0;
	request(&(struct rdma_conn_param){});
	if (!in_handler)
		close_side(&server);
	expect_refusal();
	close_all();
}

static void too_much_private_data(void)
{
	struct rdma_conn_param terms = { filler, 255 };

	start_listener(IB_QPT_RC, HOST(listen_host));
	if (is_iwarp(&listener)) {
		/* The most that siw carries. */
		terms.private_data_len = 251;
		expect_data(request(&terms), 251, 0, true);
	} else {
		find_server(&client, IB_QPT_RC);
		make_qp(&client);
		EXPECT(rdma_connect(client.id, &terms), -EINVAL);
		terms.private_data_len = 57;
		EXPECT(rdma_connect(client.id, &terms), -EINVAL);
		terms.private_data_len = 56;
		EXPECT(rdma_connect(client.id, &terms), 0);
		NEXT(&server, CONNECT_REQUEST, 0);
		make_qp(&server);
		terms.private_data_len = 197;
		EXPECT(accept_locked(&server, &terms), -EINVAL);
		NEXT(&client, REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	}
	close_all();
}

static void destroying_disconnects(struct side *gone, struct side *left)
{
	start_listener(IB_QPT_RC, HOST(listen_host));
	establish();
	close_side(&listener);
	close_side(gone);
	NEXT(left, DISCONNECTED, 0);
	close_all();
}

static int __init start(void)
{
	whole_life(HOST(listen_host));
	whole_life(INADDR_ANY);
	nobody_listens();
	server_rejects();
	server_drops_the_request(true);
	server_drops_the_request(false);
	too_much_private_data();
	destroying_disconnects(&client, &server);
	destroying_disconnects(&server, &client);
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
