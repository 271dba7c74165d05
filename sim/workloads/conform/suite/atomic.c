// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fetch-and-add and compare-and-swap. */
#include "conform.h"

#define ATOMIC_ACCESS (FULL_ACCESS | IB_ACCESS_REMOTE_ATOMIC)
#define TARGET 64
#define ADDS 2

static struct region *expose_word(struct end *end, u64 value)
{
	buffer_write(end->buffer, TARGET, &value, sizeof(value));
	model_loosen(end->buffer, TARGET, sizeof(value));
	return expose(end, 0, 256, ATOMIC_ACCESS);
}

static u64 word_at(struct end *end, u32 offset)
{
	u64 value;

	buffer_read(end->buffer, offset, &value, sizeof(value));
	return value;
}

/* Gives the old value. */
static u64 operate(struct end *end, struct region *region,
		   enum ib_wr_opcode opcode, u64 compare_add, u64 swap)
{
	struct work work;

	prepare_atomic(&work, end, opcode, 0, region, TARGET);
	work.atomic.compare_add = compare_add;
	work.atomic.swap = swap;
	CHECK_EQ(perform(end, &work).byte_len, sizeof(u64));
	model_loosen(end->buffer, 0, sizeof(u64));
	return word_at(end, 0);
}

static void fetch_add(int wraps)
{
	const u64 start = wraps ? U64_MAX - 1 : 0x1ffffffffULL;
	struct end *a = connect_pair(NULL);
	struct region *region = expose_word(a->peer, start);

	CHECK_EQ(operate(a, region, IB_WR_ATOMIC_FETCH_AND_ADD, 5, 0), start);
	CHECK_EQ(word_at(a->peer, TARGET), start + 5);
}

static void compare_swap(int equal)
{
	const u64 old = 0x0102030405060708ULL, new = 0x1122334455667788ULL;
	struct end *a = connect_pair(NULL);
	struct region *region = expose_word(a->peer, old);

	CHECK_EQ(operate(a, region, IB_WR_ATOMIC_CMP_AND_SWP,
			 equal ? old : old ^ BIT_ULL(63), new),
		 old);
	CHECK_EQ(word_at(a->peer, TARGET), equal ? new : old);
}

static void in_order(int variant)
{
	struct end *a = connect_pair(NULL);
	struct region *region = expose_word(a->peer, 0);
	struct work work;
	u32 i;

	model_loosen(a->buffer, 0, 8 * DEPTH);
	for (i = 0; i < DEPTH; i++) {
		prepare_atomic(&work, a, IB_WR_ATOMIC_FETCH_AND_ADD, 8 * i,
			       region, TARGET);
		work.wr.wr_id = i;
		post(a, &work);
	}
	for (i = 0; i < DEPTH; i++) {
		expect_success(a->send_cq, i, IB_WC_FETCH_ADD);
		CHECK_EQ(word_at(a, 8 * i), i);
	}
}

static void misaligned(int variant)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_atomic(&work, a, IB_WR_ATOMIC_FETCH_AND_ADD, 0,
		       expose(a->peer, 0, 256, ATOMIC_ACCESS), TARGET + 4);
	expect_failure(a, &work);
}

static void forbidden(int out_of_bounds)
{
	struct end *a = connect_pair(NULL);
	struct work work;

	prepare_atomic(&work, a, IB_WR_ATOMIC_FETCH_AND_ADD, 0,
		       out_of_bounds ?
			       expose(a->peer, 0, TARGET + 4, ATOMIC_ACCESS) :
			       expose(a->peer, 0, 256, FULL_ACCESS),
		       TARGET);
	expect_remote_error(a, &work, IB_WC_REM_ACCESS_ERR);
}

static void add_repeatedly(void *argument)
{
	struct end *end = argument;
	int i;

	for (i = 0; i < ADDS; i++)
		operate(end, end->context, IB_WR_ATOMIC_FETCH_AND_ADD, 1, 0);
}

static void two_qps(int variant)
{
	const struct options options = { .pd = make_pd() };
	struct end *a = connect_pair(&options), *c = connect_pair(&options);

	a->context = expose_word(a->peer, 0);
	c->context = a->context;
	spawn(add_repeatedly, c);
	add_repeatedly(a);
	join();
	CHECK_EQ(word_at(a->peer, TARGET), 2 * ADDS);
}

const struct conform_case atomic_cases[] = {
	{ "atomic.fetch-add", fetch_add, RC | ATOMICS, false,
	  "Fetch-and-add adds across all 64 bits, and returns the old value." },
	{ "atomic.fetch-add-wraps", fetch_add, RC | ATOMICS, true,
	  "Fetch-and-add wraps at 64 bits." },
	{ "atomic.swap-equal", compare_swap, RC | ATOMICS, true,
	  "Compare-and-swap stores its value if the old one matches, and returns the old one." },
	{ "atomic.swap-unequal", compare_swap, RC | ATOMICS, false,
	  "Compare-and-swap stores nothing if any bit differs, and returns the old value." },
	{ "atomic.in-order", in_order, RC | ATOMICS, 0,
	  "Atomics on one QP take effect once each, in order." },
	{ "atomic.misaligned", misaligned, RC | ATOMICS, 0,
	  "An atomic on an address that is no multiple of 8 fails and changes nothing." },
	{ "atomic.no-access", forbidden, RC | ATOMICS, false,
	  "An atomic on an MR without remote atomic access is a remote access error." },
	{ "atomic.out-of-bounds", forbidden, RC | ATOMICS, true,
	  "An atomic on a word that is partly outside its MR is a remote access error." },
	{ "atomic.two-qps", two_qps, RC | ATOMICS | EXPLORED, 0,
	  "Atomics from different QPs of one device lose no update." },
	{}
};
