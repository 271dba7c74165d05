// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Key, bounds and access checks. That a refused request changes no memory is
 * checked for every case, by the buffers' models.
 */
#include "conform.h"

#define START 1024
#define LENGTH 512
#define KEYED (RC | FAST_REG)

enum flaw {
	WRONG_KEY,
	BEFORE_START,
	PAST_END,
	WRAPS,
	NO_ACCESS,
	OTHER_PD,
	INVALIDATED,
	DEREGISTERED,
	UNREGISTERED,
};

/* A way to LENGTH bytes of `end`'s buffer that is wrong in one respect. */
static struct region flawed(struct end *end, enum flaw flaw, int access)
{
	struct end *owner = end;
	struct region region;
	struct ib_mr *mr;

	if (flaw == UNREGISTERED) {
		mr = make_mr(end->pd, 1);
		map_mr(mr, end->buffer, START, LENGTH);
		return (struct region){ mr, mr->iova, mr->lkey, mr->rkey };
	}
	if (flaw == OTHER_PD)
		owner = end->peer;
	if (flaw == NO_ACCESS && access == IB_ACCESS_LOCAL_WRITE)
		access = IB_ACCESS_REMOTE_READ;
	else if (flaw == NO_ACCESS)
		access = FULL_ACCESS & ~access;
	else
		access = FULL_ACCESS;
	region = *expose(owner, START, LENGTH, access);

	if (flaw == WRONG_KEY) {
		region.rkey ^= 0x40;
		region.lkey ^= 0x40;
	}
	if (flaw == BEFORE_START)
		region.address--;
	if (flaw == PAST_END)
		region.address++;
	if (flaw == WRAPS)
		region.address = U64_MAX - LENGTH / 2;
	if (flaw == INVALIDATED)
		invalidate(end, region.rkey);
	if (flaw == DEREGISTERED)
		release(region.mr);
	return region;
}

static void bad_write(int flaw)
{
	struct end *a = connect_pair(NULL);
	struct region region = flawed(a->peer, flaw, IB_ACCESS_REMOTE_WRITE);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, LENGTH, &region, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void bad_read(int flaw)
{
	struct end *a = connect_pair(NULL);
	struct region region = flawed(a->peer, flaw, IB_ACCESS_REMOTE_READ);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_READ, 0, LENGTH, &region, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void bad_write_uc(int flaw)
{
	struct end *a = connect_pair(NULL);
	struct region region = flawed(a->peer, flaw, IB_ACCESS_REMOTE_WRITE);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, LENGTH, &region, 0);
	perform(a, &work);
	settle();
}

static void whole_region(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose(b, START + 1, LENGTH, FULL_ACCESS);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, LENGTH, region, 0);
	perform(a, &work);
	prepare_rdma(&work, a, IB_WR_RDMA_READ, 2000, 1, region, LENGTH - 1);
	perform(a, &work);
	model_copy(b->buffer, START + 1, a->buffer, 0, LENGTH);
	model_copy(a->buffer, 2000, a->buffer, LENGTH - 1, 1);
}

static void long_write_past_end(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 6001,
		     expose(b, START, 6000, FULL_ACCESS), 0);
	model_loosen(b->buffer, START, 6000);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void qp_forbids(int opcode)
{
	const struct options options = {
		.denied_access = opcode == IB_WR_RDMA_READ ?
					 IB_ACCESS_REMOTE_READ :
					 IB_ACCESS_REMOTE_WRITE
	};
	struct end *a = connect_pair(&options);
	struct work work;
	struct ib_wc wc;

	prepare_rdma(&work, a, opcode, 0, LENGTH,
		     expose(a->peer, START, LENGTH, FULL_ACCESS), 0);
	post(a, &work);
	wc = next_completion(a->send_cq);
	CHECK(wc.status == IB_WC_REM_ACCESS_ERR ||
		      wc.status == IB_WC_REM_INV_REQ_ERR,
	      "the completion's status is \"%s\"", ib_wc_status_msg(wc.status));
}

static void local_key_is_not_remote(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	const struct region region = { .address = b->buffer->dma,
				       .rkey = b->pd->local_dma_lkey };
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, LENGTH, &region, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void bad_send(int flaw)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region region = flawed(a, flaw, 0);
	struct work work;

	post_receive(b, 0, 0, LENGTH);
	prepare_send(&work, a, 0, 0, LENGTH);
	work.sge[0].addr = region.address;
	work.sge[0].lkey = region.lkey;
	post(a, &work);
	expect_status(a->send_cq, 0, IB_WC_LOC_PROT_ERR);
	settle();
}

static void bad_receive(int flaw)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region region = flawed(b, flaw, IB_ACCESS_LOCAL_WRITE);
	struct receive receive;
	struct work work;

	prepare_receive(&receive, b, 0, 0, LENGTH);
	receive.sge[0].addr = region.address;
	receive.sge[0].lkey = region.lkey;
	CHECK_OK(try_post_receive(b, &receive));
	if (flaw == PAST_END)
		model_loosen(b->buffer, START, LENGTH);
	prepare_send(&work, a, 0, 0, LENGTH);
	expect_remote_error(a, &work, IB_WC_REM_OP_ERR);
	expect_status(b->recv_cq, 0, IB_WC_LOC_PROT_ERR);
}

static void read_into_read_only(int variant)
{
	struct end *a = connect_pair(NULL);
	struct region sink = flawed(a, NO_ACCESS, IB_ACCESS_LOCAL_WRITE);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_READ, START, LENGTH,
		     expose(a->peer, START, LENGTH, FULL_ACCESS), 0);
	work.sge[0].lkey = sink.lkey;
	expect_failure(a, &work);
}

const struct conform_case keys_cases[] = {
	{ "keys.whole-region", whole_region, KEYED | READS, 0,
	  "An rkey gives access from the first byte of its MR to the last." },
	{ "keys.write-wrong-key", bad_write, KEYED, WRONG_KEY,
	  "An RDMA WRITE whose rkey differs in its low byte is a remote access error." },
	{ "keys.write-before-start", bad_write, KEYED, BEFORE_START,
	  "An RDMA WRITE that starts one byte before its MR is a remote access error." },
	{ "keys.write-past-end", bad_write, KEYED, PAST_END,
	  "An RDMA WRITE that ends one byte after its MR is a remote access error." },
	{ "keys.long-write-past-end", long_write_past_end, KEYED, 0,
	  "An RDMA WRITE whose last packet leaves its MR is a remote access error." },
	{ "keys.write-wraps", bad_write, KEYED, WRAPS,
	  "An RDMA WRITE whose range wraps at 64 bits is a remote access error." },
	{ "keys.write-no-access", bad_write, KEYED, NO_ACCESS,
	  "An RDMA WRITE to an MR without remote write access is a remote access error." },
	{ "keys.write-other-pd", bad_write, KEYED, OTHER_PD,
	  "An RDMA WRITE to an MR of another PD than the target QP's is a remote access error." },
	{ "keys.write-invalidated", bad_write, KEYED, INVALIDATED,
	  "An RDMA WRITE with an invalidated rkey is a remote access error." },
	{ "keys.write-deregistered", bad_write, KEYED, DEREGISTERED,
	  "An RDMA WRITE to a deregistered MR is a remote access error." },
	{ "keys.write-unregistered", bad_write, KEYED, UNREGISTERED,
	  "An RDMA WRITE to an MR that is mapped but not yet registered is a remote access error." },
	{ "keys.write-local-key", local_key_is_not_remote, KEYED, 0,
	  "A PD's local_dma_lkey gives no remote access." },
	{ "keys.write-qp-forbids", qp_forbids, IB | RC, IB_WR_RDMA_WRITE,
	  "An RDMA WRITE to a QP without remote write access fails." },
	{ "keys.write-wrong-key-uc", bad_write_uc, UC | FAST_REG, WRONG_KEY,
	  "A UC RDMA WRITE with a wrong rkey changes nothing, and its sender is not told." },
	{ "keys.write-past-end-uc", bad_write_uc, UC | FAST_REG, PAST_END,
	  "A UC RDMA WRITE that leaves its MR changes nothing, and its sender is not told." },
	{ "keys.read-wrong-key", bad_read, KEYED | READS, WRONG_KEY,
	  "An RDMA READ whose rkey differs in its low byte is a remote access error." },
	{ "keys.read-before-start", bad_read, KEYED | READS, BEFORE_START,
	  "An RDMA READ that starts one byte before its MR is a remote access error." },
	{ "keys.read-past-end", bad_read, KEYED | READS, PAST_END,
	  "An RDMA READ that ends one byte after its MR is a remote access error." },
	{ "keys.read-wraps", bad_read, KEYED | READS, WRAPS,
	  "An RDMA READ whose range wraps at 64 bits is a remote access error." },
	{ "keys.read-no-access", bad_read, KEYED | READS, NO_ACCESS,
	  "An RDMA READ of an MR without remote read access is a remote access error." },
	{ "keys.read-other-pd", bad_read, KEYED | READS, OTHER_PD,
	  "An RDMA READ of an MR of another PD than the target QP's is a remote access error." },
	{ "keys.read-invalidated", bad_read, KEYED | READS, INVALIDATED,
	  "An RDMA READ with an invalidated rkey is a remote access error." },
	{ "keys.read-qp-forbids", qp_forbids, IB | RC | READS, IB_WR_RDMA_READ,
	  "An RDMA READ from a QP without remote read access fails." },
	{ "keys.read-into-read-only", read_into_read_only, KEYED | READS, 0,
	  "An RDMA READ into an MR without write access fails." },
	{ "keys.send-wrong-key", bad_send, KEYED, WRONG_KEY,
	  "A SEND with a wrong lkey is a local protection error." },
	{ "keys.send-past-end", bad_send, KEYED, PAST_END,
	  "A SEND that ends one byte after its MR is a local protection error." },
	{ "keys.send-other-pd", bad_send, KEYED, OTHER_PD,
	  "A SEND from an MR of another PD is a local protection error." },
	{ "keys.send-invalidated", bad_send, KEYED, INVALIDATED,
	  "A SEND with an invalidated lkey is a local protection error." },
	{ "keys.receive-wrong-key", bad_receive, KEYED, WRONG_KEY,
	  "A receive with a wrong lkey is a local protection error, and a remote operation error to the sender." },
	{ "keys.receive-past-end", bad_receive, KEYED, PAST_END,
	  "A receive that ends one byte after its MR is a local protection error." },
	{ "keys.receive-read-only", bad_receive, KEYED, NO_ACCESS,
	  "A receive into an MR without local write access is a local protection error." },
	{}
};
