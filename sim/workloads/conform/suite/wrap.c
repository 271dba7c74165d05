// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queues that have gone round their rings until a 16-bit index has wrapped. */
#include "conform.h"

/* No power of two, unless the driver makes it one. */
#define RING_DEPTH 24
/* Odd, so that an index wraps in the middle of a chain. */
#define CHAIN 23
#define MESSAGES (0x10000 + 4 * RING_DEPTH)

/* Empty messages, of which only the IDs change, since there are so many. */
struct chains {
	struct work sends[CHAIN];
	struct receive receives[CHAIN];
	struct ib_wc completions[CHAIN];
};

static struct chains *make_chains(struct end *from)
{
	struct chains *chains = allocate(sizeof(*chains));
	int i;

	for (i = 0; i < CHAIN; i++) {
		prepare_send(&chains->sends[i], from, 0, 0, 0);
		prepare_receive(&chains->receives[i], from->peer, 0, INBOX(0),
				0);
		if (i) {
			chains->sends[i - 1].wr.next = &chains->sends[i].wr;
			chains->receives[i - 1].wr.next =
				&chains->receives[i].wr;
		}
	}
	return chains;
}

static void expect_chain(struct ib_cq *cq, struct ib_wc *wc, u32 first)
{
	int done, count, i;

	for (done = 0; done < CHAIN; done += count) {
		CHECK(eventually(count = ib_poll_cq(cq, CHAIN - done, wc)),
		      "request %u did not complete", first + done);
		CHECK_GE(count, 0);
		for (i = 0; i < count; i++)
			CHECK(wc[i].wr_id == first + done + i && !wc[i].status,
			      "request %llu completed (%s) where %u was due",
			      wc[i].wr_id, ib_wc_status_msg(wc[i].status),
			      first + done + i);
	}
}

/* Each chain asks for a notification, which takes an event queue round too. */
static void exchange_chain(struct end *from, struct chains *chains, u32 first)
{
	struct end *to = from->peer;
	int before = atomic_read(&to->notifications), error, i;

	for (i = 0; i < CHAIN; i++) {
		chains->sends[i].wr.wr_id = first + i;
		chains->receives[i].wr.wr_id = first + i;
	}
	CHECK_OK(ib_req_notify_cq(to->recv_cq, IB_CQ_NEXT_COMP));
	error = try_post_receive(to, chains->receives) ?:
			try_post(from, chains->sends);
	CHECK(!error, "posting from request %u on failed with %d", first,
	      error);
	CHECK(eventually(atomic_read(&to->notifications) != before),
	      "request %u brought no notification", first);
	expect_chain(from->send_cq, chains->completions, first);
	expect_chain(to->recv_cq, chains->completions, first);
}

static void indexes(int shared)
{
	struct options options = { .depth = RING_DEPTH };
	struct end *a = prepare_end(&options);
	struct chains *chains;
	u32 first;

	if (shared) {
		struct ib_srq_init_attr init = { .attr.max_wr = RING_DEPTH,
						 .attr.max_sge = 1 };

		options.pd = make_pd();
		options.srq = keep(KEPT_SRQ, ib_create_srq(options.pd, &init));
	}
	connect_ends(a, prepare_end(&options));
	chains = make_chains(a);
	for (first = 0; first < MESSAGES; first += CHAIN) {
		/* Those about a power of two carry data. */
		if (fls(first) != fls(first + CHAIN))
			exchange(a, first, CHAIN);
		else
			exchange_chain(a, chains, first);
	}
	exchange(a, first, CHAIN);
}

const struct conform_case wrap_cases[] = {
	{ "wrap.queues", indexes, LONG, false,
	  "Work queues and CQs carry on past 65,536 entries." },
	{ "wrap.srq", indexes, LONG | SRQ, true,
	  "An SRQ carries on past 65,536 entries." },
	{}
};
