// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RDMA WRITE and READ: data and ordering. */
#include "conform.h"

static struct region *expose_all(struct end *end)
{
	return expose(end, 0, end->buffer->size, FULL_ACCESS);
}

static void move(struct end *a, enum ib_wr_opcode opcode, u32 offset,
		 u32 length, struct region *region, u32 remote_offset)
{
	struct buffer *remote = a->peer->buffer;
	struct work work;
	struct ib_wc wc;

	prepare_rdma(&work, a, opcode, offset, length, region, remote_offset);
	wc = perform(a, &work);
	if (opcode == IB_WR_RDMA_READ) {
		CHECK_EQ(wc.byte_len, length);
		model_copy(a->buffer, offset, remote, remote_offset, length);
		verify(a->buffer);
	} else {
		model_copy(remote, remote_offset, a->buffer, offset, length);
		await_placement(a);
	}
}

static void sizes(int opcode)
{
	struct end *a =
		connect_pair(&(struct options){ .buffer_size = SZ_16K });
	const u32 mtu = mtu_bytes();
	const u32 lengths[] = { 1, 3, 8, mtu - 1, mtu, mtu + 1, 3 * mtu + 7 };
	struct region *region = expose_all(a->peer);
	u32 i;

	for (i = 0; i < ARRAY_SIZE(lengths); i++)
		move(a, opcode, 3 * i, lengths[i], region, 100 - 5 * i);
}

static void large(int opcode)
{
	struct end *a =
		connect_pair(&(struct options){ .buffer_size = SZ_64K });

	move(a, opcode, 1, SZ_64K - 9, expose_all(a->peer), 6);
}

static void empty(int opcode)
{
	const struct region nowhere = { .address = 0x1000, .rkey = 0xbad00 };
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_rdma(&work, a, opcode, 0, 0, &nowhere, 0);
	perform(a, &work);
	exchange(a, 0, 1);
}

static void lists(int opcode)
{
	struct end *a = connect_pair(&(struct options){ .sge = 2 });
	struct buffer *local = a->buffer, *remote = a->peer->buffer;
	struct work work;

	if (opcode == IB_WR_RDMA_READ && dut.attrs->max_sge_rd < 2)
		skip("the device reads into one entry only");
	prepare_rdma(&work, a, opcode, 5000, 1300, expose_all(a->peer), 10);
	work.sge[1] = work.sge[0];
	work.sge[1].addr -= 4000;
	work.sge[1].length = 701;
	work.wr.num_sge = 2;
	perform(a, &work);
	if (opcode == IB_WR_RDMA_READ) {
		model_copy(local, 5000, remote, 10, 1300);
		model_copy(local, 1000, remote, 1310, 701);
	} else {
		model_copy(remote, 10, local, 5000, 1300);
		model_copy(remote, 1310, local, 1000, 701);
		await_placement(a);
	}
}

static void unnoticed(int opcode)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	prepare_rdma(&work, a, opcode, 1000, 100, expose_all(b), 1000);
	post_inboxes(b, 0, 1);
	perform(a, &work);
	model_loosen((opcode == IB_WR_RDMA_READ ? a : b)->buffer, 1000, 100);
	expect_silence(b->recv_cq);
	expect_silence(b->send_cq);
	post_messages(a, 0, 1);
	expect_messages(b, 0, 1);
}

static void write_immediate(int length)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;
	struct ib_wc wc;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE_WITH_IMM, 0, length,
		     expose_all(b), 7);
	work.wr.ex.imm_data = cpu_to_be32(0xfeedf00d);
	post_inboxes(b, 0, 1);
	perform(a, &work);
	wc = expect_success(b->recv_cq, 0, IB_WC_RECV_RDMA_WITH_IMM);
	CHECK(wc.wc_flags & IB_WC_WITH_IMM, "IB_WC_WITH_IMM is not set");
	CHECK_EQ(be32_to_cpu(wc.ex.imm_data), 0xfeedf00d);
	CHECK_EQ(wc.byte_len, length);
	model_copy(b->buffer, 7, a->buffer, 0, length);
}

static void many_reads(int variant)
{
	struct end *a = connect_pair(NULL);
	struct region *region = expose_all(a->peer);
	struct work work;
	u32 i;

	for (i = 0; i < DEPTH; i++) {
		prepare_rdma(&work, a, IB_WR_RDMA_READ, 1000 * i, 900, region,
			     10 * i);
		work.wr.wr_id = i;
		post(a, &work);
		model_copy(a->buffer, 1000 * i, a->peer->buffer, 10 * i, 900);
	}
	for (i = 0; i < DEPTH; i++)
		expect_success(a->send_cq, i, IB_WC_RDMA_READ);
}

static void read_after_write(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose_all(b);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 1500, region, 0);
	work.wr.send_flags = 0;
	post(a, &work);
	prepare_rdma(&work, a, IB_WR_RDMA_READ, 4000, 1500, region, 0);
	perform(a, &work);
	model_copy(b->buffer, 0, a->buffer, 0, 1500);
	model_copy(a->buffer, 4000, b->buffer, 0, 1500);
}

static void send_after_write(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 1500, expose_all(b), 0);
	post_inboxes(b, 0, 1);
	post(a, &work);
	post_messages(a, 0, 1);
	expect_messages(b, 0, 1);
	model_copy(b->buffer, 0, a->buffer, 0, 1500);
	verify(b->buffer);
	expect_success(a->send_cq, work.wr.wr_id, IB_WC_RDMA_WRITE);
	expect_sent(a, 0, 1);
}

static void fence(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work read, send;

	prepare_rdma(&read, a, IB_WR_RDMA_READ, 0, 1500, expose_all(b), 0);
	prepare_message(&send, a, 8);
	send.wr.send_flags |= IB_SEND_FENCE;
	read.wr.next = &send.wr;
	post_inboxes(b, 8, 1);
	post(a, &read);
	expect_success(a->send_cq, read.wr.wr_id, IB_WC_RDMA_READ);
	model_copy(a->buffer, 0, b->buffer, 0, 1500);
	expect_sent(a, 8, 1);
	expect_messages(b, 8, 1);
}

const struct conform_case rdma_cases[] = {
	{ "rdma.write-sizes", sizes, RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE of any length changes exactly its bytes." },
	{ "rdma.write-sizes-uc", sizes, UC, IB_WR_RDMA_WRITE,
	  "A UC RDMA WRITE of any length changes exactly its bytes." },
	{ "rdma.read-sizes", sizes, RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ of any length fetches exactly its bytes, and byte_len counts them." },
	{ "rdma.write-large", large, RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE of many packets and pages arrives whole." },
	{ "rdma.read-large", large, RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ of many packets and pages arrives whole." },
	{ "rdma.write-empty", empty, RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE of no bytes succeeds whatever its key." },
	{ "rdma.read-empty", empty, IB | RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ of no bytes succeeds whatever its key." },
	{ "rdma.write-gather", lists, RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE joins its gather list." },
	{ "rdma.read-scatter", lists, RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ fills its scatter list in order." },
	{ "rdma.write-unnoticed", unnoticed, RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE uses no receive and gives its target no completion." },
	{ "rdma.read-unnoticed", unnoticed, RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ uses no receive and gives its target no completion." },
	{ "rdma.write-immediate", write_immediate, IB | RC, 3000,
	  "An RDMA WRITE with immediate data completes a receive with that data and its length, and leaves the receive's buffer alone." },
	{ "rdma.write-immediate-uc", write_immediate, UC, 3000,
	  "A UC RDMA WRITE with immediate data completes a receive with that data and its length." },
	{ "rdma.write-immediate-empty", write_immediate, IB | RC, 0,
	  "An RDMA WRITE of no bytes still delivers its immediate data." },
	{ "rdma.many-reads", many_reads, RC | READS, 0,
	  "RDMA READs beyond max_rd_atomic wait their turn, and complete in order." },
	{ "rdma.read-after-write", read_after_write, RC | READS | EXPLORED, 0,
	  "An RDMA READ sees the RDMA WRITE that was posted before it." },
	{ "rdma.send-after-write", send_after_write, RC | EXPLORED, 0,
	  "When a SEND is received, the RDMA WRITEs before it are in memory." },
	{ "rdma.fence", fence, RC | READS | EXPLORED, 0,
	  "A fenced request does not start until earlier RDMA READs are complete." },
	{}
};
