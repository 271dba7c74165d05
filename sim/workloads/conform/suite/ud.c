// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams, address handles and multicast. */
#include "conform.h"

#define MULTICAST_QPN 0xffffff

static void names_sender(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_wc wc = transfer(a, 0, 64, 100);

	CHECK_EQ(wc.src_qp, a->qp_num);
	CHECK(wc.wc_flags & IB_WC_GRH, "IB_WC_GRH is not set");
}

static void reply(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct ib_wc wc = transfer(a, 0, 2048, 100);
	struct ib_grh grh;

	buffer_read(b->buffer, 2048 - GRH_BYTES, &grh, sizeof(grh));
	b->ah = keep(KEPT_AH, ib_create_ah_from_wc(b->pd, &wc, &grh, dut.port));
	exchange(b, 0, 1);
}

static void wrong_qkey(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	post_inboxes(b, 1, 1);
	prepare_message(&work, a, 0);
	work.ud.remote_qkey = QKEY + 1;
	perform(a, &work);
	expect_silence(b->recv_cq);
	post_messages(a, 1, 1);
	expect_messages(b, 1, 1);
}

static void own_qkey(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	post_inboxes(a->peer, 0, 1);
	prepare_message(&work, a, 0);
	work.ud.remote_qkey = 0x80000000;
	perform(a, &work);
	expect_messages(a->peer, 0, 1);
}

static void unknown_qp(int variant)
{
	struct end *a = connect_pair(NULL);

	destroy_qp(a->peer);
	post_messages(a, 0, 1);
	expect_sent(a, 0, 1);
	settle();
	expect_state(a, IB_QPS_RTS);
}

static void too_long(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	post_receive(b, 0, 64, 6000);
	prepare_send(&work, a, 0, 0,
		     ib_mtu_enum_to_int(dut.port_attr.max_mtu) + 1);
	/* Whether its sender is told differs from device to device. */
	try_post(a, &work);
	expect_silence(b->recv_cq);
}

static void receive_too_short(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct ib_wc wc;

	post_receive(b, 0, INBOX(0), MESSAGE_BYTES - 1);
	model_loosen(b->buffer, INBOX(0), MESSAGE_BYTES - 1);
	post_messages(a, 0, 1);
	expect_sent(a, 0, 1);
	settle();
	if (ib_poll_cq(b->recv_cq, 1, &wc))
		CHECK_EQ(wc.status, IB_WC_LOC_LEN_ERR);
}

static void many_peers(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer, *c = make_end(NULL);

	bring_to(c, IB_QPS_RTS);
	c->peer = a;
	exchange(a, 0, 1);
	a->peer = c;
	exchange(a, 1, 1);
	a->peer = b;
	exchange(a, 2, 1);
}

static void query_ah(int modify)
{
	struct end *a = connect_pair(NULL);
	struct rdma_ah_attr set, got = {};

	if (!dut.device->ops.query_ah)
		skip("the device cannot query an address handle");
	if (modify && !dut.device->ops.modify_ah)
		skip("the device cannot modify an address handle");
	own_address(&set);
	if (modify) {
		set.grh.hop_limit = 9;
		CHECK_OK(rdma_modify_ah(a->ah, &set));
	}
	CHECK_OK(rdma_query_ah(a->ah, &got));
	CHECK(!memcmp(&got.grh.dgid, &set.grh.dgid, sizeof(union ib_gid)),
	      "the destination GID is not the one that was set");
	CHECK_EQ(got.grh.hop_limit, set.grh.hop_limit);
	CHECK_EQ(got.port_num, dut.port);
	exchange(a, 0, 1);
}

/* The group 239.1.2.3 on RoCE. */
static void group_address(struct rdma_ah_attr *address)
{
	static const u8 ipv4[] = { [10] = 0xff, 0xff, 239, 1, 2, 3 };
	static const u8 mac[] = { 0x01, 0x00, 0x5e, 1, 2, 3 };

	own_address(address);
	if (address->type != RDMA_AH_ATTR_TYPE_ROCE ||
	    memcmp(address->grh.dgid.raw, ipv4, 12))
		skip("the port has no RoCE v2 address in IPv4");
	memcpy(address->grh.dgid.raw, ipv4, sizeof(ipv4));
	memcpy(address->roce.dmac, mac, sizeof(mac));
}

static struct group *attach(struct end *end)
{
	struct group *group = allocate(sizeof(*group));
	struct rdma_ah_attr address;

	group_address(&address);
	group->qp = end->qp;
	group->gid = address.grh.dgid;
	CHECK_OK(ib_attach_mcast(group->qp, &group->gid, group->lid));
	return keep(KEPT_GROUP, group);
}

static void send_to_group(struct end *end, u32 number)
{
	struct rdma_ah_attr address;
	struct work work;

	group_address(&address);
	prepare_message(&work, end, number);
	work.ud.ah = keep(KEPT_AH, rdma_create_ah(end->pd, &address,
						  RDMA_CREATE_AH_SLEEPABLE));
	work.ud.remote_qpn = MULTICAST_QPN;
	perform(end, &work);
}

static void multicast(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer, *c = make_end(NULL);
	struct group *membership = attach(b);

	bring_to(c, IB_QPS_RTS);
	c->peer = a;
	attach(c);
	post_inboxes(b, 0, 2);
	post_inboxes(c, 0, 2);
	send_to_group(a, 0);
	expect_messages(b, 0, 1);
	expect_messages(c, 0, 1);
	release(membership);
	send_to_group(a, 1);
	expect_messages(c, 1, 1);
	expect_silence(b->recv_cq);
}

static void detach_stranger(int variant)
{
	struct end *a = connect_pair(NULL);
	struct group *group = attach(a);

	CHECK_REFUSED(ib_detach_mcast(a->peer->qp, &group->gid, group->lid));
}

const struct conform_case ud_cases[] = {
	{ "ud.names-sender", names_sender, UD, 0,
	  "A datagram's completion has the sender's QP number, and says that there is a GRH." },
	{ "ud.reply", reply, UD, 0,
	  "A datagram's completion and GRH are enough to make an address handle for the reply." },
	{ "ud.wrong-qkey", wrong_qkey, UD, 0,
	  "A datagram with a wrong Q_Key is dropped, and uses no receive." },
	{ "ud.own-qkey", own_qkey, UD, 0,
	  "A request whose Q_Key has its top bit set is sent with the QP's own." },
	{ "ud.unknown-qp", unknown_qp, UD, 0,
	  "A datagram to a QP that does not exist completes as any other." },
	{ "ud.too-long", too_long, UD, 0,
	  "A datagram longer than the MTU is not delivered." },
	{ "ud.receive-too-short", receive_too_short, UD, 0,
	  "A datagram longer than its receive is dropped or is a local length error, and stays within the buffer." },
	{ "ud.many-peers", many_peers, UD, 0,
	  "Each datagram goes to the QP that its own request names." },
	{ "ud.query-ah", query_ah, UD, false,
	  "query_ah reports what the address handle was made with." },
	{ "ud.modify-ah", query_ah, UD, true,
	  "modify_ah changes an address handle, which still works." },
	{ "ud.multicast", multicast, UD | MULTICAST, 0,
	  "A datagram to a group reaches each attached QP once, and none that has been detached." },
	{ "ud.detach-stranger", detach_stranger, UD | MULTICAST, 0,
	  "Detaching a QP from a group that it is not in is refused." },
	{}
};
