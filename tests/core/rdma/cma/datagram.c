// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finding a UD service, and joining a multicast group. */
// expect: run --device roce => clean
// expect: run --device roce --device roce --param listen_host=2 => clean
// expect: run --device iwarp => clean
// expect: explore --device roce --schedules 100 => clean
#include "side.h"

#define GROUP 0xef010203

static const u8 filler[255] = { 'u', 'd' };

static void send_to(struct rdma_ud_param *target, struct ib_qp *receiver)
{
	struct ib_ud_wr wr = { .remote_qpn = target->qp_num,
			       .remote_qkey = target->qkey };

	wr.ah = rdma_create_ah(client.pd, &target->ah_attr,
			       RDMA_CREATE_AH_SLEEPABLE);
	if (!EXPECT(PTR_ERR_OR_ZERO(wr.ah), 0))
		return;
	send_word(client.id->qp, receiver, &wr.wr);
	rdma_destroy_ah(wr.ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void ask(void)
{
	find_server(&client, IB_QPT_UD);
	make_qp(&client);
	EXPECT(rdma_connect(client.id,
			    &(struct rdma_conn_param){ filler, 181 }),
	       -EINVAL);
	EXPECT(rdma_connect(client.id,
			    &(struct rdma_conn_param){ filler, 180 }),
	       0);
}

static void service_is_found(void)
{
	struct seen *seen;

	start_listener(IB_QPT_UD, INADDR_ANY);
	ask();
	seen = NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT(seen->event.param.ud.private_data_len, 180);
	EXPECT(seen->data[1], 'd');
	make_qp(&server);
	EXPECT(accept_locked(&server, &(struct rdma_conn_param){ filler, 1 }),
	       0);
	seen = NEXT(&client, ESTABLISHED, 0);
	EXPECT(seen->event.param.ud.private_data_len, 136);
	EXPECT(seen->data[0] + seen->data[1], 'u');
	EXPECT(seen->event.param.ud.qp_num, server.id->qp->qp_num);
	EXPECT(seen->event.param.ud.qkey, RDMA_UDP_QKEY);
	send_to(&seen->event.param.ud, server.id->qp);
	QUIET(&server);
	close_all();
}

static void service_is_not_found(void)
{
	ask();
	NEXT(&client, UNREACHABLE, IB_SIDR_UNSUPPORTED);
	close_all();

	start_listener(IB_QPT_UD, HOST(listen_host));
	ask();
	NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT(rdma_reject(server.id, filler, 137, 0), -EINVAL);
	EXPECT(rdma_reject(server.id, filler, 2, 0), 0);
	EXPECT(NEXT(&client, UNREACHABLE, IB_SIDR_REJECT)->data[1], 'd');
	close_all();
}

static void qkeys_differ(void)
{
	start_listener(IB_QPT_UD, HOST(listen_host));
	ask();
	NEXT(&server, CONNECT_REQUEST, 0);
	EXPECT(accept_locked(&server, &(struct rdma_conn_param){ .qp_num = 99,
								 .qkey = 5 }),
	       0);
	NEXT(&client, ADDR_ERROR, -EINVAL);
	close_all();
}

static struct rdma_ud_param *join(struct side *side, int host, int state)
{
	struct rdma_ud_param *group;

	EXPECT(rdma_join_multicast(open_side(side, IB_QPT_UD), IP(GROUP, 0),
				   BIT(state), side),
	       -EINVAL);
	EXPECT(rdma_bind_addr(side->id, IP(HOST(host), 0)), 0);
	EXPECT(rdma_join_multicast(side->id, IP(INADDR_ANY, 0), BIT(state),
				   side),
	       -EINVAL);
	EXPECT(rdma_join_multicast(side->id, IP(GROUP, 0), BIT(state), side),
	       0);
	group = &NEXT(side, MULTICAST_JOIN, 0)->event.param.ud;
	EXPECT(group->private_data == side, true);
	EXPECT(group->qp_num, 0xffffff);
	EXPECT(group->qkey, RDMA_UDP_QKEY);
	EXPECT(group->ah_attr.grh.hop_limit, 64);
	make_qp(side);
	return group;
}

static void multicast(void)
{
	struct rdma_ud_param *receiving =
		join(&server, listen_host, FULLMEMBER_JOIN);
	struct rdma_ud_param *sending =
		join(&client, 1, SENDONLY_FULLMEMBER_JOIN);
	union ib_gid *gid = &receiving->ah_attr.grh.dgid;

	EXPECT(be64_to_cpu(gid->global.interface_id), 0xffff00000000 + GROUP);
	EXPECT(ib_attach_mcast(server.id->qp, gid, 0), 0);
	send_to(sending, server.id->qp);
	EXPECT(ib_detach_mcast(server.id->qp, gid, 0), 0);
	rdma_leave_multicast(server.id, IP(GROUP, 0));
	close_all();
}

static int __init start(void)
{
	bool iwarp;

	EXPECT(rdma_bind_addr(open_side(&client, IB_QPT_UD), IP(HOST(1), 0)),
	       0);
	iwarp = is_iwarp(&client);
	if (iwarp)
		EXPECT(rdma_join_multicast(client.id, IP(GROUP, 0),
					   BIT(FULLMEMBER_JOIN), NULL),
		       -ENOSYS);
	close_all();
	if (!iwarp) {
		service_is_found();
		service_is_not_found();
		qkeys_differ();
		multicast();
	}
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
