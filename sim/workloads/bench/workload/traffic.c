// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Latency and rate between two QPs of one device, by opcode and size. */
#include <linux/math64.h>

#include "bench.h"

#define WINDOW 32
#define LARGEST SZ_64K
/* A UD receive starts with its GRH, just before this. */
#define PAYLOAD_OFFSET 64

struct flow {
	struct end *from, *to;
	struct work work;
	/* Only a SEND takes one. */
	struct receive receive;
	bool receives;
};

static void post_flow_receive(struct flow *flow)
{
	if (flow->receives)
		CHECK_OK(try_post_receive(flow->to, &flow->receive));
}

/* From the post until both ends have their completions. */
static void measure_latency(struct flow *flow, struct timing *timing)
{
	ktime_t start;

	until_deadline()
	{
		post_flow_receive(flow);
		start = ktime_get();
		post(flow->from, &flow->work);
		if (flow->receives)
			reap(flow->to->recv_cq);
		reap(flow->from->send_cq);
		add_sample(timing, start);
	}
}

/* Messages a second, with a window of them under way, over a third of the time. */
static u64 measure_rate(struct flow *flow)
{
	ktime_t start = ktime_get(),
		deadline = start + (measuring_deadline() - start) / 3;
	u64 posted = 0, sent = 0, received = 0;
	u32 window = flow->from->options.depth;

	do {
		if (!posted || ktime_get() < deadline) {
			for (; posted < min(sent, received) + window;
			     posted++) {
				post_flow_receive(flow);
				post(flow->from, &flow->work);
			}
		}
		if (sent < posted)
			sent += reap(flow->from->send_cq);
		if (!flow->receives)
			received = sent;
		else if (received < posted)
			received += reap(flow->to->recv_cq);
	} while (min(sent, received) < posted || ktime_get() < deadline);
	return div64_u64(posted * NSEC_PER_SEC, max(ktime_get() - start, 1LL));
}

static void measure(struct flow *flow, struct timing *timing, u32 bytes)
{
	u64 rates[3], least, greatest;

	measure_latency(flow, timing);
	for (int i = 0; i < 3; i++)
		rates[i] = measure_rate(flow);
	least = min3(rates[0], rates[1], rates[2]);
	greatest = max3(rates[0], rates[1], rates[2]);
	report_rates(timing, bytes,
		     (u64[]){ least,
			      rates[0] + rates[1] + rates[2] - least - greatest,
			      greatest });
}

static struct flow *make_flow(void)
{
	struct options options = {
		.buffer_size = PAYLOAD_OFFSET + LARGEST,
		.depth = min(dut.attrs->max_qp_wr, WINDOW),
	};
	struct flow *flow = allocate(sizeof(*flow));

	options.cq_depth = options.depth;
	flow->from = connect_pair(&options);
	flow->to = flow->from->peer;
	/* What arrives is the conformance suite's business. */
	model_loosen(flow->from->buffer, 0, options.buffer_size);
	model_loosen(flow->to->buffer, 0, options.buffer_size);
	return flow;
}

static void by_size(int opcode)
{
	static const u32 sizes[] = { 64, SZ_1K, SZ_4K, LARGEST };
	struct timing *timing = make_timing("");
	struct flow *flow = make_flow();
	u32 most = is_ud(flow->from) ? mtu_bytes() : dut.port_attr.max_msg_sz;
	struct region *region = NULL;
	unsigned int i;

	flow->receives = opcode == IB_WR_SEND;
	if (!flow->receives)
		region = expose(flow->to, 0, LARGEST, FULL_ACCESS);
	for (i = 0; i < ARRAY_SIZE(sizes) && sizes[i] <= most; i++) {
		if (flow->receives) {
			prepare_send(&flow->work, flow->from, 0, 0, sizes[i]);
			prepare_receive(&flow->receive, flow->to, 0,
					PAYLOAD_OFFSET, sizes[i]);
		} else {
			prepare_rdma(&flow->work, flow->from, opcode, 0,
				     sizes[i], region, 0);
		}
		measure(flow, timing, sizes[i]);
	}
}

static void atomic(int opcode)
{
	struct flow *flow = make_flow();
	struct region *region = expose(flow->to, 0, PAGE_SIZE,
				       FULL_ACCESS | IB_ACCESS_REMOTE_ATOMIC);

	prepare_atomic(&flow->work, flow->from, opcode, 0, region, 0);
	measure(flow, make_timing(""), sizeof(u64));
}

const struct conform_case rc_cases[] = {
	{ "rc.send", by_size, RC, IB_WR_SEND, "SEND on RC" },
	{ "rc.write", by_size, RC, IB_WR_RDMA_WRITE, "RDMA WRITE on RC" },
	{ "rc.read", by_size, RC | READS, IB_WR_RDMA_READ, "RDMA READ on RC" },
	{ "rc.fetch-add", atomic, RC | ATOMICS, IB_WR_ATOMIC_FETCH_AND_ADD,
	  "Fetch and add on RC" },
	{ "rc.compare-swap", atomic, RC | ATOMICS, IB_WR_ATOMIC_CMP_AND_SWP,
	  "Compare and swap on RC" },
	{}
};

const struct conform_case uc_cases[] = {
	{ "uc.send", by_size, UC, IB_WR_SEND, "SEND on UC" }, {}
};

const struct conform_case datagram_cases[] = {
	{ "ud.send", by_size, UD, IB_WR_SEND, "SEND on UD" }, {}
};
