// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A model test: a random stream of RC requests has the effects of running each once, in order, whatever the fabric does.
// expect: explore --schedules 20 --device roce --device roce --fabric drop=10%,duplicate=10%,reorder=10% => clean
// expect: explore --schedules 20 --device roce --fabric drop=10%,duplicate=10%,reorder=10%,delay=1us-3ms => clean
// With no retry to spare and the shortest time-out, no schedule breaks a connection that loses nothing.
// expect: explore --schedules 20 --device roce --device roce --param faults=0 --race-timeouts => clean
#include <linux/random.h>
#include <verbsim/fabric.h>

#include "rig.h"

#define SLOTS 8
#define SLOT_BYTES 4096
/* Each buffer: a slot for each request in flight, then a pattern to read, then a counter. */
#define PATTERN (SLOTS * SLOT_BYTES)
#define COUNTER (PATTERN + SLOT_BYTES)

static int requests = 64, faults = 1;
module_param(requests, int, 0);
module_param(faults, int, 0);

static struct plan {
	enum ib_wr_opcode opcode;
	int length;
} plans[SLOTS];

static u64 counter;

static int slot(int id)
{
	return id % SLOTS * SLOT_BYTES;
}

static bool is_received(int id)
{
	return plans[id % SLOTS].opcode == IB_WR_SEND_WITH_IMM ||
	       plans[id % SLOTS].opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static void begin(int id)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE_WITH_IMM,
		IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_ATOMIC_FETCH_AND_ADD
	};
	struct plan *plan = &plans[id % SLOTS];
	struct request made;

	plan->opcode = opcodes[get_random_u32_below(ARRAY_SIZE(opcodes))];
	plan->length = plan->opcode == IB_WR_ATOMIC_FETCH_AND_ADD ?
			       8 :
			       get_random_u32_below(SLOT_BYTES + 1);
	made = request(&a, plan->opcode, id, 0);
	made.list[0] = range(&a, slot(id), plan->length);
	made.wr.ex.imm_data = cpu_to_be32(id);
	if (plan->opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		made.atomic.remote_addr += COUNTER;
		made.atomic.compare_add = id + 1;
	} else {
		made.rdma.remote_addr +=
			plan->opcode == IB_WR_RDMA_READ ? PATTERN : slot(id);
	}
	fill(a.buffer + slot(id), plan->length, 1000 + id);
	SAME(post(&a, &made), 0);
	/* Sometimes too late, which costs an RNR NAK. */
	if (is_received(id)) {
		if (get_random_u32_below(4) == 0)
			usleep_range(200, 200);
		SAME(receive(&b, id, slot(id), SLOT_BYTES), 0);
	}
}

static void finish(int id)
{
	const struct plan *plan = &plans[id % SLOTS];
	const u8 *local = a.buffer + slot(id);

	EXPECT(&a, id, IB_WC_SUCCESS);
	if (is_received(id)) {
		struct ib_wc wc = EXPECT(&b, id, IB_WC_SUCCESS);

		SAME(be32_to_cpu(wc.ex.imm_data), id);
		SAME(wc.byte_len, plan->length);
	}
	if (plan->opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		SAME(*(u64 *)local, counter);
		counter += id + 1;
	} else {
		SAME(memcmp(local,
			    b.buffer + (plan->opcode == IB_WR_RDMA_READ ?
						PATTERN :
						slot(id)),
			    plan->length),
		     0);
	}
}

static void run_test(void)
{
	struct verbsim_fabric_counts counts;

	settings.bytes = 65536;
	settings.psn = 0xffffe0;
	if (!faults) {
		settings.timeout = 1;
		settings.retries = 0;
	}
	open_pair(IB_QPT_RC);
	fill(b.buffer + PATTERN, SLOT_BYTES, 1);
	for (int id = 0; id < requests + SLOTS; id++) {
		if (id >= SLOTS)
			finish(id - SLOTS);
		if (id < requests)
			begin(id);
	}
	/* A stray copy would take this. */
	SAME(receive(&b, 0, 0, SLOT_BYTES), 0);
	EXPECT_NOTHING(&a);
	EXPECT_NOTHING(&b);
	SAME(*(u64 *)(b.buffer + COUNTER), counter);
	verbsim_fabric_count(&counts);
	SAME(counts.dropped && counts.duplicated && counts.reordered, faults);
	close_pair();
}
