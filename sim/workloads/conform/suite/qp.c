// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating QPs, and their states and attributes. */
#include "conform.h"

#define CAP(field) offsetof(struct ib_qp_cap, field)

static void query(struct end *end, int mask, struct ib_qp_attr *attr,
		  struct ib_qp_init_attr *init)
{
	memset(attr, 0, sizeof(*attr));
	memset(init, 0, sizeof(*init));
	CHECK_OK(ib_query_qp(end->qp, attr, mask, init));
}

static void create(int variant)
{
	struct end *end = make_end(&(struct options){ .depth = 5 });

	CHECK_GE(end->cap.max_send_wr, 5);
	CHECK_GE(end->cap.max_recv_wr, 5);
	CHECK_GE(end->cap.max_send_sge, 1);
	CHECK_GE(end->cap.max_recv_sge, 1);
	if (!dut.iwarp)
		expect_state(end, IB_QPS_RESET);
}

static void numbers(int variant)
{
	u32 seen[4], i, j;

	for (i = 0; i < ARRAY_SIZE(seen); i++) {
		seen[i] = make_end(NULL)->qp_num;
		CHECK(dut.iwarp || (seen[i] > 1 && seen[i] < 0xffffff),
		      "an ordinary QP has the number %#x", seen[i]);
		for (j = 0; j < i; j++)
			CHECK(seen[i] != seen[j], "two QPs have the number %#x",
			      seen[i]);
	}
}

/* An end on which an ordinary QP is known to be possible. */
static struct end *proven_end(void)
{
	struct end *end = make_end(NULL);

	destroy_qp(end);
	return end;
}

static void beyond_limit(int field)
{
	struct end *end = proven_end();
	struct ib_qp_init_attr init = init_attr_of(end);
	const struct ib_qp_cap beyond = {
		.max_send_wr = dut.attrs->max_qp_wr + 1U,
		.max_recv_wr = dut.attrs->max_qp_wr + 1U,
		.max_send_sge = dut.attrs->max_send_sge + 1U,
		.max_recv_sge = dut.attrs->max_recv_sge + 1U,
		.max_inline_data = 1U << 30,
	};

	memcpy((u8 *)&init.cap + field, (u8 *)&beyond + field, sizeof(u32));
	CHECK_REFUSED(try_create_qp(end, &init));
}

static void longest_lists(int variant)
{
	struct end *end = proven_end();
	struct ib_qp_init_attr init = init_attr_of(end);

	init.cap.max_send_sge = dut.attrs->max_send_sge;
	init.cap.max_recv_sge = dut.attrs->max_recv_sge;
	CHECK_OK(try_create_qp(end, &init));
}

static void unknown_type(int variant)
{
	struct end *end = proven_end();
	struct ib_qp_init_attr init = init_attr_of(end);

	init.qp_type = IB_QPT_RAW_IPV6;
	CHECK_EQ(try_create_qp(end, &init), -EOPNOTSUPP);
}

static void unknown_flag(int variant)
{
	struct end *end = proven_end();
	struct ib_qp_init_attr init = init_attr_of(end);

	init.create_flags = BIT(20);
	CHECK_REFUSED(try_create_qp(end, &init));
}

static void query_creation(int variant)
{
	struct end *end = make_end(NULL);
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	query(end, IB_QP_CAP, &attr, &init);
	CHECK_GE(attr.cap.max_send_wr, DEPTH);
	CHECK_GE(attr.cap.max_recv_wr, DEPTH);
	CHECK_GE(init.cap.max_send_wr, DEPTH);
	CHECK_GE(init.cap.max_recv_wr, DEPTH);
}

static void query_connection(int variant)
{
	struct end *a = connect_pair(
		&(struct options){ .psn = 0x123456, .mtu = IB_MTU_512 });
	struct ib_qp_attr attr, set;
	struct ib_qp_init_attr init;
	int mask = step_attr(a, IB_QPS_INIT, &set) |
		   step_attr(a, IB_QPS_RTS, &set) |
		   step_attr(a, IB_QPS_RTR, &set);

	query(a, mask, &attr, &init);
	CHECK_EQ(attr.port_num, dut.port);
	CHECK_EQ(attr.sq_psn, 0x123456);
	if (is_ud(a)) {
		CHECK_EQ(attr.qkey, QKEY);
		return;
	}
	CHECK_EQ(attr.rq_psn, 0x123456);
	CHECK_EQ(attr.path_mtu, IB_MTU_512);
	CHECK_EQ(attr.dest_qp_num, a->peer->qp_num);
	CHECK_EQ(attr.qp_access_flags & REMOTE_ACCESS, REMOTE_ACCESS);
	CHECK_EQ(attr.min_rnr_timer, set.min_rnr_timer);
	CHECK(!memcmp(&attr.ah_attr.grh.dgid, &set.ah_attr.grh.dgid,
		      sizeof(union ib_gid)),
	      "the destination GID is not the one that was set");
	step_attr(a, IB_QPS_RTS, &set);
	CHECK_EQ(attr.timeout, set.timeout);
	CHECK_EQ(attr.retry_cnt, set.retry_cnt);
	CHECK_EQ(attr.rnr_retry, set.rnr_retry);
}

static void states(int variant)
{
	struct end *end = make_end(NULL);
	enum ib_qp_state state;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		bring_to(end, state);
		CHECK_EQ(state_of(end), state);
	}
}

static void leave_any_state(int target)
{
	struct end *end = make_end(NULL);
	enum ib_qp_state state;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		bring_to(end, state);
		set_state(end, target);
		CHECK_EQ(state_of(end), target);
		if (target != IB_QPS_RESET)
			set_state(end, IB_QPS_RESET);
	}
}

static void reset_to_reset(int variant)
{
	set_state(make_end(NULL), IB_QPS_RESET);
}

static void expect_refusal(struct end *end, struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state before = state_of(end);
	int error = ib_modify_qp(end->qp, attr, mask);

	CHECK(error < 0,
	      "ib_modify_qp() from state %d to %d, mask %#x, gave %d", before,
	      attr->qp_state, mask, error);
	CHECK_EQ(state_of(end), before);
}

static void illegal_transitions(int variant)
{
	static const enum ib_qp_state moves[][2] = {
		{ IB_QPS_RESET, IB_QPS_RTR }, { IB_QPS_RESET, IB_QPS_RTS },
		{ IB_QPS_INIT, IB_QPS_RTS },  { IB_QPS_RTR, IB_QPS_INIT },
		{ IB_QPS_RTR, IB_QPS_RTR },   { IB_QPS_RTS, IB_QPS_INIT },
		{ IB_QPS_RTS, IB_QPS_RTR },
	};
	struct end *end = make_end(NULL);
	struct ib_qp_attr attr;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(moves); i++) {
		bring_to(end, moves[i][0]);
		expect_refusal(end, &attr, step_attr(end, moves[i][1], &attr));
	}
	attr.qp_state = IB_QPS_SQE;
	expect_refusal(end, &attr, IB_QP_STATE);
	set_state(end, IB_QPS_ERR);
	for (i = IB_QPS_INIT; i <= IB_QPS_RTS; i++)
		expect_refusal(end, &attr, step_attr(end, i, &attr));
}

static void missing_attribute(int variant)
{
	struct end *end = make_end(NULL);
	enum ib_qp_state state;
	struct ib_qp_attr attr;
	int mask, bit;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		mask = step_attr(end, state, &attr);
		for (bit = IB_QP_STATE << 1; bit <= mask; bit <<= 1)
			if (mask & bit)
				expect_refusal(end, &attr, mask & ~bit);
		bring_to(end, state);
	}
}

static void extra_attribute(int bit)
{
	struct end *end = make_end(NULL);
	struct ib_qp_attr attr;

	expect_refusal(end, &attr, step_attr(end, IB_QPS_INIT, &attr) | bit);
}

static void bad_value(int field)
{
	struct end *end = make_end(NULL);
	enum ib_qp_state state = IB_QPS_RTR;
	struct ib_qp_attr attr;
	int mask;

	if (field == IB_QP_PORT || field == IB_QP_PKEY_INDEX)
		state = IB_QPS_INIT;
	if (field == IB_QP_MAX_QP_RD_ATOMIC)
		state = IB_QPS_RTS;
	bring_to(end, state - 1);
	mask = step_attr(end, state, &attr);
	if (field == IB_QP_PORT) {
		/* ib_core would read beyond its own table of ports. */
		attr.port_num = rdma_end_port(dut.device) + 1;
		CHECK_REFUSED(
			dut.device->ops.modify_qp(end->qp, &attr, mask, NULL));
		attr.port_num = 0;
	}
	if (field == IB_QP_PKEY_INDEX)
		attr.pkey_index = dut.port_attr.pkey_tbl_len;
	if (field == IB_QP_PATH_MTU)
		attr.path_mtu = IB_MTU_4096 + 1;
	if (field == IB_QP_MAX_QP_RD_ATOMIC)
		attr.max_rd_atomic = U8_MAX;
	if (field == IB_QP_MAX_DEST_RD_ATOMIC)
		attr.max_dest_rd_atomic = U8_MAX;
	if (dut.flags & READS && max(dut.attrs->max_qp_rd_atom,
				     dut.attrs->max_qp_init_rd_atom) >= U8_MAX)
		skip("no value is beyond the device's limit");
	expect_refusal(end, &attr, mask);
	bring_to(end, IB_QPS_RTS);
}

static void refusal_changes_nothing(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS,
				   .sq_psn = 0x4321,
				   .qkey = ~QKEY };

	expect_refusal(a, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
	expect_refusal(a->peer, &attr, IB_QP_STATE | IB_QP_QKEY | IB_QP_RQ_PSN);
	exchange(a, 0, 2);
}

static void reuse(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	exchange(a, 0, 3);
	post_inboxes(b, 10, 2);
	set_state(a, IB_QPS_RESET);
	set_state(b, IB_QPS_RESET);
	a->options.psn = 5000;
	bring_to(a, IB_QPS_RTS);
	bring_to(b, IB_QPS_RTS);
	exchange(a, 3, 3);
}

static void receives_early(int variant)
{
	struct end *a = make_end(NULL), *b = make_end(NULL);

	a->peer = b;
	b->peer = a;
	bring_to(b, IB_QPS_INIT);
	post_inboxes(b, 0, 2);
	bring_to(b, IB_QPS_RTR);
	bring_to(a, IB_QPS_RTS);
	post_messages(a, 0, 2);
	expect_sent(a, 0, 2);
	expect_messages(b, 0, 2);
}

static void deaf_in_init(int variant)
{
	struct end *a = make_end(NULL), *b = make_end(NULL);

	a->peer = b;
	bring_to(b, IB_QPS_INIT);
	post_inboxes(b, 0, 1);
	bring_to(a, IB_QPS_RTS);
	post_messages(a, 0, 1);
	expect_silence(b->recv_cq);
}

static void sqd(int notify)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD,
				   .en_sqd_async_notify = 1 };
	struct end *a = connect_pair(NULL), *b = a->peer;
	int error;

	exchange(a, 0, 1);
	error = ib_modify_qp(a->qp, &attr,
			     IB_QP_STATE |
				     (notify ? IB_QP_EN_SQD_ASYNC_NOTIFY : 0));
	if (error == -EOPNOTSUPP)
		skip("the device has no SQD state");
	CHECK_OK(error);
	if (notify) {
		expect_event(a, IB_EVENT_SQ_DRAINED);
		return;
	}
	settle();
	post_inboxes(b, 1, 1);
	post_messages(a, 1, 1);
	expect_silence(b->recv_cq);
	exchange(b, 2, 1);
	set_state(a, IB_QPS_RTS);
	expect_sent(a, 1, 1);
	expect_messages(b, 1, 1);
}

static void destroy_in_any_state(int variant)
{
	struct end *end = make_end(NULL);
	enum ib_qp_state state;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		bring_to(end, state);
		post_inboxes(end, 0, 2);
		destroy_qp(end);
		create_qp(end);
	}
}

const struct conform_case qp_cases[] = {
	{ "qp.create", create, 0, 0,
	  "A device has RC or UD QPs; a new one is in RESET, and no smaller than was asked for." },
	{ "qp.numbers", numbers, 0, 0,
	  "Each QP has a number of its own, and not a reserved one." },
	{ "qp.too-many-sends", beyond_limit, 0, CAP(max_send_wr),
	  "A send queue deeper than max_qp_wr is refused." },
	{ "qp.too-many-receives", beyond_limit, 0, CAP(max_recv_wr),
	  "A receive queue deeper than max_qp_wr is refused." },
	{ "qp.too-many-send-sges", beyond_limit, 0, CAP(max_send_sge),
	  "A QP with more than max_send_sge gather entries is refused." },
	{ "qp.too-many-receive-sges", beyond_limit, 0, CAP(max_recv_sge),
	  "A QP with more than max_recv_sge scatter entries is refused." },
	{ "qp.too-much-inline", beyond_limit, 0, CAP(max_inline_data),
	  "A QP with more inline data than the device can hold is refused." },
	{ "qp.longest-lists", longest_lists, 0, 0,
	  "A QP can have max_send_sge and max_recv_sge entries." },
	{ "qp.unknown-type", unknown_type, 0, 0,
	  "A QP type that the device lacks is refused with EOPNOTSUPP." },
	{ "qp.unknown-flag", unknown_flag, 0, 0,
	  "A QP with a creation flag that the driver does not know is refused." },
	{ "qp.query-creation", query_creation, 0, 0,
	  "query_qp reports the sizes of the queues." },
	{ "qp.query-rc", query_connection, IB | RC, 0,
	  "query_qp reports the attributes that an RC QP was given." },
	{ "qp.query-ud", query_connection, UD, 0,
	  "query_qp reports the attributes that a UD QP was given." },
	{ "qp.states-rc", states, IB | RC, 0,
	  "An RC QP goes through INIT and RTR to RTS with the required attributes alone." },
	{ "qp.states-uc", states, UC, 0,
	  "A UC QP goes through INIT and RTR to RTS with the required attributes alone." },
	{ "qp.states-ud", states, UD, 0,
	  "A UD QP goes through INIT and RTR to RTS with the required attributes alone." },
	{ "qp.any-to-error", leave_any_state, IB, IB_QPS_ERR,
	  "A QP can go to ERR from INIT, RTR and RTS, and from there to RESET." },
	{ "qp.any-to-reset", leave_any_state, IB, IB_QPS_RESET,
	  "A QP can go to RESET from INIT, RTR and RTS." },
	{ "qp.reset-to-reset", reset_to_reset, IB, 0,
	  "A QP in RESET can be told to go to RESET." },
	{ "qp.illegal-transitions", illegal_transitions, IB, 0,
	  "A transition that the state table lacks is refused, and the state stays." },
	{ "qp.missing-attribute", missing_attribute, IB, 0,
	  "A transition without one of its required attributes is refused." },
	{ "qp.extra-attribute", extra_attribute, IB, IB_QP_SQ_PSN,
	  "A transition with an attribute that it does not allow is refused." },
	{ "qp.unknown-attribute", extra_attribute, IB, BIT(30),
	  "A mask bit that the driver does not know is refused." },
	{ "qp.bad-port", bad_value, IB, IB_QP_PORT,
	  "A port that the device lacks is refused." },
	{ "qp.bad-pkey-index", bad_value, IB, IB_QP_PKEY_INDEX,
	  "A P_Key index beyond the table is refused." },
	{ "qp.bad-mtu", bad_value, IB | RC, IB_QP_PATH_MTU,
	  "A path MTU that does not exist is refused." },
	{ "qp.too-many-reads", bad_value, IB | RC | READS,
	  IB_QP_MAX_QP_RD_ATOMIC,
	  "A max_rd_atomic beyond the device's limit is refused." },
	{ "qp.too-many-responses", bad_value, IB | RC | READS,
	  IB_QP_MAX_DEST_RD_ATOMIC,
	  "A max_dest_rd_atomic beyond the device's limit is refused." },
	{ "qp.refusal-changes-nothing", refusal_changes_nothing, IB, 0,
	  "A modify_qp that fails applies none of its attributes." },
	{ "qp.reuse", reuse, IB, 0,
	  "RESET empties a QP's queues without completions, and the QP can be connected again." },
	{ "qp.receives-early", receives_early, IB, 0,
	  "Receives posted in INIT are kept, and a QP receives from RTR on." },
	{ "qp.deaf-in-init", deaf_in_init, IB, 0,
	  "A QP in INIT drops what is sent to it." },
	{ "qp.sqd-event", sqd, IB | RC, true,
	  "A QP that goes to SQD raises IB_EVENT_SQ_DRAINED if asked to." },
	{ "qp.sqd-holds-sends", sqd, IB | RC, false,
	  "A QP in SQD receives, and keeps new sends until it is back in RTS." },
	{ "qp.destroy-in-any-state", destroy_in_any_state, IB, 0,
	  "A QP can be destroyed in any state, with receives posted." },
	{}
};
