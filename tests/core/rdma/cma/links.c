// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connections between two interfaces: by their link-local addresses, and while one has no carrier. */
// expect: run --device roce --device roce --param listen_host=2 => clean
// expect: explore --device roce --device roce --param listen_host=2 --schedules 100 => clean
#define PATIENCE (100 * HZ)
#include <rdma/ib_cache.h>

#include "side.h"

static struct net_device *near, *far;
static struct ib_device *far_device;

static void by_link_local_address(void)
{
	struct sockaddr_in6 address = { AF_INET6, htons(port) };
	struct rdma_conn_param terms = { .retry_count = 7 };
	union ib_gid gid;

	EXPECT(rdma_query_gid(far_device, 1, 0,
			      (union ib_gid *)&address.sin6_addr),
	       0);
	listener.child = &server;
	EXPECT(rdma_bind_addr(open_side(&listener, IB_QPT_RC),
			      (struct sockaddr *)&address),
	       -EINVAL);
	address.sin6_scope_id = far->ifindex;
	EXPECT(rdma_bind_addr(listener.id, (struct sockaddr *)&address), 0);
	EXPECT(rdma_listen(listener.id, 1), 0);

	address.sin6_scope_id = near->ifindex;
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 (struct sockaddr *)&address, 100),
	       0);
	NEXT(&client, ADDR_RESOLVED, 0);
	EXPECT(rdma_resolve_route(client.id, 100), 0);
	NEXT(&client, ROUTE_RESOLVED, 0);
	make_qp(&client);
	EXPECT(rdma_connect(client.id, &terms), 0);
	NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT(server.id->device == far_device, true);
	rdma_read_gids(server.id, &gid, NULL);
	EXPECT(memcmp(&gid, &address.sin6_addr, sizeof(gid)), 0);
	make_qp(&server);
	EXPECT(accept_locked(&server, &terms), 0);
	NEXT(&client, ESTABLISHED, 0);
	send_word(client.id->qp, server.id->qp, &(struct ib_send_wr){});
	close_all();
}

static void request_is_lost(bool for_good)
{
	start_listener(IB_QPT_RC, HOST(listen_host));
	find_server(&client, IB_QPT_RC);
	netif_carrier_off(far);
	EXPECT(rdma_connect(client.id,
			    &(struct rdma_conn_param){ .qp_num = 99 }),
	       0);
	if (for_good)
		NEXT(&client, UNREACHABLE, -ETIMEDOUT);
	QUIET(&server);
	netif_carrier_on(far);
	if (!for_good)
		NEXT(&server, CONNECT_REQUEST, 0);
	close_all();
}

static int __init start(void)
{
	near = dev_get_by_name(&init_net, "eth0");
	far = dev_get_by_name(&init_net, "eth1");
	far_device = ib_device_get_by_netdev(far, RDMA_DRIVER_UNKNOWN);
	by_link_local_address();
	request_is_lost(false);
	request_is_lost(true);
	ib_device_put(far_device);
	dev_put(far);
	dev_put(near);
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
