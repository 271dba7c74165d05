// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Linux reads out of bounds on its way to refusing a port that the device lacks. That is not the caller's bug.
//
// with a tree: run --device rxe => clean; _ib_modify_qp()
#include <rdma/ib_verbs.h>

static int try_port(struct ib_device *device)
{
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_cq *cq = ib_alloc_cq(device, NULL, 2, 0, IB_POLL_DIRECT);
	struct ib_qp_init_attr init = { .send_cq = cq,
					.recv_cq = cq,
					.cap = { 1, 1, 1, 1 },
					.qp_type = IB_QPT_RC };
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 2 };
	struct ib_qp *qp = ib_create_qp(pd, &init);

	WARN_ON(ib_modify_qp(qp, &attr,
			     IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT |
				     IB_QP_ACCESS_FLAGS) != -EINVAL);
	ib_destroy_qp(qp);
	ib_free_cq(cq);
	ib_dealloc_pd(pd);
	return 0;
}

static struct ib_client client = { .name = "bad_port", .add = try_port };

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_LICENSE("Dual BSD/GPL");
