// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* SENDs arrive whole, once and in order. */
#include "conform.h"

#define IMMEDIATE cpu_to_be32(0x01c0ffee)

static void sizes(int variant)
{
	struct end *a =
		connect_pair(&(struct options){ .buffer_size = SZ_16K });
	const u32 mtu = mtu_bytes();
	const u32 lengths[] = { 1,	 2,   3,       4,	5,	    255,
				mtu - 1, mtu, mtu + 1, 2 * mtu, 3 * mtu + 7 };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(lengths); i++)
		if (!is_ud(a) || lengths[i] <= mtu)
			transfer(a, 8 * i, 64, lengths[i]);
}

static void empty(int variant)
{
	transfer(connect_pair(NULL), 0, 64, 0);
}

static void unaligned(int variant)
{
	struct end *a = connect_pair(NULL);
	u32 shift;

	for (shift = 1; shift < 8; shift += 2)
		transfer(a, PAGE_SIZE - shift, PAGE_SIZE - 20 - 3 * shift,
			 100 + shift);
}

static void large(int variant)
{
	if (dut.port_attr.max_msg_sz < SZ_128K)
		skip("the port's messages are too short");
	transfer(connect_pair(&(struct options){ .buffer_size = SZ_128K }), 3,
		 5, SZ_128K - 11);
}

static void every_mtu(int variant)
{
	enum ib_mtu mtu;

	for (mtu = IB_MTU_256; mtu <= dut.port_attr.active_mtu; mtu++)
		transfer(connect_pair(&(struct options){ .mtu = mtu }), 0, 0,
			 5000);
}

static void psn_wraps(int variant)
{
	struct end *a = connect_pair(
		&(struct options){ .psn = 0xfffffd, .mtu = IB_MTU_256 });

	transfer(a, 0, 0, 2000);
	exchange(a, 0, 2);
}

static void short_message(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	post_receive(b, 0, INBOX(0), 2000);
	post_messages(a, 0, 1);
	expect_messages(b, 0, 1);
}

static void completion_fields(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_wc wc = transfer(a, 0, 64, 100);

	CHECK(wc.qp == a->peer->qp, "wc.qp is not the receiving QP");
	CHECK_EQ(wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE), 0);
}

static void immediate(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	u32 length = is_ud(a) ? 100 : mtu_bytes() + 100;
	struct work work;
	struct ib_wc wc;

	post_receive(b, 0, 64, length);
	prepare_send(&work, a, 0, 0, length);
	work.wr.opcode = IB_WR_SEND_WITH_IMM;
	work.wr.ex.imm_data = IMMEDIATE;
	perform(a, &work);
	wc = expect_success(b->recv_cq, 0, IB_WC_RECV);
	CHECK(wc.wc_flags & IB_WC_WITH_IMM, "IB_WC_WITH_IMM is not set");
	CHECK_EQ(be32_to_cpu(wc.ex.imm_data), be32_to_cpu(IMMEDIATE));
	CHECK_EQ(wc.byte_len, length + (is_ud(a) ? GRH_BYTES : 0));
	model_copy(b->buffer, 64, a->buffer, 0, length);
}

/* Out of order, with one piece that is longer than a small packet. */
static const struct {
	u32 offset, length;
} pieces[] = { { 5000, 7 }, { 101, 1500 }, { 3000, 493 } };
#define PIECES_BYTES 2000

static void gather(int variant)
{
	struct end *a = connect_pair(&(struct options){ .sge = 3 });
	struct end *b = a->peer;
	struct work work;
	u32 i, at = 0;

	post_receive(b, 0, 0, PIECES_BYTES);
	prepare_send(&work, a, 0, 0, 0);
	for (i = 0; i < ARRAY_SIZE(pieces); at += pieces[i++].length) {
		work.sge[work.wr.num_sge++] =
			sge_of(a, pieces[i].offset, pieces[i].length);
		model_copy(b->buffer, at, a->buffer, pieces[i].offset,
			   pieces[i].length);
	}
	perform(a, &work);
	CHECK_EQ(expect_success(b->recv_cq, 0, IB_WC_RECV).byte_len,
		 PIECES_BYTES);
}

static void scatter(int variant)
{
	struct end *a = connect_pair(&(struct options){ .sge = 3 });
	struct end *b = a->peer;
	struct receive receive;
	struct work work;
	u32 i, at = 0;

	prepare_receive(&receive, b, 0, 0, 0);
	for (i = 0; i < ARRAY_SIZE(pieces); at += pieces[i++].length) {
		receive.sge[receive.wr.num_sge++] =
			sge_of(b, pieces[i].offset, pieces[i].length);
		model_copy(b->buffer, pieces[i].offset, a->buffer, at,
			   pieces[i].length);
	}
	CHECK_OK(try_post_receive(b, &receive));
	prepare_send(&work, a, 0, 0, PIECES_BYTES);
	perform(a, &work);
	expect_success(b->recv_cq, 0, IB_WC_RECV);
}

static void in_order(int variant)
{
	struct end *a = connect_pair(NULL);

	exchange(a, 0, DEPTH);
	expect_silence(a->send_cq);
	expect_silence(a->peer->recv_cq);
}

static void both_ways(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	exchange(a, 0, 1);
	post_inboxes(a, 1, 2);
	post_inboxes(b, 1, 2);
	post_messages(a, 1, 2);
	post_messages(b, 1, 2);
	expect_messages(a, 1, 2);
	expect_messages(b, 1, 2);
	expect_sent(a, 1, 2);
	expect_sent(b, 1, 2);
}

static void to_itself(int variant)
{
	struct end *end = make_end(NULL);

	bring_to(end, IB_QPS_RTS);
	exchange(end, 0, 2);
}

static void waits_for_receive(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	post_messages(a, 0, 2);
	expect_silence(a->send_cq);
	post_inboxes(b, 0, 3);
	expect_sent(a, 0, 2);
	expect_messages(b, 0, 2);
	expect_silence(b->recv_cq);
}

/* The first attempt is lost, since the peer is still in INIT. */
static void retransmits(int variant)
{
	struct end *a = make_end(NULL), *b = make_end(NULL);

	a->peer = b;
	b->peer = a;
	bring_to(b, IB_QPS_INIT);
	post_inboxes(b, 0, 4);
	bring_to(a, IB_QPS_RTS);
	post_messages(a, 0, 3);
	settle();
	bring_to(b, IB_QPS_RTS);
	expect_sent(a, 0, 3);
	expect_messages(b, 0, 3);
	expect_silence(b->recv_cq);
}

static void dropped_without_receive(int variant)
{
	struct end *a = connect_pair(NULL);

	post_messages(a, 0, 1);
	expect_sent(a, 0, 1);
	settle();
	exchange(a, 1, 1);
}

const struct conform_case send_cases[] = {
	{ "send.sizes-rc", sizes, RC, 0,
	  "An RC SEND of any length delivers exactly its bytes, and byte_len counts them." },
	{ "send.sizes-uc", sizes, UC, 0,
	  "A UC SEND of any length delivers exactly its bytes, and byte_len counts them." },
	{ "send.sizes-ud", sizes, UD, 0,
	  "A UD SEND of up to one MTU delivers its bytes after 40 for the GRH, and byte_len counts both." },
	{ "send.empty", empty, 0, 0, "A SEND with no data uses up a receive." },
	{ "send.unaligned", unaligned, 0, 0,
	  "Buffers may start at any byte and cross pages." },
	{ "send.large", large, RC, 0, "A SEND of many packets arrives whole." },
	{ "send.every-mtu", every_mtu, IB | RC, 0,
	  "Every path MTU up to the port's works." },
	{ "send.psn-wraps", psn_wraps, IB | RC, 0,
	  "Sequence numbers wrap at 24 bits, also within a message." },
	{ "send.short-message", short_message, 0, 0,
	  "A message shorter than its receive leaves the rest of the buffer alone." },
	{ "send.completion-fields", completion_fields, 0, 0,
	  "A plain SEND's receive completion names its QP, and claims no immediate data or invalidation." },
	{ "send.immediate-rc", immediate, IB | RC, 0,
	  "Immediate data of an RC SEND reaches the receiver's completion." },
	{ "send.immediate-uc", immediate, UC, 0,
	  "Immediate data of a UC SEND reaches the receiver's completion." },
	{ "send.immediate-ud", immediate, UD, 0,
	  "Immediate data of a UD SEND reaches the receiver's completion." },
	{ "send.gather", gather, RC, 0,
	  "A gather list is sent in the order of its entries." },
	{ "send.scatter", scatter, RC, 0,
	  "A scatter list is filled in the order of its entries." },
	{ "send.in-order", in_order, 0, 0,
	  "Messages arrive and complete once each, in the order of posting." },
	{ "send.both-ways", both_ways, EXPLORED, 0,
	  "Both ends can send at once." },
	{ "send.to-itself", to_itself, IB, 0, "A QP can be its own peer." },
	{ "send.waits-for-receive", waits_for_receive, IB | RC, 0,
	  "With rnr_retry 7, an RC SEND waits until the peer posts a receive, and arrives once." },
	{ "send.retransmits", retransmits, IB | RC, 0,
	  "RC sends lost packets again, and each message arrives once." },
	{ "send.no-receive-uc", dropped_without_receive, UC, 0,
	  "A UC message that finds no receive is dropped, and the next one arrives." },
	{ "send.no-receive-ud", dropped_without_receive, UD, 0,
	  "A UD message that finds no receive is dropped, and the next one arrives." },
	{}
};
