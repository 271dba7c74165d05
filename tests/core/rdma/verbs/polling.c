// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each poll context delivers every completion once, in order and in its own context; a drain waits for them all. */
// expect: explore --schedules 300 --param context=0 => clean
// expect: explore --schedules 300 --param context=1 => clean
// expect: explore --schedules 300 --param context=2 => clean
// expect: explore --schedules 30 --param context=3 => clean
// expect: run --param context=0 --param sleep=1 => sleep-in-atomic
// expect: run --param context=1 --param sleep=1 => clean
// expect: run --param context=3 --param arm=1 => warning
// expect: run --param type=4 => warning, warning
// expect: explore --schedules 100 --param type=4 --fix drain-ud => clean
// expect: run --param type=1 --fix drain-ud => clean
// expect: run --param type=8 --fix drain-ud => clean
#include "toy.h"

#define REQUESTS 20

static int context, type = IB_QPT_RC;
static bool sleep, arm;
module_param(context, int, 0);
module_param(type, int, 0);
module_param(sleep, bool, 0);
module_param(arm, bool, 0);

static struct ib_cqe cqes[REQUESTS];
static int completed;

static void done(struct ib_cq *cq, struct ib_wc *wc)
{
	WARN_ON(wc->wr_cqe != &cqes[completed++]);
	WARN_ON(!!in_serving_softirq() != (context == IB_POLL_SOFTIRQ));
	WARN_ON(!!current_work() != (context == IB_POLL_WORKQUEUE ||
				     context == IB_POLL_UNBOUND_WORKQUEUE));
	if (sleep)
		might_sleep();
}

static int __init start(void)
{
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct ib_ah *ah;

	toy_start();
	pd = ib_alloc_pd(toy, 0);
	cq = ib_alloc_cq(toy, NULL, TOY_ENTRIES, 0, context);
	qp = toy_qp(pd, cq, type);
	ah = toy_ah(pd, 0);
	if (arm)
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	for (int i = 0; i < REQUESTS; i++) {
		struct ib_ud_wr wr = { .wr = { .wr_cqe = &cqes[i],
					       .opcode = IB_WR_SEND },
				       .ah = ah };

		cqes[i].done = done;
		WARN_ON(ib_post_send(qp, &wr.wr, NULL));
	}
	if (context == IB_POLL_DIRECT)
		WARN_ON(ib_process_cq_direct(cq, 11) != 11);
	ib_drain_sq(qp);
	WARN_ON(completed != REQUESTS);
	ib_drain_qp(qp);

	ib_destroy_qp(qp);
	rdma_destroy_ah(ah, 0);
	ib_free_cq(cq);
	WARN_ON(atomic_read(&pd->usecnt));
	ib_dealloc_pd(pd);
	return 0;
}

module_init(start);
module_exit(toy_stop);
MODULE_DESCRIPTION("Poll contexts and draining");
