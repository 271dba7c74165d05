// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration, invalidation, and user MRs. */
#include "conform.h"

static void write_through(struct end *a, struct region *region, u32 length)
{
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, length, region, 0);
	perform(a, &work);
	await_placement(a);
}

static void distinct_keys(int variant)
{
	struct ib_pd *pd = make_pd();
	struct ib_mr *first = make_mr(pd, 1), *second = make_mr(pd, 1);

	CHECK(first->rkey >> 8 != second->rkey >> 8 &&
		      first->lkey >> 8 != second->lkey >> 8,
	      "two MRs have the keys %#x and %#x", first->rkey, second->rkey);
}

static void unknown_type(int variant)
{
	if (dut.attrs->kernel_cap_flags & IBK_SG_GAPS_REG)
		skip("the device has IB_MR_TYPE_SG_GAPS");
	CHECK_REFUSED(try_keep(KEPT_MR,
			       ib_alloc_mr(make_pd(), IB_MR_TYPE_SG_GAPS, 1)));
}

static void describes_mapping(int variant)
{
	struct buffer *buffer = make_buffer(2 * PAGE_SIZE);
	struct ib_mr *mr = make_mr(make_pd(), 2);

	map_mr(mr, buffer, 100, PAGE_SIZE);
	CHECK_EQ(mr->iova, buffer->dma + 100);
	CHECK_EQ(mr->length, PAGE_SIZE);
}

static void stops_at_gap(int variant)
{
	struct buffer *buffer = make_buffer(2 * PAGE_SIZE);
	struct ib_mr *mr = make_mr(make_pd(), 2);
	struct scatterlist list[2];

	sg_init_table(list, 2);
	set_mapped_entry(&list[0], buffer, 0, 100);
	set_mapped_entry(&list[1], buffer, PAGE_SIZE + 8, 100);
	CHECK_EQ(ib_map_mr_sg(mr, list, 2, NULL, PAGE_SIZE), 1);
	CHECK_EQ(mr->length, 100);
}

/* A driver may round an MR's size up, but not to a thousand pages. */
static void overfill(u32 pages)
{
	const int count = 1024;
	struct scatterlist *list = allocate(count * sizeof(*list));
	struct buffer *buffer = make_buffer(PAGE_SIZE);
	struct ib_mr *mr = make_mr(make_pd(), pages);
	int i, mapped;

	sg_init_table(list, count);
	for (i = 0; i < count; i++)
		set_mapped_entry(&list[i], buffer, 0, PAGE_SIZE);
	mapped = ib_map_mr_sg(mr, list, count, NULL, PAGE_SIZE);
	CHECK(mapped < count, "an MR for %u pages took %d", pages, mapped);
	if (mapped >= 0)
		CHECK_EQ(mr->length, mapped * PAGE_SIZE);
}

/* A list of 512 addresses fills a page, so no slack hides one too many. */
static void stops_when_full(int variant)
{
	overfill(2);
	overfill(min(dut.attrs->max_fast_reg_page_list_len, 512U));
}

static void scattered_pages(int variant)
{
	const struct options options = { .buffer_size = 4 * PAGE_SIZE };
	struct end *a = connect_pair(&options), *b = a->peer;
	const u32 offsets[] = { 4 * PAGE_SIZE - 200, 0, 2 * PAGE_SIZE };
	const u32 lengths[] = { 200, PAGE_SIZE, 300 };
	struct ib_mr *mr = make_mr(b->pd, 3);
	struct scatterlist list[3];
	u32 i, total = 0;

	sg_init_table(list, 3);
	for (i = 0; i < 3; total += lengths[i++]) {
		set_mapped_entry(&list[i], b->buffer, offsets[i], lengths[i]);
		model_copy(b->buffer, offsets[i], a->buffer, total, lengths[i]);
	}
	CHECK_EQ(ib_map_mr_sg(mr, list, 3, NULL, PAGE_SIZE), 3);
	write_through(a, register_mr(b, mr, FULL_ACCESS), total);
}

static void chosen_iova(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct ib_mr *mr = make_mr(b->pd, 2);

	map_mr(mr, b->buffer, 24, 5000);
	mr->iova = 0x7700000000ULL + 24;
	model_copy(b->buffer, 24, a->buffer, 0, 5000);
	write_through(a, register_mr(b, mr, FULL_ACCESS), 5000);
}

static void local_keys(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct receive receive;
	struct work work;

	prepare_inbox(&receive, b, 0);
	receive.sge[0].lkey =
		expose(b, INBOX(0), MESSAGE_BYTES, IB_ACCESS_LOCAL_WRITE)->lkey;
	CHECK_OK(try_post_receive(b, &receive));
	prepare_message(&work, a, 0);
	work.sge[0].lkey = expose(a, OUTBOX(0), MESSAGE_BYTES, 0)->lkey;
	perform(a, &work);
	expect_messages(b, 0, 1);
}

static void used_at_once(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_mr *mr = make_mr(a->pd, 1);
	struct work registration, send;

	map_mr(mr, a->buffer, OUTBOX(0), MESSAGE_BYTES);
	prepare_registration(&registration, mr, IB_ACCESS_LOCAL_WRITE);
	registration.wr.send_flags = 0;
	registration.wr.next = &send.wr;
	prepare_message(&send, a, 0);
	send.sge[0].lkey = mr->lkey;
	post_inboxes(a->peer, 0, 1);
	post(a, &registration);
	expect_sent(a, 0, 1);
	expect_messages(a->peer, 0, 1);
}

static void reuse(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct ib_mr *mr = make_mr(b->pd, 2);
	u32 offset;

	for (offset = 0; offset < 6000; offset += 2000) {
		map_mr(mr, b->buffer, offset, 500);
		model_copy(b->buffer, offset, a->buffer, 0, 500);
		write_through(a, register_mr(b, mr, FULL_ACCESS), 500);
		invalidate(b, mr->rkey);
	}
}

static void send_with_invalidate(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose(b, 0, 256, FULL_ACCESS);
	struct work work;
	struct ib_wc wc;

	post_inboxes(b, 0, 1);
	prepare_message(&work, a, 0);
	work.wr.opcode = IB_WR_SEND_WITH_INV;
	work.wr.ex.invalidate_rkey = region->rkey;
	perform(a, &work);
	wc = expect_success(b->recv_cq, 0, IB_WC_RECV);
	model_messages(b, 0, 1);
	CHECK(wc.wc_flags & IB_WC_WITH_INVALIDATE,
	      "IB_WC_WITH_INVALIDATE is not set");
	CHECK_EQ(wc.ex.invalidate_rkey, region->rkey);
	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 8, region, 0);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void read_with_invalidate(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_READ, 0, 200,
		     expose(b, 0, 256, FULL_ACCESS), 0);
	work.wr.opcode = IB_WR_RDMA_READ_WITH_INV;
	work.wr.ex.invalidate_rkey = a->sink->lkey;
	perform(a, &work);
	model_copy(a->buffer, 0, b->buffer, 0, 200);
	post_inboxes(b, 0, 1);
	prepare_message(&work, a, 0);
	work.sge[0].lkey = a->sink->lkey;
	expect_failure(a, &work);
}

static void invalidate_unknown(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_mr *mr = make_mr(a->pd, 1);
	struct work work;

	prepare_invalidation(&work, a, mr->rkey);
	release(mr);
	expect_failure(a, &work);
}

static void register_twice(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_registration(&work, expose(a, 0, 256, FULL_ACCESS)->mr,
			     FULL_ACCESS);
	expect_failure(a, &work);
}

static void register_foreign(int variant)
{
	struct end *a = connect_pair(NULL);
	struct ib_mr *mr = make_mr(a->peer->pd, 1);
	struct work work;

	map_mr(mr, a->buffer, 0, 256);
	prepare_registration(&work, mr, FULL_ACCESS);
	expect_failure(a, &work);
}

static unsigned long make_user_memory(u32 size, bool writable)
{
	if (!verbsim_user_map)
		skip("only a simulated process can lend its memory");
	if (!dut.device->ops.reg_user_mr)
		skip("the device has no user MRs");
	return (uintptr_t)keep(KEPT_USER_MEMORY,
			       (void *)verbsim_user_map(size, writable));
}

static void user_memory(int variant)
{
	const u32 offset = PAGE_SIZE - 100, length = PAGE_SIZE + 300;
	unsigned long start = make_user_memory(3 * PAGE_SIZE, true) + offset;
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region region = { .address = start };
	u8 *bytes = allocate(length);

	region.mr = ib_reg_user_mr(b->pd, start, length, start, FULL_ACCESS);
	if (region.mr == ERR_PTR(-EOPNOTSUPP))
		skip("the device has no user MRs");
	region.rkey = keep(KEPT_MR, region.mr)->rkey;
	write_through(a, &region, length);
	CHECK_EQ(copy_from_user(bytes, (void __user *)start, length), 0);
	CHECK(!memcmp(bytes, a->buffer->model, length),
	      "the user's memory does not hold what was written");
}

static void user_read_only(int variant)
{
	unsigned long start = make_user_memory(PAGE_SIZE, false);

	CHECK_REFUSED(try_keep(KEPT_MR,
			       ib_reg_user_mr(make_pd(), start, PAGE_SIZE,
					      start, IB_ACCESS_LOCAL_WRITE)));
}

const struct conform_case mr_cases[] = {
	{ "mr.distinct-keys", distinct_keys, FAST_REG, 0,
	  "The keys of two MRs differ above the byte that the consumer owns." },
	{ "mr.unknown-type", unknown_type, FAST_REG, 0,
	  "An MR type that the device does not claim is refused." },
	{ "mr.describes-mapping", describes_mapping, FAST_REG, 0,
	  "map_mr_sg sets the MR's iova and length." },
	{ "mr.stops-at-gap", stops_at_gap, FAST_REG, 0,
	  "map_mr_sg stops at a gap in the list, and says how far it came." },
	{ "mr.stops-when-full", stops_when_full, FAST_REG, 0,
	  "map_mr_sg takes no more pages than the MR has room for." },
	{ "mr.scattered-pages", scattered_pages, RC | FAST_REG, 0,
	  "An MR makes scattered pages one range, from an offset in the first." },
	{ "mr.chosen-iova", chosen_iova, RC | FAST_REG, 0,
	  "An MR is addressed by the iova that it has when it is registered." },
	{ "mr.local-keys", local_keys, RC | FAST_REG, 0,
	  "A registered MR's lkey serves for sends and receives." },
	{ "mr.used-at-once", used_at_once, RC | FAST_REG, 0,
	  "A request can use the key that the request before it registers." },
	{ "mr.used-at-once-uc", used_at_once, UC | FAST_REG, 0,
	  "A UC QP can register an MR too." },
	{ "mr.reuse", reuse, RC | FAST_REG, 0,
	  "An invalidated MR can be registered again, with other pages and a new key." },
	{ "mr.send-with-invalidate", send_with_invalidate, RC | FAST_REG, 0,
	  "A SEND with invalidate ends the key, and the receiver's completion names it." },
	{ "mr.read-with-invalidate", read_with_invalidate,
	  IWARP | RC | FAST_REG | READS, 0,
	  "An RDMA READ with invalidate ends the local key once the data is there." },
	{ "mr.invalidate-unknown", invalidate_unknown, RC | FAST_REG, 0,
	  "Invalidating a key that no MR has fails." },
	{ "mr.register-twice", register_twice, RC | FAST_REG, 0,
	  "Registering an MR that is still valid fails." },
	{ "mr.register-foreign", register_foreign, RC | FAST_REG, 0,
	  "Registering an MR of another PD than the QP's fails." },
	{ "mr.user-memory", user_memory, RC, 0,
	  "A user MR reaches the process's pages, from an offset in the first, and dereg_mr lets go of them." },
	{ "mr.user-read-only", user_read_only, 0, 0,
	  "Memory that the process cannot write is refused for an MR with write access." },
	{}
};
