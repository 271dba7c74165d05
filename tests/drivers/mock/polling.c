// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A consumer that spins on its CQ, even with interrupts off, gets its completion after a loss, and is told if none can come.
// expect: explore --schedules 50 --device roce --device roce --fabric drop=100%,limit=2 => clean
// expect: run --device roce --param posts=0 => livelock
#include "rig.h"

static int posts = 1;
module_param(posts, int, 0);

static void run_test(void)
{
	unsigned long flags;
	struct ib_wc wc;

	open_pair(IB_QPT_RC);
	local_irq_save(flags);
	if (posts)
		SAME(post_plain(&a, IB_WR_RDMA_WRITE, 1, 10), 0);
	while (ib_poll_cq(a.cq, 1, &wc) == 0)
		;
	local_irq_restore(flags);
	SAME(wc.status, IB_WC_SUCCESS);
	close_pair();
}
