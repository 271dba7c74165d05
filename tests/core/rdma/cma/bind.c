// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ports, addresses and options: what is refused, and with which errno. */
// expect: run --device roce => clean
// expect: run --device iwarp => clean
#include "side.h"

#define ANY6(port)                                  \
	((struct sockaddr *)&(struct sockaddr_in6){ \
		.sin6_family = AF_INET6, .sin6_port = htons(port) })

static int bind_another(enum ib_qp_type type, struct sockaddr *address,
			bool reuse)
{
	int ret;

	EXPECT(rdma_set_reuseaddr(open_side(&client, type), reuse), 0);
	ret = rdma_bind_addr(client.id, address);
	close_side(&client);
	return ret;
}

static void ports_are_exclusive(void)
{
	EXPECT(rdma_bind_addr(open_side(&server, IB_QPT_RC), IP(HOST(1), port)),
	       0);
	EXPECT(server.id->port_num, 1);
	EXPECT(rdma_bind_addr(server.id, IP(HOST(1), port + 1)), -EINVAL);
	EXPECT(bind_another(IB_QPT_RC, IP(HOST(1), port), false), -EADDRINUSE);
	EXPECT(bind_another(IB_QPT_RC, IP(HOST(1), port), true), -EADDRINUSE);
	EXPECT(bind_another(IB_QPT_RC, IP(INADDR_ANY, port), false),
	       -EADDRNOTAVAIL);
	EXPECT(bind_another(IB_QPT_UD, IP(HOST(1), port), false), 0);
	close_side(&server);
	EXPECT(bind_another(IB_QPT_RC, IP(HOST(1), port), false), 0);
	EXPECT(bind_another(IB_QPT_RC, IP(HOST(99), port), false),
	       -EADDRNOTAVAIL);
	EXPECT(bind_another(IB_QPT_RC,
			    &(struct sockaddr){ .sa_family = AF_UNSPEC },
			    false),
	       -EAFNOSUPPORT);

	client.id = rdma_create_id(&init_net, record, &client, 77, IB_QPT_RC);
	EXPECT(rdma_bind_addr(client.id, IP(HOST(1), port)), -EPROTONOSUPPORT);
	EXPECT(!client.id->device, true);
	close_all();
}

static void a_listener_does_not_share(void)
{
	EXPECT(rdma_set_reuseaddr(open_side(&server, IB_QPT_RC), 1), 0);
	EXPECT(rdma_set_reuseaddr(open_side(&listener, IB_QPT_RC), 1), 0);
	EXPECT(rdma_bind_addr(server.id, IP(HOST(1), port)), 0);
	EXPECT(rdma_bind_addr(listener.id, IP(HOST(1), port)), 0);
	EXPECT(rdma_set_reuseaddr(listener.id, 0), -EINVAL);
	EXPECT(rdma_listen(listener.id, 1), -EADDRINUSE);
	close_side(&server);
	EXPECT(rdma_listen(listener.id, 1), 0);
	EXPECT(rdma_listen(listener.id, 1), -EINVAL);
	EXPECT(rdma_set_reuseaddr(listener.id, 1), -EINVAL);
	EXPECT(rdma_set_afonly(listener.id, 1), -EINVAL);
	EXPECT(bind_another(IB_QPT_RC, IP(HOST(1), port), true), -EADDRINUSE);
	close_all();
}

static void families_share_only_if_both_agree(void)
{
	EXPECT(rdma_bind_addr(open_side(&server, IB_QPT_RC),
			      IP(INADDR_ANY, port)),
	       0);
	EXPECT(!server.id->device, true);
	EXPECT(rdma_bind_addr(open_side(&client, IB_QPT_RC), ANY6(port)),
	       -EADDRNOTAVAIL);
	EXPECT(rdma_set_afonly(client.id, 1), 0);
	EXPECT(rdma_bind_addr(client.id, ANY6(port)), 0);
	close_all();
}

static void listening_binds(void)
{
	struct sockaddr_in *own;

	EXPECT(rdma_listen(open_side(&listener, IB_QPT_RC), 1), 0);
	own = (struct sockaddr_in *)&listener.id->route.addr.src_addr;
	EXPECT(own->sin_family, AF_INET);
	EXPECT(ntohs(own->sin_port) >= 32768 && ntohs(own->sin_port) < 61000,
	       true);
	EXPECT(be64_to_cpu(rdma_get_service_id(listener.id, IP(0, 0x1234))),
	       0x1061234);
	close_all();
}

static void steps_come_in_order(void)
{
	struct rdma_cm_id *id = open_side(&client, IB_QPT_RC);
	struct rdma_conn_param terms = {};

	EXPECT(rdma_resolve_route(id, 100), -EINVAL);
	EXPECT(rdma_connect(id, &terms), -EINVAL);
	EXPECT(accept_locked(&client, &terms), -EINVAL);
	EXPECT(rdma_reject(id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED), -EINVAL);
	EXPECT(rdma_disconnect(id), -EINVAL);
	EXPECT(rdma_notify(id, IB_EVENT_COMM_EST), -EINVAL);
	EXPECT(rdma_set_min_rnr_timer(id, 32), -EINVAL);
	EXPECT(rdma_set_ack_timeout(open_side(&server, IB_QPT_UD), 14),
	       -EINVAL);

	EXPECT(rdma_resolve_addr(id, NULL, IP(0xc6336401, port), 100),
	       -ENETUNREACH);
	EXPECT(rdma_resolve_addr(id, NULL, ANY6(port), 100), -EINVAL);
	EXPECT(rdma_resolve_addr(id, NULL, IP(HOST(99), port), 100), 0);
	NEXT(&client, ADDR_ERROR, -ETIMEDOUT);
	EXPECT(rdma_resolve_addr(id, NULL, IP(HOST(1), port), 100), 0);
	NEXT(&client, ADDR_RESOLVED, 0);
	EXPECT(ntohl(((struct sockaddr_in *)&id->route.addr.src_addr)
			     ->sin_addr.s_addr),
	       HOST(1));
	EXPECT(rdma_resolve_addr(id, NULL, IP(HOST(1), port), 100), -EINVAL);
	EXPECT(rdma_listen(id, 1), -EINVAL);
	EXPECT(rdma_resolve_route(id, 0), -EINVAL);
	EXPECT(rdma_resolve_route(id, 100), 0);
	NEXT(&client, ROUTE_RESOLVED, 0);
	EXPECT(id->route.num_pri_alt_paths, !is_iwarp(&client));
	close_all();
}

static void loopback_has_no_route(void)
{
	bool iwarp;

	EXPECT(rdma_bind_addr(open_side(&server, IB_QPT_RC), IP(HOST(1), 0)),
	       0);
	iwarp = is_iwarp(&server);
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 IP(INADDR_LOOPBACK, port), 100),
	       iwarp ? -EINVAL : 0);
	if (!iwarp) {
		NEXT(&client, ADDR_RESOLVED, 0);
		EXPECT(rdma_resolve_route(client.id, 100), -ENODEV);
	}
	close_all();
}

static void destroying_cancels_a_query(void)
{
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 IP(HOST(99), port), 50),
	       0);
	close_side(&client);
	QUIET(&client);
}

static int __init start(void)
{
	ports_are_exclusive();
	a_listener_does_not_share();
	families_share_only_if_both_agree();
	listening_binds();
	steps_come_in_order();
	loopback_has_no_route();
	destroying_cancels_a_query();
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
