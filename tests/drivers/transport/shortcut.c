// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * On real threads most messages skip the packets. This runs one random script of good and bad requests that way, and
 * again through the fabric, which a fault that was once set makes the only way. Everything that shows must agree.
 */
// expect: run --engine threaded --device roce => clean
// expect: run --engine threaded --device rxe-like --device strict --param first_case=1000 => clean
#include <verbsim/fabric.h>

#include "../mock/rig.h"

#define CASES 150
#define MOST_NOTES 256

static int first_case;
module_param(first_case, int, 0);

static struct transcript {
	int count;
	u32 notes[MOST_NOTES];
	u8 memory[2][16384];
} * transcripts, *now;

static u64 state;
static int successes, failures;

static u32 below(u32 limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 33) % limit;
}

static bool rarely(void)
{
	return below(25) == 0;
}

static void note(u32 value)
{
	BUG_ON(now->count == MOST_NOTES);
	now->notes[now->count++] = value;
}

static void note_completion(struct ib_wc wc)
{
	note(wc.wr_id);
	note(wc.status);
	note(wc.opcode);
	note(wc.byte_len);
	note(wc.wc_flags);
	note(wc.ex.invalidate_rkey);
}

/* Up to three elements, in different thirds of the buffer's first 12 KiB. */
static int make_list(struct end *end, struct ib_sge *list, bool roomy)
{
	static const int lengths[] = { 0, 1, 20, 1023, 1024, 1025, 4000 };
	int count = roomy ? 3 : below(4);

	for (int i = 0; i < count; i++) {
		list[i] = range(end, 4096 * i + below(64),
				roomy ? 4000 : lengths[below(7)]);
		if (below(2))
			list[i].lkey = end->mr->lkey;
		if (below(3) == 0 && rarely())
			list[i].lkey ^= 1;
	}
	return count;
}

/* False once either QP has failed. */
static bool make_request(struct end *end, int id)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE,
		IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ
	};
	const bool rc = end->qp->qp_type == IB_QPT_RC;
	struct request made = request(end, opcodes[below(4 + rc)], id, 0);
	struct end *peer = end->peer;
	struct ib_sge list[3];
	struct ib_wc wc;
	int error;

	if (!rarely())
		note(receive_into(peer, 100 + id, list,
				  make_list(peer, list, !rarely())));
	made.wr.num_sge = make_list(end, made.list, false);
	made.wr.ex.imm_data = htonl(below(1000));
	made.rdma.remote_addr += rarely() ? 16000 : below(4000);
	made.rdma.rkey += rarely();
	if (below(4) == 0 && made.wr.opcode != IB_WR_RDMA_READ) {
		made.wr.send_flags |= IB_SEND_INLINE;
		for (int i = 0; i < made.wr.num_sge; i++)
			made.list[i].addr +=
				(uintptr_t)end->buffer - at(end, 0);
	}
	error = post(end, &made);
	note(error);
	if (error)
		return true;

	wc = next(end);
	for (; wc.wr_id != id; wc = next(end))
		note_completion(wc);
	note_completion(wc);
	if (wc.status != IB_WC_SUCCESS) {
		failures++;
		return false;
	}
	successes++;
	/* A UC request completes before it has arrived. */
	while (query(peer).qp_state == IB_QPS_RTS &&
	       query(peer).rq_psn != query(end).sq_psn)
		usleep_range(20, 20);
	return query(peer).qp_state == IB_QPS_RTS;
}

static void run_case(int number)
{
	struct end *ends[] = { &a, &b };
	struct ib_wc wc;

	state = number;
	settings.rnr_retries = 0;
	settings.srq = below(4) == 0;
	settings.reads = rarely() ? 0 : 4;
	if (below(8) == 0)
		settings.access &= below(2) ? ~IB_ACCESS_REMOTE_READ :
					      ~IB_ACCESS_REMOTE_WRITE;
	open_pair(below(4) ? IB_QPT_RC : IB_QPT_UC);
	fill(a.buffer, settings.bytes, number);
	fill(b.buffer, settings.bytes, ~number);

	for (int id = 1; id <= 8 && make_request(ends[below(2)], id); id++)
		;
	for (int i = 0; i < 2; i++) {
		note(query(ends[i]).qp_state);
		SAME(move(ends[i], IB_QPS_ERR), 0);
		note(query(ends[i]).rq_psn);
		memset(&wc, 0, sizeof(wc));
		while (ib_poll_cq(ends[i]->cq, 1, &wc) == 1)
			note_completion(wc);
		memcpy(now->memory[i], ends[i]->buffer, settings.bytes);
	}
	close_pair();
}

static u64 frames_on_fabric(void)
{
	struct verbsim_fabric_counts counts;

	verbsim_fabric_count(&counts);
	return counts.sent;
}

static void run_test(void)
{
	transcripts = kvcalloc(CASES + 1, sizeof(*transcripts), GFP_KERNEL);
	for (int i = 0; i < CASES; i++) {
		now = &transcripts[i];
		run_case(first_case + i);
	}
	SAME(frames_on_fabric(), 0);
	WARN_ON(successes < 2 * CASES || failures < CASES / 4);

	SAME(verbsim_fabric_set("delay=1us"), 0);
	SAME(verbsim_fabric_set(NULL), 0);
	now = &transcripts[CASES];
	for (int i = 0; i < CASES; i++) {
		memset(now, 0, sizeof(*now));
		run_case(first_case + i);
		WARN(memcmp(now, &transcripts[i], sizeof(*now)),
		     "case %d differs\n", first_case + i);
	}
	WARN_ON(frames_on_fabric() < 4 * CASES);
	kvfree(transcripts);
}
