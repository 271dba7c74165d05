// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Error completions, what they do to a QP, flushing and draining. */
#include "conform.h"

static const struct region nowhere = { .address = 0x1000, .rkey = 0x7bad00 };

static void prepare_bad_message(struct work *work, struct end *end, u32 number)
{
	prepare_message(work, end, number);
	work->sge[0].lkey = nowhere.rkey;
}

static void receive_too_short(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	post_receive(b, 0, 64, 99);
	model_loosen(b->buffer, 64, 99);
	prepare_send(&work, a, 0, 0, 100);
	expect_remote_error(a, &work, IB_WC_REM_INV_REQ_ERR);
	expect_status(b->recv_cq, 0, IB_WC_LOC_LEN_ERR);
}

static void no_receive(int variant)
{
	struct end *a = connect_pair(&(struct options){ .impatient = true });
	struct work work;

	prepare_message(&work, a, 0);
	expect_remote_error(a, &work, IB_WC_RNR_RETRY_EXC_ERR);
	if (!dut.iwarp)
		expect_state(a->peer, IB_QPS_RTS);
}

static void no_answer(int destroyed)
{
	struct end *a = connect_pair(&(struct options){ .impatient = true });

	if (destroyed)
		destroy_qp(a->peer);
	else
		set_state(a->peer, IB_QPS_ERR);
	post_messages(a, 0, 3);
	expect_status(a->send_cq, 0, IB_WC_RETRY_EXC_ERR);
	expect_flushed(a->send_cq, 1, 2);
	expect_state(a, IB_QPS_ERR);
}

static void responder_fails(int wants_event)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	if (!wants_event)
		post_inboxes(b, 0, 2);
	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 8, &nowhere, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
	if (wants_event) {
		expect_event(b, IB_EVENT_QP_ACCESS_ERR);
		return;
	}
	CHECK(expect_done_or_flushed(b->recv_cq, 0, 2) == 0,
	      "a receive succeeded");
	expect_state(b, IB_QPS_ERR);
}

static void flushes_the_rest(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work bad, next;

	post_inboxes(a, 10, 2);
	exchange(a, 0, 1);
	post_inboxes(b, 2, 1);
	prepare_bad_message(&bad, a, 1);
	prepare_message(&next, a, 2);
	bad.wr.next = &next.wr;
	post(a, &bad);
	expect_status(a->send_cq, 1, IB_WC_LOC_PROT_ERR);
	expect_flushed(a->send_cq, 2, 1);
	expect_flushed(a->recv_cq, 10, 2);
	expect_state(a, IB_QPS_ERR);
}

static void keeps_order(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work good, bad;

	post_inboxes(a->peer, 0, 1);
	prepare_message(&good, a, 0);
	prepare_bad_message(&bad, a, 1);
	good.wr.next = &bad.wr;
	post(a, &good);
	expect_sent(a, 0, 1);
	expect_status(a->send_cq, 1, IB_WC_LOC_PROT_ERR);
	expect_messages(a->peer, 0, 1);
}

static void unsignalled_fails(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_bad_message(&work, a, 0);
	work.wr.send_flags = 0;
	post(a, &work);
	CHECK(expect_status(a->send_cq, 0, IB_WC_LOC_PROT_ERR).qp == a->qp,
	      "wc.qp is not the QP that failed");
}

static void send_queue_error(int variant)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS,
				   .cur_qp_state = IB_QPS_SQE };
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	post_inboxes(a, 5, 1);
	prepare_bad_message(&work, a, 0);
	post(a, &work);
	expect_status(a->send_cq, 0, IB_WC_LOC_PROT_ERR);
	expect_state(a, IB_QPS_SQE);
	post_messages(b, 5, 1);
	expect_messages(a, 5, 1);
	CHECK_OK(ib_modify_qp(a->qp, &attr, IB_QP_STATE | IB_QP_CUR_STATE));
	exchange(a, 1, 1);
}

static void flush_receives(int variant)
{
	struct end *b = connect_pair(NULL)->peer;

	post_inboxes(b, 0, DEPTH);
	set_state(b, IB_QPS_ERR);
	CHECK(expect_status(b->recv_cq, 0, IB_WC_WR_FLUSH_ERR).qp == b->qp,
	      "wc.qp is not the QP that was flushed");
	expect_flushed(b->recv_cq, 1, DEPTH - 1);
	expect_silence(b->recv_cq);
}

/* The peer has no receive, so the sends stay. */
static void flush_sends(int flags)
{
	struct end *a = connect_pair(NULL);
	struct work work;
	u32 number;

	for (number = 0; number < 3; number++) {
		prepare_message(&work, a, number);
		work.wr.send_flags = flags;
		post(a, &work);
	}
	set_state(a, IB_QPS_ERR);
	expect_flushed(a->send_cq, 0, 3);
	expect_silence(a->send_cq);
}

static void post_in_error(int sends)
{
	struct end *a = connect_pair(NULL);

	set_state(a, IB_QPS_ERR);
	settle();
	if (sends)
		post_messages(a, 0, 2);
	else
		post_inboxes(a, 0, 2);
	expect_flushed(sends ? a->send_cq : a->recv_cq, 0, 2);
}

static void others_go_on(int variant)
{
	const struct options options = { .pd = make_pd() };
	struct end *a = connect_pair(&options), *c = connect_pair(&options);
	struct work work;

	prepare_bad_message(&work, a, 0);
	expect_failure(a, &work);
	exchange(c, 0, 2);
}

static void recovers(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 8, &nowhere, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
	set_state(a, IB_QPS_RESET);
	set_state(b, IB_QPS_RESET);
	bring_to(a, IB_QPS_RTS);
	bring_to(b, IB_QPS_RTS);
	exchange(a, 0, 2);
}

static void drain(int context)
{
	struct tally *tally = make_tally();
	struct end *a =
		prepare_end(&(struct options){ .cq = make_polled_cq(context) });
	struct end *b = prepare_end(NULL);

	connect_ends(a, b);
	model_loosen(b->buffer, 0, BUFFER_SIZE);
	post_inboxes(b, 0, 2);
	post_tallied_inboxes(a, tally, 2);
	post_tallied_messages(a, tally, 2);
	if (is_ud(a)) {
		/* ib_core's marker for a send queue is illegal on UD. */
		ib_drain_rq(a->qp);
		CHECK_GE(atomic_read(&tally->completions), 2);
		return;
	}
	ib_drain_qp(a->qp);
	CHECK_EQ(atomic_read(&tally->completions), 4);
}

const struct conform_case errors_cases[] = {
	{ "errors.receive-too-short", receive_too_short, RC, 0,
	  "A SEND longer than its receive is a local length error there, and an invalid request to the sender." },
	{ "errors.no-receive", no_receive, RC, 0,
	  "A SEND that finds no receive fails once its RNR retries are spent; on iWARP it ends the connection." },
	{ "errors.peer-in-error", no_answer, IB | RC, false,
	  "A SEND to a QP in ERR fails once its retries are spent, and those after it are flushed." },
	{ "errors.peer-destroyed", no_answer, IB | RC, true,
	  "A SEND to a destroyed QP fails once its retries are spent." },
	{ "errors.responder-flushes", responder_fails, RC, false,
	  "A remote access error puts the responder's QP in ERR too." },
	{ "errors.responder-event", responder_fails, IB | RC, true,
	  "A remote access error raises IB_EVENT_QP_ACCESS_ERR at the responder." },
	{ "errors.flushes-the-rest", flushes_the_rest, RC, 0,
	  "A failed request puts an RC QP in ERR, and all that is left on both its queues is flushed." },
	{ "errors.keeps-order", keeps_order, IB | RC, 0,
	  "A request that fails locally completes after the good ones before it." },
	{ "errors.unsignalled-fails", unsignalled_fails, 0, 0,
	  "A request that fails has a completion even if it is unsignalled." },
	{ "errors.sqe-ud", send_queue_error, UD, 0,
	  "A failed send puts a UD QP in SQE, where it still receives and from which it can return to RTS." },
	{ "errors.sqe-uc", send_queue_error, UC, 0,
	  "A failed send puts a UC QP in SQE, where it still receives and from which it can return to RTS." },
	{ "errors.flush-receives", flush_receives, 0, 0,
	  "Going to ERR flushes each posted receive once, in order." },
	{ "errors.flush-sends", flush_sends, IB | RC, IB_SEND_SIGNALED,
	  "Going to ERR flushes each unfinished send once, in order." },
	{ "errors.flush-unsignalled", flush_sends, IB | RC, 0,
	  "Going to ERR flushes unsignalled sends too." },
	{ "errors.send-in-error", post_in_error, 0, true,
	  "A send posted in ERR is taken and flushed." },
	{ "errors.receive-in-error", post_in_error, 0, false,
	  "A receive posted in ERR is taken and flushed." },
	{ "errors.others-go-on", others_go_on, 0, 0,
	  "One QP's error leaves the other QPs of its PD working." },
	{ "errors.recovers", recovers, IB | RC, 0,
	  "After an error, a QP works again once it has been through RESET." },
	{ "errors.drain-direct", drain, 0, IB_POLL_DIRECT,
	  "When a drain returns, every request has completed, on a CQ that is polled directly." },
	{ "errors.drain-softirq", drain, EXPLORED, IB_POLL_SOFTIRQ,
	  "When a drain returns, every request has completed, on a CQ that is polled in a softirq." },
	{ "errors.drain-workqueue", drain, EXPLORED, IB_POLL_WORKQUEUE,
	  "When a drain returns, every request has completed, on a CQ that is polled by a work item." },
	{}
};
