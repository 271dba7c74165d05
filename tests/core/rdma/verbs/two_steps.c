// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A driver's pre_destroy_cq promises that the CQ raises no more events, and the core relies on that. */
// expect: explore --schedules 1000 => clean
// expect: explore --schedules 1000 --param bug=1 => use-after-free, ...
#include "toy.h"

static bool bug;
module_param(bug, bool, 0);

static int silence_cq(struct ib_cq *cq)
{
	if (!bug)
		toy_destroy_cq(cq, NULL);
	return 0;
}

static void finish_cq(struct ib_cq *cq)
{
	toy_destroy_cq(cq, NULL);
}

static int __init start(void)
{
	struct ib_cq *cq;

	toy_start();
	toy->ops.pre_destroy_cq = silence_cq;
	toy->ops.post_destroy_cq = finish_cq;
	cq = ib_alloc_cq(toy, NULL, TOY_ENTRIES, 0, IB_POLL_WORKQUEUE);
	tasklet_schedule(&to_toy(cq, toy_cq)->notify);
	ib_free_cq(cq);
	return 0;
}

module_init(start);
module_exit(toy_stop);
MODULE_DESCRIPTION("Destroying a CQ in two steps");
