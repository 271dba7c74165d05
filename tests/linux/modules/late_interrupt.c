// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An interrupt between ib_free_cq()'s two steps is Linux's bug. One that comes after destroy_cq is the driver's.
//
// with a tree: explore --schedules 500 => clean; ib_free_cq() cancels
// with a tree: explore --schedules 500 --param bug=1 => use-after-free, ...
#include "../../core/rdma/verbs/toy.h"

static bool bug;
module_param(bug, bool, 0);

static int destroy_at_once(struct ib_cq *cq, struct ib_udata *udata)
{
	return 0;
}

/* No protocol, and so no MADs. */
static int describe_port(struct ib_device *device, u32 port,
			 struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){ 1, 1 };
	return 0;
}

static int __init start(void)
{
	struct ib_cq *cq;

	toy = &ib_alloc_device(toy_device, ib)->ib;
	toy->node_type = RDMA_NODE_IB_CA;
	toy->phys_port_cnt = 1;
	toy->num_comp_vectors = 1;
	toy->ops.get_port_immutable = describe_port;
	toy->ops.destroy_cq = bug ? destroy_at_once : NULL;
	ib_set_device_ops(toy, &toy_ops);
	BUG_ON(ib_register_device(toy, "toy%d", NULL));
	cq = ib_alloc_cq(toy, NULL, TOY_ENTRIES, 0, IB_POLL_WORKQUEUE);
	tasklet_schedule(&to_toy(cq, toy_cq)->notify);
	ib_free_cq(cq);
	return 0;
}

module_init(start);
module_exit(toy_stop);
