// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "conform.h"

struct shared {
	struct ib_srq *srq;
	struct ib_srq_attr attr;
	atomic_t limit_events;
};

static void on_srq_event(struct ib_event *event, void *context)
{
	struct shared *shared = context;

	if (event->event == IB_EVENT_SRQ_LIMIT_REACHED)
		atomic_inc(&shared->limit_events);
}

static int try_create(struct shared *shared, u32 depth, u32 sge)
{
	struct ib_srq_init_attr init = { .event_handler = on_srq_event,
					 .srq_context = shared,
					 .attr.max_wr = depth,
					 .attr.max_sge = sge };

	shared->srq = ib_create_srq(make_pd(), &init);
	shared->attr = init.attr;
	return try_keep(KEPT_SRQ, shared->srq);
}

static struct shared *make_shared(void)
{
	struct shared *shared = allocate(sizeof(*shared));

	CHECK_OK(try_create(shared, DEPTH, 1));
	return shared;
}

/* Gives a sender whose peer receives from the SRQ. */
static struct end *connect_to(struct shared *shared)
{
	struct end *a = prepare_end(NULL);

	connect_ends(a, prepare_end(&(struct options){ .pd = shared->srq->pd,
						       .srq = shared->srq }));
	return a;
}

static void create(int variant)
{
	struct shared *shared = make_shared();
	struct ib_srq_attr attr = {};

	CHECK_GE(shared->attr.max_wr, DEPTH);
	CHECK_GE(shared->attr.max_sge, 1);
	if (!dut.device->ops.query_srq)
		return;
	CHECK_OK(ib_query_srq(shared->srq, &attr));
	CHECK_GE(attr.max_wr, DEPTH);
	CHECK_GE(attr.max_sge, 1);
	CHECK_EQ(attr.srq_limit, 0);
}

static void beyond_limits(int variant)
{
	struct shared *shared = allocate(sizeof(*shared));

	CHECK_REFUSED(try_create(shared, dut.attrs->max_srq_wr + 1U, 1));
	CHECK_REFUSED(try_create(shared, DEPTH, dut.attrs->max_srq_sge + 1U));
}

static void receives(int variant)
{
	struct end *a = connect_to(make_shared());
	u32 number;

	for (number = 0; number < 3 * DEPTH; number += 3)
		exchange(a, number, 3);
}

/* The receives are all in the buffer of `owner`. */
static u32 take_one(struct end *sender, struct end *owner, u32 number)
{
	struct ib_wc wc = next_completion(sender->peer->recv_cq);

	CHECK_EQ(wc.status, IB_WC_SUCCESS);
	CHECK(wc.qp == sender->peer->qp, "wc.qp is not the receiving QP");
	CHECK(wc.wr_id < DEPTH, "no receive has the wr_id %llu", wc.wr_id);
	model_copy(owner->buffer, INBOX(wc.wr_id), sender->buffer,
		   OUTBOX(number), MESSAGE_BYTES);
	return BIT(wc.wr_id);
}

static void two_qps(int variant)
{
	struct shared *shared = make_shared();
	struct end *a = connect_to(shared), *c = connect_to(shared);
	u32 number, used = 0;

	post_inboxes(a->peer, 0, 4);
	post_messages(a, 0, 2);
	post_messages(c, 0, 2);
	for (number = 0; number < 2; number++) {
		used |= take_one(a, a->peer, number);
		used |= take_one(c, a->peer, number);
	}
	CHECK(used == 0xf, "a receive was used twice");
}

static void full(int variant)
{
	struct shared *shared = make_shared();
	struct end *b = connect_to(shared)->peer;
	const struct ib_recv_wr *bad = NULL;
	struct receive receive;

	post_inboxes(b, 0, shared->attr.max_wr);
	prepare_inbox(&receive, b, 0);
	CHECK_EQ(ib_post_srq_recv(shared->srq, &receive.wr, &bad), -ENOMEM);
	CHECK(bad == &receive.wr, "bad_wr is not the request at fault");
}

static void no_own_queue(int variant)
{
	struct end *b = connect_to(make_shared())->peer;
	struct receive receive;

	prepare_inbox(&receive, b, 0);
	CHECK_REFUSED(ib_post_recv(b->qp, &receive.wr, NULL));
}

static int set_limit(struct shared *shared, u32 limit)
{
	struct ib_srq_attr attr = { .srq_limit = limit };

	if (!dut.device->ops.modify_srq)
		skip("the device cannot modify an SRQ");
	return ib_modify_srq(shared->srq, &attr, IB_SRQ_LIMIT);
}

static void limit(int variant)
{
	struct shared *shared = make_shared();
	struct end *a = connect_to(shared);
	u32 number;

	post_inboxes(a->peer, 0, 5);
	CHECK_OK(set_limit(shared, 3));
	for (number = 0; number < 5; number++) {
		post_messages(a, number, 1);
		expect_messages(a->peer, number, 1);
		settle();
		CHECK_EQ(atomic_read(&shared->limit_events), 4 - number < 3);
	}
}

static void limit_too_high(int variant)
{
	struct shared *shared = make_shared();

	CHECK_REFUSED(set_limit(shared, 2 * shared->attr.max_wr + 2));
}

static void resize(int variant)
{
	struct ib_srq_attr attr = { .max_wr = 4 * DEPTH };
	struct shared *shared = make_shared();
	struct end *a = connect_to(shared);

	if (!(dut.attrs->device_cap_flags & IB_DEVICE_SRQ_RESIZE))
		skip("the device cannot resize an SRQ");
	exchange(a, 0, 5);
	post_inboxes(a->peer, 5, 6);
	CHECK_OK(ib_modify_srq(shared->srq, &attr, IB_SRQ_MAX_WR));
	post_inboxes(a->peer, 11, 4 * DEPTH - 6);
	post_messages(a, 5, DEPTH);
	expect_messages(a->peer, 5, DEPTH);
}

static void outlives_qp(int wants_event)
{
	struct shared *shared = make_shared();
	struct end *b = connect_to(shared)->peer, *c = connect_to(shared);

	post_inboxes(c->peer, 0, 2);
	set_state(b, IB_QPS_ERR);
	if (wants_event) {
		expect_event(b, IB_EVENT_QP_LAST_WQE_REACHED);
		return;
	}
	expect_silence(b->recv_cq);
	destroy_qp(b);
	post_messages(c, 0, 2);
	expect_messages(c->peer, 0, 2);
}

const struct conform_case srq_cases[] = {
	{ "srq.create", create, SRQ, 0,
	  "A new SRQ is no smaller than was asked for, and is not armed." },
	{ "srq.beyond-limits", beyond_limits, SRQ, 0,
	  "An SRQ beyond max_srq_wr or max_srq_sge is refused." },
	{ "srq.receives", receives, SRQ, 0,
	  "A QP with an SRQ takes its receives from there, and completes them on its own CQ." },
	{ "srq.two-qps", two_qps, SRQ | EXPLORED, 0,
	  "QPs that share an SRQ use each receive once." },
	{ "srq.full", full, SRQ, 0,
	  "An SRQ takes as many requests as create_srq reported, and refuses the next with ENOMEM." },
	{ "srq.no-own-queue", no_own_queue, SRQ, 0,
	  "post_recv on a QP with an SRQ is refused." },
	{ "srq.limit", limit, SRQ, 0,
	  "An armed SRQ raises IB_EVENT_SRQ_LIMIT_REACHED once, when fewer receives are left than its limit." },
	{ "srq.limit-too-high", limit_too_high, SRQ, 0,
	  "A limit above the SRQ's size is refused." },
	{ "srq.resize", resize, SRQ, 0, "Resizing an SRQ keeps its receives." },
	{ "srq.outlives-qp", outlives_qp, SRQ, false,
	  "A QP that fails or is destroyed leaves the SRQ's receives to the other QPs." },
	{ "srq.last-wqe", outlives_qp, IB | SRQ, true,
	  "A QP with an SRQ raises IB_EVENT_QP_LAST_WQE_REACHED when it goes to ERR." },
	{}
};
