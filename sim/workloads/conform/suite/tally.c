// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs that ib_core polls, and requests that count their own completions. */
#include "conform.h"

struct ib_cq *make_polled_cq(enum ib_poll_context context)
{
	return keep(KEPT_POLLED_CQ,
		    ib_alloc_cq(dut.device, NULL, 4 * DEPTH, 0, context));
}

static void count_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct tally *tally = container_of(wc->wr_cqe, struct tally, cqe);

	if (wc->status == IB_WC_SUCCESS)
		atomic_inc(&tally->successes);
	atomic_inc(&tally->completions);
}

struct tally *make_tally(void)
{
	struct tally *tally = allocate(sizeof(*tally));

	tally->cqe.done = count_completion;
	return tally;
}

void post_tallied_inboxes(struct end *end, struct tally *tally, u32 count)
{
	struct receive receive;
	u32 number;

	for (number = 0; number < count; number++) {
		prepare_inbox(&receive, end, number);
		receive.wr.wr_cqe = &tally->cqe;
		CHECK_OK(try_post_receive(end, &receive));
	}
}

void post_tallied_messages(struct end *end, struct tally *tally, u32 count)
{
	struct work work;
	u32 number;

	for (number = 0; number < count; number++) {
		prepare_message(&work, end, number);
		work.wr.wr_cqe = &tally->cqe;
		post(end, &work);
	}
}
