// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What post_send and post_recv take and refuse. */
#include "conform.h"

static void send_too_early(int state)
{
	struct end *end = make_end(NULL);
	struct work work;

	bring_to(end, state);
	prepare_message(&work, end, 0);
	CHECK_REFUSED(try_post(end, &work));
}

static void receive_in_reset(int variant)
{
	struct end *end = make_end(NULL);
	struct receive receive;

	prepare_inbox(&receive, end, 0);
	CHECK_REFUSED(try_post_receive(end, &receive));
}

static struct ib_sge *long_list(struct end *end, u32 count)
{
	struct ib_sge *list = allocate(count * sizeof(*list));

	while (count--)
		list[count] = sge_of(end, count, 1);
	return list;
}

/* The second of three has a list that is one entry too long. */
static void bad_send_in_chain(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work *chain = allocate(3 * sizeof(*chain));
	const struct ib_send_wr *bad = NULL;
	u32 i;

	post_inboxes(b, 0, 3);
	for (i = 0; i < 3; i++) {
		prepare_message(&chain[i], a, i);
		chain[i].wr.next = i < 2 ? &chain[i + 1].wr : NULL;
	}
	chain[1].wr.num_sge =
		max_t(u32, a->cap.max_send_sge, dut.attrs->max_send_sge) + 1;
	chain[1].wr.sg_list = long_list(a, chain[1].wr.num_sge);
	CHECK_REFUSED(ib_post_send(a->qp, &chain[0].wr, &bad));
	CHECK(bad == &chain[1].wr, "bad_wr is not the request at fault");
	expect_sent(a, 0, 1);
	expect_messages(b, 0, 1);
	expect_silence(b->recv_cq);
	post_messages(a, 1, 1);
	expect_sent(a, 1, 1);
	expect_messages(b, 1, 1);
}

static void bad_receive_in_chain(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct receive *chain = allocate(3 * sizeof(*chain));
	const struct ib_recv_wr *bad = NULL;
	u32 i;

	for (i = 0; i < 3; i++) {
		prepare_inbox(&chain[i], b, i);
		chain[i].wr.next = i < 2 ? &chain[i + 1].wr : NULL;
	}
	chain[1].wr.num_sge =
		max_t(u32, b->cap.max_recv_sge, dut.attrs->max_recv_sge) + 1;
	chain[1].wr.sg_list = long_list(b, chain[1].wr.num_sge);
	CHECK_REFUSED(ib_post_recv(b->qp, &chain[0].wr, &bad));
	CHECK(bad == &chain[1].wr, "bad_wr is not the request at fault");
	post_inboxes(b, 1, 1);
	post_messages(a, 0, 2);
	expect_messages(b, 0, 2);
}

static void chain(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct receive *receives = allocate(4 * sizeof(*receives));
	struct work *sends = allocate(4 * sizeof(*sends));
	u32 i;

	for (i = 0; i < 4; i++) {
		prepare_inbox(&receives[i], b, i);
		prepare_message(&sends[i], a, i);
		receives[i].wr.next = i < 3 ? &receives[i + 1].wr : NULL;
		sends[i].wr.next = i < 3 ? &sends[i + 1].wr : NULL;
	}
	CHECK_OK(try_post_receive(b, receives));
	post(a, sends);
	/* The memory checkers see a driver that kept a pointer. */
	release(receives);
	release(sends);
	expect_sent(a, 0, 4);
	expect_messages(b, 0, 4);
}

static void wrong_opcode(int opcode)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	post_inboxes(a->peer, 0, 1);
	prepare_send(&work, a, 0, 0, sizeof(u64));
	work.wr.opcode = opcode;
	expect_failure(a, &work);
	settle();
}

static void receive_queue_full(int variant)
{
	struct end *b = connect_pair(NULL)->peer;
	struct receive receive;

	post_inboxes(b, 0, b->cap.max_recv_wr);
	prepare_inbox(&receive, b, 0);
	CHECK_EQ(try_post_receive(b, &receive), -ENOMEM);
}

/* The peer has no receive, so no send can finish. */
static void send_queue_full(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	post_messages(a, 0, a->cap.max_send_wr);
	prepare_message(&work, a, 0);
	CHECK_EQ(try_post(a, &work), -ENOMEM);
}

static void queues_wrap(int variant)
{
	struct end *a = connect_pair(NULL);
	u32 total = min(3 * a->cap.max_send_wr, 300U), number;

	for (number = 0; number < total; number += DEPTH)
		exchange(a, number, DEPTH);
}

static void post_unsignalled(struct end *end, u32 first, u32 count)
{
	struct work work;

	for (; count; first++, count--) {
		prepare_message(&work, end, first);
		work.wr.send_flags = 0;
		post(end, &work);
	}
}

static void unsignalled(int variant)
{
	struct end *a = connect_pair(NULL);
	u32 first;

	for (first = 0; first < 4 * DEPTH; first += DEPTH) {
		post_inboxes(a->peer, first, DEPTH);
		post_unsignalled(a, first, DEPTH - 1);
		post_messages(a, first + DEPTH - 1, 1);
		expect_sent(a, first + DEPTH - 1, 1);
		expect_messages(a->peer, first, DEPTH);
	}
}

static void signal_all(int variant)
{
	struct end *a = connect_pair(&(struct options){ .signal_all = true });

	post_inboxes(a->peer, 0, 3);
	post_unsignalled(a, 0, 3);
	expect_sent(a, 0, 3);
	expect_messages(a->peer, 0, 3);
}

static void wide_id(int variant)
{
	const u64 id = 0xfedcba9876543210ULL;
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	post_receive(b, ~id, INBOX(0), MESSAGE_BYTES);
	prepare_send(&work, a, id, OUTBOX(0), MESSAGE_BYTES);
	perform(a, &work);
	expect_success(b->recv_cq, ~id, IB_WC_RECV);
	model_messages(b, 0, 1);
}

static void inline_data(int too_long)
{
	struct end *a = connect_pair(&(struct options){ .inline_bytes = 32 });
	u32 length = too_long ? BUFFER_SIZE / 2 : 32;
	struct end *b = a->peer;
	struct work work;
	u8 *bytes;

	CHECK_GE(a->cap.max_inline_data, 32);
	if (too_long && a->cap.max_inline_data >= length)
		skip("the device has too much inline data to exceed");
	bytes = allocate(length);
	memcpy(bytes, a->buffer->model, length);
	post_receive(b, 0, 64, length);
	prepare_send(&work, a, 0, 0, length);
	work.wr.send_flags |= IB_SEND_INLINE;
	work.sge[0].addr = (uintptr_t)bytes;
	work.sge[0].lkey = 0;
	if (too_long) {
		expect_failure(a, &work);
		return;
	}
	post(a, &work);
	release(bytes);
	expect_sent(a, 0, 1);
	expect_success(b->recv_cq, 0, IB_WC_RECV);
	model_copy(b->buffer, 64, a->buffer, 0, length);
}

const struct conform_case post_cases[] = {
	{ "post.send-in-reset", send_too_early, IB, IB_QPS_RESET,
	  "A send is refused in RESET." },
	{ "post.send-in-init", send_too_early, IB, IB_QPS_INIT,
	  "A send is refused in INIT." },
	{ "post.send-in-rtr", send_too_early, IB, IB_QPS_RTR,
	  "A send is refused in RTR." },
	{ "post.receive-in-reset", receive_in_reset, IB, 0,
	  "A receive is refused in RESET." },
	{ "post.chain", chain, 0, 0,
	  "A chain of requests is posted in order, and its memory is the caller's again on return." },
	{ "post.bad-send-in-chain", bad_send_in_chain, 0, 0,
	  "A send with too many entries is refused and named in bad_wr; those before it run, and those after it do not." },
	{ "post.bad-receive-in-chain", bad_receive_in_chain, 0, 0,
	  "A receive with too many entries is refused and named in bad_wr; only those before it are posted." },
	{ "post.unknown-opcode", wrong_opcode, 0, IB_WR_RESERVED1,
	  "A request with an opcode that the device lacks fails." },
	{ "post.write-on-ud", wrong_opcode, UD, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE on a UD QP fails." },
	{ "post.read-on-uc", wrong_opcode, UC, IB_WR_RDMA_READ,
	  "An RDMA READ on a UC QP fails." },
	{ "post.atomic-on-uc", wrong_opcode, UC, IB_WR_ATOMIC_FETCH_AND_ADD,
	  "An atomic on a UC QP fails." },
	{ "post.receive-queue-full", receive_queue_full, 0, 0,
	  "A receive queue takes as many requests as create_qp reported, and refuses the next with ENOMEM." },
	{ "post.send-queue-full", send_queue_full, IB | RC, 0,
	  "A send queue takes as many requests as create_qp reported, and refuses the next with ENOMEM." },
	{ "post.queues-wrap", queues_wrap, 0, 0,
	  "Once a request's completion has been polled, its place in the queue is free." },
	{ "post.unsignalled", unsignalled, 0, 0,
	  "An unsignalled send has no completion, and a later one's completion frees its place." },
	{ "post.signal-all", signal_all, 0, 0,
	  "With IB_SIGNAL_ALL_WR every send has a completion." },
	{ "post.wide-id", wide_id, 0, 0,
	  "A completion gives back all 64 bits of wr_id." },
	{ "post.inline", inline_data, 0, false,
	  "Inline data is copied from a kernel address during the call, and needs no key." },
	{ "post.inline-too-long", inline_data, 0, true,
	  "A send with more inline data than the QP can hold fails." },
	{}
};
