// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What only the IB CM does: QPs that the consumer moves, stale connections and time-outs. */
// expect: run --device roce => clean
// expect: explore --device roce --schedules 100 => clean
#define PATIENCE (3000 * HZ)
#include "side.h"

static struct ib_qp *own_qp(struct side *side)
{
	struct ib_qp_init_attr wishes = qp_wishes(side);

	return ib_create_qp(side->pd, &wishes);
}

static void move(struct side *side, struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	EXPECT(rdma_init_qp_attr(side->id, &attr, &mask), 0);
	EXPECT(ib_modify_qp(qp, &attr, mask), 0);
}

static void data_overtakes_the_rtu(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	struct rdma_ucm_ece ece = { 0x123456, 9 };
	struct seen *seen;
	struct ib_qp *qp;
	int mask;

	start_listener(IB_QPT_RC, HOST(1));
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 IP(HOST(1), port), 2000),
	       0);
	NEXT(&client, ADDR_RESOLVED, 0);
	rdma_set_service_type(client.id, 0x20);
	EXPECT(rdma_set_ack_timeout(client.id, 12), 0);
	EXPECT(rdma_set_min_rnr_timer(client.id, 5), 0);
	EXPECT(rdma_resolve_route(client.id, 2000), 0);
	NEXT(&client, ROUTE_RESOLVED, 0);
	EXPECT(client.id->route.path_rec->packet_life_time, 11);

	qp = own_qp(&client);
	EXPECT(rdma_connect_ece(
		       client.id,
		       &(struct rdma_conn_param){ .qp_num = qp->qp_num }, &ece),
	       0);
	seen = NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT(seen->event.ece.vendor_id, 0x123456);
	EXPECT(seen->event.ece.attr_mod, 9);
	EXPECT(server.id->route.path_rec->traffic_class, 0x20);
	EXPECT(rdma_init_qp_attr(client.id, &attr, &mask), -EINVAL);
	EXPECT(rdma_notify(server.id, IB_EVENT_COMM_EST), -EINVAL);
	make_qp(&server);
	EXPECT(accept_locked(&server, &(struct rdma_conn_param){}), 0);
	NEXT(&client, CONNECT_RESPONSE, 0);

	EXPECT(rdma_init_qp_attr(client.id, &attr, &mask), 0);
	EXPECT(attr.min_rnr_timer, 5);
	attr.qp_state = IB_QPS_RTS;
	EXPECT(rdma_init_qp_attr(client.id, &attr, &mask), 0);
	EXPECT(attr.timeout, 12);
	for (int state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		move(&client, qp, state);
	send_word(qp, server.id->qp, &(struct ib_send_wr){});
	QUIET(&server);
	EXPECT(rdma_notify(server.id, IB_EVENT_COMM_EST), 0);
	NEXT(&server, ESTABLISHED, 0);
	EXPECT(accept_locked(&client, NULL), 0);
	QUIET(&server);
	ib_destroy_qp(qp);
	close_all();
}

static void client_gives_up(void)
{
	start_listener(IB_QPT_RC, HOST(1));
	request(&(struct rdma_conn_param){});
	close_side(&client);
	NEXT(&server, REJECTED, IB_CM_REJ_TIMEOUT);
	EXPECT(accept_locked(&server, &(struct rdma_conn_param){}), -EINVAL);
	close_all();
}

static void a_qp_is_offered_twice(void)
{
	static struct side second;

	start_listener(IB_QPT_RC, HOST(1));
	establish();
	find_server(&second, IB_QPT_RC);
	EXPECT(rdma_connect(second.id,
			    &(struct rdma_conn_param){
				    .qp_num = client.id->qp->qp_num }),
	       0);
	NEXT(&second, REJECTED, IB_CM_REJ_STALE_CONN);
	NEXT(&client, DISCONNECTED, 0);
	close_side(&second);
	close_all();
}

static void the_types_differ(void)
{
	start_listener(IB_QPT_UC, HOST(1));
	find_server(&client, IB_QPT_RC);
	EXPECT(rdma_connect(client.id,
			    &(struct rdma_conn_param){ .qp_num = 99 }),
	       0);
	NEXT(&client, REJECTED, IB_CM_REJ_CONSUMER_DEFINED);
	close_all();
}

static void the_server_is_short_of_memory(void)
{
	unsigned long start = jiffies;

	start_listener(IB_QPT_RC, HOST(1));
	server.fatal = BIT(RDMA_CM_EVENT_CONNECT_REQUEST);
	server.error = -ENOMEM;
	request(&(struct rdma_conn_param){});
	server.fatal = 0;
	NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT((jiffies - start) / HZ, 4);
	QUIET(&client);
	close_all();
}

static void a_given_path_is_taken_as_it_is(void)
{
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 IP(HOST(1), port), 2000),
	       0);
	NEXT(&client, ADDR_RESOLVED, 0);
	EXPECT(rdma_set_ib_path(client.id, &(struct sa_path_rec){}), 0);
	EXPECT(client.id->route.path_rec->mtu, 0);
	close_all();
}

static void the_source_is_not_local(void)
{
	struct rdma_dev_addr link = { .net = &init_net };

	EXPECT(rdma_resolve_ip(IP(HOST(99), 0), IP(HOST(1), 0), &link, 100,
			       NULL, false, NULL),
	       -ENETUNREACH);
}

/* Sixteen tries, each a little over four seconds. */
static void nobody_answers_the_dreq(void)
{
	unsigned long start;

	start_listener(IB_QPT_RC, HOST(1));
	establish();
	start = jiffies;
	EXPECT(rdma_disconnect(client.id), 0);
	NEXT(&server, DISCONNECTED, 0);
	NEXT(&client, DISCONNECTED, -ETIMEDOUT);
	EXPECT((jiffies - start) / (10 * HZ), 7);
	close_all();
}

/* The server's MRAs make each try last over a minute. */
static void nobody_answers_the_req(void)
{
	unsigned long start = jiffies;

	start_listener(IB_QPT_RC, HOST(1));
	request(&(struct rdma_conn_param){});
	NEXT(&client, UNREACHABLE, -ETIMEDOUT);
	EXPECT((jiffies - start) / (100 * HZ), 9);
	close_all();
}

static bool slowest = true;
module_param(slowest, bool, 0);
MODULE_PARM_DESC(slowest,
		 "run the case that takes a real kernel a quarter of an hour");

static int __init start(void)
{
	data_overtakes_the_rtu();
	client_gives_up();
	a_qp_is_offered_twice();
	the_types_differ();
	the_server_is_short_of_memory();
	a_given_path_is_taken_as_it_is();
	the_source_is_not_local();
	nobody_answers_the_dreq();
	if (slowest)
		nobody_answers_the_req();
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
