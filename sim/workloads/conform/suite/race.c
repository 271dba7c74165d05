// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Verbs that run at once. Each case is tried under many schedules. */
#include "conform.h"

#define EACH 2

static void post_upper_messages(void *end)
{
	post_messages(end, EACH, EACH);
}

static void post_upper_inboxes(void *end)
{
	post_inboxes(end, EACH, EACH);
}

static void post_lower_messages(void *end)
{
	post_messages(end, 0, EACH);
}

/* Gives the next wr_id, which has to be the next of one of the two posters. */
static u32 next_of_either(struct ib_cq *cq, u32 next[2])
{
	struct ib_wc wc = next_completion(cq);

	CHECK_EQ(wc.status, IB_WC_SUCCESS);
	CHECK_EQ(wc.wr_id, next[wc.wr_id >= EACH]++);
	return wc.wr_id;
}

static void two_senders(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	u32 next[2] = { 0, EACH }, i;

	post_inboxes(b, 0, 2 * EACH);
	spawn(post_upper_messages, a);
	post_messages(a, 0, EACH);
	for (i = 0; i < 2 * EACH; i++) {
		model_copy(b->buffer, INBOX(i), a->buffer,
			   OUTBOX(next_of_either(a->send_cq, next)),
			   MESSAGE_BYTES);
		expect_success(b->recv_cq, i, IB_WC_RECV);
	}
}

static void two_receivers(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	u32 next[2] = { 0, EACH }, i;

	/* Here, so that the two threads do not both change the model. */
	for (i = 0; i < 2 * EACH && is_ud(b); i++)
		model_loosen(b->buffer, INBOX(i) - GRH_BYTES, GRH_BYTES);
	spawn(post_upper_inboxes, b);
	post_inboxes(b, 0, EACH);
	join();
	post_messages(a, 0, 2 * EACH);
	for (i = 0; i < 2 * EACH; i++)
		model_copy(b->buffer, INBOX(next_of_either(b->recv_cq, next)),
			   a->buffer, OUTBOX(i), MESSAGE_BYTES);
}

static void poll_a_share(void *argument)
{
	struct end *end = argument;
	struct ib_wc wc;
	int i;

	for (i = 0; i < EACH; i++) {
		wc = next_completion(end->recv_cq);
		CHECK(wc.wr_id < 2 * EACH &&
			      !test_and_set_bit(wc.wr_id, end->context),
		      "the completion of request %llu came twice", wc.wr_id);
	}
}

static void two_pollers(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	b->context = allocate(sizeof(unsigned long));
	post_inboxes(b, 0, 2 * EACH);
	post_messages(a, 0, 2 * EACH);
	spawn(poll_a_share, b);
	poll_a_share(b);
	model_messages(b, 0, 2 * EACH);
}

static void late_receive(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	spawn(post_lower_messages, a);
	post_inboxes(b, 0, EACH);
	expect_messages(b, 0, EACH);
	expect_sent(a, 0, EACH);
}

static void arm_and_completion(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	int received = 0, seen, missed;
	struct ib_wc wc;

	post_inboxes(b, 0, EACH);
	spawn(post_lower_messages, a);
	for (;;) {
		while (ib_poll_cq(b->recv_cq, 1, &wc) == 1)
			received++;
		if (received >= EACH)
			break;
		seen = atomic_read(&b->notifications);
		missed = ib_req_notify_cq(b->recv_cq,
					  IB_CQ_NEXT_COMP |
						  IB_CQ_REPORT_MISSED_EVENTS);
		CHECK(missed > 0 ||
			      eventually(atomic_read(&b->notifications) > seen),
		      "a completion was neither reported nor notified");
	}
	model_messages(b, 0, EACH);
}

static void exchange_some(void *end)
{
	exchange(end, 0, EACH);
}

static void two_pairs(int variant)
{
	struct end *a = connect_pair(NULL);

	spawn(exchange_some, connect_pair(NULL));
	exchange_some(a);
}

static void fail_qp(void *end)
{
	set_state(end, IB_QPS_ERR);
}

/* Starts traffic whose end nobody will see. */
static struct end *busy_pair(void)
{
	struct end *a = connect_pair(NULL);

	model_loosen(a->peer->buffer, 0, BUFFER_SIZE);
	post_inboxes(a->peer, 0, 2 * EACH);
	post_messages(a, 0, EACH);
	return a;
}

static void send_and_error(int variant)
{
	struct end *a = busy_pair();

	spawn(fail_qp, a);
	post_messages(a, EACH, EACH);
	join();
	expect_done_or_flushed(a->send_cq, 0, 2 * EACH);
}

static void receive_and_error(int variant)
{
	struct end *b = busy_pair()->peer;

	spawn(fail_qp, b);
	post_inboxes(b, 2 * EACH, EACH);
	join();
	expect_done_or_flushed(b->recv_cq, 0, 3 * EACH);
}

static void two_errors(int variant)
{
	struct end *b = busy_pair()->peer;

	spawn(fail_qp, b);
	fail_qp(b);
	join();
	expect_done_or_flushed(b->recv_cq, 0, 2 * EACH);
}

static void query_twice(void *end)
{
	enum ib_qp_state first = state_of(end), second = state_of(end);

	CHECK(first >= IB_QPS_RTS && second >= first,
	      "the state read as %d and then as %d", first, second);
}

static void query_and_modify(int variant)
{
	struct end *a = busy_pair();

	spawn(query_twice, a);
	fail_qp(a);
}

/* Takes a copy of the buffer as its model, so that any later write shows. */
static void expect_no_more_writes(struct buffer *buffer)
{
	buffer->loose_count = 0;
	buffer_read(buffer, 0, buffer->model, buffer->size);
	settle();
	verify(buffer);
}

static void reset_receiver(int variant)
{
	struct end *b = busy_pair()->peer;

	set_state(b, IB_QPS_RESET);
	expect_no_more_writes(b->buffer);
}

static void destroy_receiver(int variant)
{
	struct end *b = busy_pair()->peer;

	destroy_qp(b);
	expect_no_more_writes(b->buffer);
}

static void destroy_sender(int variant)
{
	struct end *a = busy_pair();

	destroy_qp(a);
	release(a->buffer);
	release(a->buffer->data);
	settle();
}

static void destroy_end(void *end)
{
	destroy_qp(end);
}

static void destroy_both(int variant)
{
	struct end *a = busy_pair();

	spawn(destroy_end, a->peer);
	destroy_qp(a);
}

static void destroy_reader(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_READ, 0, 2500,
		     expose(a->peer, 0, 2500, FULL_ACCESS), 0);
	post(a, &work);
	destroy_qp(a);
	expect_no_more_writes(a->buffer);
}

static void destroy_armed_cq(int variant)
{
	struct end *b = busy_pair()->peer;
	int calls;

	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	fail_qp(b);
	destroy_qp(b);
	release(b->recv_cq);
	calls = atomic_read(&b->notifications);
	settle();
	CHECK(atomic_read(&b->notifications) == calls,
	      "the handler of a destroyed CQ was called");
}

struct lingerer {
	bool polls, entered, destroyed, outlived;
};

/* Keeps a handler running for as long as a careless destruction would take. */
static void linger(struct end *end, struct ib_cq *cq)
{
	struct lingerer *lingerer = end->context;
	struct ib_wc wc;
	int round;

	if (READ_ONCE(lingerer->entered))
		return;
	WRITE_ONCE(lingerer->entered, true);
	for (round = 0; round < 20; round++) {
		udelay(1000);
		if (READ_ONCE(lingerer->destroyed)) {
			WRITE_ONCE(lingerer->outlived, true);
			return;
		}
	}
	if (lingerer->polls)
		ib_poll_cq(cq, 1, &wc);
}

static void linger_over_event(struct end *end)
{
	linger(end, NULL);
}

static void expect_handler_gone(struct lingerer *lingerer, const char *object)
{
	WRITE_ONCE(lingerer->destroyed, true);
	settle();
	CHECK(!READ_ONCE(lingerer->outlived),
	      "the handler of a %s was still running after its destruction",
	      object);
}

static void destroy_cq_under_handler(int polls)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct lingerer *lingerer = allocate(sizeof(*lingerer));

	lingerer->polls = polls;
	b->context = lingerer;
	b->on_completion = linger;
	model_loosen(b->buffer, 0, BUFFER_SIZE);
	post_inboxes(b, 0, 1);
	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	post_messages(a, 0, 1);
	CHECK(eventually(READ_ONCE(lingerer->entered)),
	      "the completion handler did not run");
	destroy_qp(b);
	release(b->recv_cq);
	expect_handler_gone(lingerer, "CQ");
}

static void destroy_qp_under_handler(int variant)
{
	static const struct region nowhere = { .rkey = 0x7bad00 };
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct lingerer *lingerer = allocate(sizeof(*lingerer));
	struct work work;

	b->context = lingerer;
	WRITE_ONCE(b->on_event, linger_over_event);
	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 8, &nowhere, 0);
	post(a, &work);
	/* That the event comes is another case's business. */
	if (!eventually(READ_ONCE(lingerer->entered)))
		skip("the device raises no event for a remote access error");
	destroy_qp(b);
	expect_handler_gone(lingerer, "QP");
}

static void revoke_under_write(int deregister)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose(b, 0, 2500, FULL_ACCESS);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 2500, region, 0);
	post(a, &work);
	if (deregister) {
		release(region->mr);
	} else {
		/* If it is flushed, the QP writes no more either. */
		prepare_invalidation(&work, b, region->rkey);
		post(b, &work);
		next_completion(b->send_cq);
	}
	expect_no_more_writes(b->buffer);
}

static void resize_under_traffic(int variant)
{
	struct end *a, *b;

	if (!can_resize_cq(dut.device))
		skip("the device cannot resize a CQ");
	a = connect_pair(NULL);
	b = a->peer;
	post_inboxes(b, 0, EACH);
	spawn(post_lower_messages, a);
	CHECK_OK(ib_resize_cq(b->recv_cq, 8 * DEPTH));
	expect_messages(b, 0, EACH);
}

static void create_one(void *result)
{
	destroy_qp(make_end(NULL));
	*(struct end **)result = make_end(NULL);
}

static void creation(int variant)
{
	struct end **ends = allocate(2 * sizeof(*ends));

	/* Settles the type of QP before there are two threads. */
	destroy_qp(make_end(NULL));
	spawn(create_one, &ends[0]);
	create_one(&ends[1]);
	join();
	CHECK(ends[0]->qp_num != ends[1]->qp_num, "two QPs have one number");
}

const struct conform_case race_cases[] = {
	{ "race.two-senders", two_senders, EXPLORED, 0,
	  "Two threads can post sends to one QP; none is lost, and each thread's stay in order." },
	{ "race.two-receivers", two_receivers, EXPLORED, 0,
	  "Two threads can post receives to one QP; none is lost, and each thread's stay in order." },
	{ "race.two-pollers", two_pollers, EXPLORED, 0,
	  "Two threads can poll one CQ, and each completion goes to one of them." },
	{ "race.late-receive", late_receive, IB | RC | EXPLORED, 0,
	  "A receive that is posted while its message arrives gets it once." },
	{ "race.arm-and-completion", arm_and_completion, EXPLORED, 0,
	  "A completion that comes while its CQ is being armed is reported or notified." },
	{ "race.two-pairs", two_pairs, EXPLORED, 0,
	  "Traffic on one connection does not disturb another." },
	{ "race.send-and-error", send_and_error, EXPLORED, 0,
	  "Sends posted while their QP goes to ERR complete once each, in order." },
	{ "race.receive-and-error", receive_and_error, EXPLORED, 0,
	  "Receives posted while their QP goes to ERR complete once each, in order." },
	{ "race.two-errors", two_errors, EXPLORED, 0,
	  "Two threads can move a QP to ERR at once, and each request is flushed once." },
	{ "race.query-and-modify", query_and_modify, EXPLORED, 0,
	  "A QP can be queried while it is modified." },
	{ "race.reset-receiver", reset_receiver, IB | EXPLORED, 0,
	  "Once a QP is in RESET, the device writes no more to its receives." },
	{ "race.destroy-receiver", destroy_receiver, EXPLORED, 0,
	  "Once destroy_qp has returned, the device writes no more to its receives." },
	{ "race.destroy-sender", destroy_sender, EXPLORED, 0,
	  "Once destroy_qp has returned, the buffers of its sends can be freed." },
	{ "race.destroy-reader", destroy_reader, RC | READS | EXPLORED, 0,
	  "Once destroy_qp has returned, no response to its RDMA READs is stored." },
	{ "race.destroy-both", destroy_both, EXPLORED, 0,
	  "Both ends of a busy connection can be destroyed at once." },
	{ "race.destroy-armed-cq", destroy_armed_cq, EXPLORED, 0,
	  "Once destroy_cq has returned, its handler is not called." },
	{ "race.destroy-cq-under-handler", destroy_cq_under_handler, EXPLORED,
	  false, "destroy_cq waits for a completion handler that is running." },
	{ "race.destroy-cq-under-poll", destroy_cq_under_handler, EXPLORED,
	  true,
	  "A completion handler can poll its CQ until destroy_cq has waited for it." },
	{ "race.destroy-qp-under-handler", destroy_qp_under_handler,
	  IB | RC | EXPLORED, 0,
	  "destroy_qp waits for an event handler that is running." },
	{ "race.deregister-under-write", revoke_under_write,
	  RC | FAST_REG | EXPLORED, true,
	  "Once dereg_mr has returned, no RDMA WRITE reaches its memory." },
	{ "race.invalidate-under-write", revoke_under_write,
	  RC | FAST_REG | EXPLORED, false,
	  "Once an invalidation has completed, no RDMA WRITE reaches its memory." },
	{ "race.resize-under-traffic", resize_under_traffic, EXPLORED, 0,
	  "A CQ can be resized while completions arrive, and loses none." },
	{ "race.creation", creation, EXPLORED, 0,
	  "Two threads can create and destroy PDs, CQs and QPs at once." },
	{}
};
