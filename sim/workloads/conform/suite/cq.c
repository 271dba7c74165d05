// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues: size, polling, notification and overrun. */
#include "conform.h"

static int try_create_cq(u32 depth, u32 vector, u32 flags)
{
	struct ib_cq_init_attr attr = { .cqe = depth,
					.comp_vector = vector,
					.flags = flags };

	return try_keep(KEPT_CQ,
			ib_create_cq(dut.device, NULL, NULL, NULL, &attr));
}

/* Leaves the messages' completions in the peer's receive CQ. */
static void deliver(struct end *from, u32 first, u32 count)
{
	post_inboxes(from->peer, first, count);
	post_messages(from, first, count);
	expect_sent(from, first, count);
	model_messages(from->peer, first, count);
	settle();
}

static void sizes(int variant)
{
	static const u32 depths[] = { 1, 2, 3, 16, 17, 255 };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(depths); i++) {
		u32 depth = min_t(u32, depths[i], dut.attrs->max_cqe);
		struct ib_cq *cq = make_cq(NULL, depth);

		CHECK_GE(cq->cqe, depth);
		release(cq);
	}
}

static void too_large(int variant)
{
	CHECK_REFUSED(try_create_cq(dut.attrs->max_cqe + 1U, 0, 0));
}

static void unknown_flag(int variant)
{
	CHECK_REFUSED(try_create_cq(DEPTH, 0, BIT(30)));
}

static void vectors(int variant)
{
	CHECK_OK(try_create_cq(DEPTH, 0, 0));
	CHECK_OK(try_create_cq(DEPTH, dut.device->num_comp_vectors - 1, 0));
}

static void empty(int variant)
{
	expect_silence(make_cq(NULL, DEPTH));
}

static void batches(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct ib_wc *wc = allocate(4 * sizeof(*wc));

	deliver(a, 0, 5);
	wc[3].wr_id = 77;
	CHECK_EQ(ib_poll_cq(b->recv_cq, 0, wc), 0);
	CHECK_EQ(ib_poll_cq(b->recv_cq, 3, wc), 3);
	CHECK_EQ(wc[0].wr_id, 0);
	CHECK_EQ(wc[2].wr_id, 2);
	CHECK_EQ(wc[3].wr_id, 77);
	CHECK_EQ(ib_poll_cq(b->recv_cq, 4, wc), 2);
	CHECK_EQ(wc[1].wr_id, 4);
}

static void wraps(int variant)
{
	struct end *a = connect_pair(&(struct options){ .cq_depth = 4 });
	u32 total = min(2 * a->send_cq->cqe + 8, 300), number;

	for (number = 0; number < total; number += 3)
		exchange(a, number, 3);
}

static void holds_its_size(int variant)
{
	struct end *a = connect_pair(&(struct options){ .cq_depth = DEPTH });

	deliver(a, 0, DEPTH);
	CHECK(!test_bit(IB_EVENT_CQ_ERR, &a->peer->events), "the CQ overran");
	expect_messages(a->peer, 0, DEPTH);
}

static void overrun(int variant)
{
	struct end *a = prepare_end(NULL), *b = prepare_end(NULL);
	struct receive receive;
	struct work work;
	u32 number;

	b->recv_cq = make_cq(b, 2);
	if (b->recv_cq->cqe > 256 || b->recv_cq->cqe + 2 > dut.attrs->max_qp_wr)
		skip("the device's smallest CQ is too large to fill");
	b->options.depth = b->recv_cq->cqe + 2;
	a->options.depth = b->options.depth;
	a->send_cq = make_cq(a, a->options.depth);
	connect_ends(a, b);
	model_loosen(b->buffer, 0, BUFFER_SIZE);
	for (number = 0; number < b->options.depth; number++) {
		prepare_inbox(&receive, b, number);
		CHECK_OK(try_post_receive(b, &receive));
	}
	for (number = 0; number < b->options.depth; number++) {
		prepare_message(&work, a, number);
		if (try_post(a, &work))
			break;
	}
	expect_event(b, IB_EVENT_CQ_ERR);
}

static void shared(int variant)
{
	struct ib_cq *cq = make_cq(NULL, 4 * DEPTH);
	struct end *a = connect_pair(&(struct options){ .cq = cq });
	u32 sent = 0, received = 0;
	struct ib_wc wc;

	post_inboxes(a->peer, 0, 4);
	post_messages(a, 0, 4);
	while (sent + received < 8) {
		wc = next_completion(cq);
		CHECK_EQ(wc.status, IB_WC_SUCCESS);
		CHECK(wc.qp == (wc.opcode & IB_WC_RECV ? a->peer : a)->qp,
		      "wc.qp is not the QP that the request was posted to");
		CHECK_EQ(wc.wr_id,
			 wc.opcode & IB_WC_RECV ? received++ : sent++);
	}
	model_messages(a->peer, 0, 4);
}

static void survives_other_qp(int variant)
{
	struct ib_cq *cq = make_cq(NULL, 4 * DEPTH);
	struct end *a[2], *b[2];
	u32 i, next = 1;
	struct ib_wc wc;

	for (i = 0; i < 2; i++) {
		a[i] = prepare_end(NULL);
		b[i] = prepare_end(&(struct options){ .cq = cq });
		connect_ends(a[i], b[i]);
	}
	for (i = 0; i < 4; i++)
		deliver(a[i % 2], i, 1);
	destroy_qp(b[0]);
	/* The destroyed QP's own completions may stay or go. */
	while (next < 4) {
		wc = next_completion(cq);
		if (wc.wr_id % 2) {
			CHECK_EQ(wc.wr_id, next);
			next += 2;
		}
	}
}

static void expect_notifications(struct end *end, int count)
{
	eventually(atomic_read(&end->notifications) >= count);
	settle();
	CHECK(atomic_read(&end->notifications) == count,
	      "the completion handler has run %d times, not %d",
	      atomic_read(&end->notifications), count);
}

static void unarmed(int variant)
{
	struct end *a = connect_pair(NULL);

	deliver(a, 0, 2);
	expect_notifications(a, 0);
	expect_notifications(a->peer, 0);
}

static void notify_next(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	int round;

	for (round = 0; round < 2; round++) {
		CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
		expect_notifications(b, round);
		exchange(a, round, 1);
		expect_notifications(b, round + 1);
	}
}

/* A driver's watchdog may find a completion, but only after an accident. */
static void notify_promptly(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	int round;

	for (round = 0; round < 3; round++) {
		CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
		exchange(a, round, 1);
		msleep(200);
		CHECK(atomic_read(&b->notifications) > round,
		      "completion %d has had no notification for 200 ms",
		      round + 1);
	}
}

static void notify_once(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	exchange(a, 0, 1);
	expect_notifications(b, 1);
	exchange(a, 1, 2);
	expect_notifications(b, 1);
}

static void notify_send(int variant)
{
	struct end *a = connect_pair(NULL);

	CHECK_OK(ib_req_notify_cq(a->send_cq, IB_CQ_NEXT_COMP));
	exchange(a, 0, 1);
	expect_notifications(a, 1);
}

static void solicited(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_SOLICITED));
	exchange(a, 0, 1);
	expect_notifications(b, 0);
	post_inboxes(b, 1, 1);
	prepare_message(&work, a, 1);
	work.wr.send_flags |= IB_SEND_SOLICITED;
	perform(a, &work);
	expect_notifications(b, 1);
	expect_messages(b, 1, 1);
}

static void solicited_error(int variant)
{
	struct end *b = connect_pair(NULL)->peer;

	post_inboxes(b, 0, 1);
	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_SOLICITED));
	set_state(b, IB_QPS_ERR);
	expect_notifications(b, 1);
}

static void widest_request_wins(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_SOLICITED));
	exchange(a, 0, 1);
	expect_notifications(b, 1);
}

static void missed_events(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	int missed;

	deliver(a, 0, 1);
	missed = ib_req_notify_cq(b->recv_cq,
				  IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS);
	CHECK_GE(missed, 0);
	CHECK(missed || eventually(atomic_read(&b->notifications)),
	      "a waiting completion was neither reported nor notified");
}

static void resize(int too_small)
{
	struct end *a, *b;

	if (!can_resize_cq(dut.device))
		skip("the device cannot resize a CQ");
	a = connect_pair(&(struct options){ .cq_depth = DEPTH });
	b = a->peer;
	exchange(a, 0, 5);
	deliver(a, 5, 6);
	if (too_small) {
		/* Rounding up may make room. */
		if (!ib_resize_cq(b->recv_cq, 2))
			CHECK_GE(b->recv_cq->cqe, 6);
		CHECK_REFUSED(ib_resize_cq(b->recv_cq, dut.attrs->max_cqe + 1));
	} else {
		CHECK_OK(ib_resize_cq(b->recv_cq, 8 * DEPTH));
		CHECK_GE(b->recv_cq->cqe, 8 * DEPTH);
	}
	expect_messages(b, 5, 6);
	exchange(a, 11, DEPTH);
}

static int successes(struct ib_cq *cq, struct tally *tally)
{
	if (cq->poll_ctx == IB_POLL_DIRECT)
		ib_process_cq_direct(cq, -1);
	return atomic_read(&tally->successes);
}

static void poll_context(int context)
{
	struct ib_cq *cq = make_polled_cq(context);
	struct end *a = connect_pair(&(struct options){ .cq = cq });
	struct tally *tally = make_tally();

	post_tallied_inboxes(a->peer, tally, 3);
	post_tallied_messages(a, tally, 3);
	CHECK(eventually(successes(cq, tally) == 6),
	      "%d of 6 completions reached their callback",
	      atomic_read(&tally->successes));
	model_messages(a->peer, 0, 3);
}

const struct conform_case cq_cases[] = {
	{ "cq.sizes", sizes, 0, 0,
	  "A new CQ reports a size no smaller than was asked for." },
	{ "cq.too-large", too_large, 0, 0,
	  "A CQ of more than max_cqe entries is refused." },
	{ "cq.unknown-flag", unknown_flag, 0, 0,
	  "A CQ with a creation flag that the driver does not know is refused." },
	{ "cq.vectors", vectors, 0, 0,
	  "A CQ can use the first and the last completion vector." },
	{ "cq.empty", empty, 0, 0, "Polling an empty CQ gives 0." },
	{ "cq.batches", batches, 0, 0,
	  "poll_cq gives the oldest completions, as many as are there, and never more than were asked for." },
	{ "cq.wraps", wraps, 0, 0,
	  "A CQ that is polled in time carries more completions than its size." },
	{ "cq.holds-its-size", holds_its_size, 0, 0,
	  "A CQ holds as many completions as it was created for." },
	{ "cq.overrun", overrun, 0, 0,
	  "A CQ that overruns raises IB_EVENT_CQ_ERR." },
	{ "cq.shared", shared, 0, 0,
	  "On a shared CQ each completion names its QP, and each work queue keeps its order." },
	{ "cq.survives-other-qp", survives_other_qp, 0, 0,
	  "Destroying a QP leaves the completions of other QPs in a shared CQ." },
	{ "cq.unarmed", unarmed, 0, 0,
	  "A CQ that was never armed calls no handler." },
	{ "cq.notify-next", notify_next, 0, 0,
	  "Each time that a CQ is armed, the next completion calls its handler." },
	{ "cq.notify-promptly", notify_promptly, 0, 0,
	  "Each notification comes by itself, with no wait for a timer or for other traffic." },
	{ "cq.notify-once", notify_once, 0, 0,
	  "Arming a CQ is good for one call of its handler." },
	{ "cq.notify-send", notify_send, 0, 0,
	  "A send's completion calls the handler of an armed CQ." },
	{ "cq.solicited", solicited, 0, 0,
	  "A CQ armed with IB_CQ_SOLICITED calls its handler for a solicited message, and not for others." },
	{ "cq.solicited-error", solicited_error, 0, 0,
	  "A completion in error counts as solicited." },
	{ "cq.widest-request-wins", widest_request_wins, IB, 0,
	  "Arming for solicited completions does not narrow an earlier request for any." },
	{ "cq.missed-events", missed_events, 0, 0,
	  "With IB_CQ_REPORT_MISSED_EVENTS, a completion that is already waiting is reported or notified." },
	{ "cq.resize", resize, 0, false,
	  "Resizing a CQ keeps its completions, in order." },
	{ "cq.resize-limits", resize, 0, true,
	  "A CQ cannot be resized below its contents or above max_cqe, and the attempt loses nothing." },
	{ "cq.poll-direct", poll_context, 0, IB_POLL_DIRECT,
	  "With IB_POLL_DIRECT, every completion reaches its callback." },
	{ "cq.poll-softirq", poll_context, EXPLORED, IB_POLL_SOFTIRQ,
	  "With IB_POLL_SOFTIRQ, every completion reaches its callback." },
	{ "cq.poll-workqueue", poll_context, EXPLORED, IB_POLL_WORKQUEUE,
	  "With IB_POLL_WORKQUEUE, every completion reaches its callback." },
	{ "cq.poll-unbound", poll_context, 0, IB_POLL_UNBOUND_WORKQUEUE,
	  "With IB_POLL_UNBOUND_WORKQUEUE, every completion reaches its callback." },
	{}
};
