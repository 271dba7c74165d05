// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A device refuses one object more than its profile allows, and takes it once another is gone.
// expect: run --device ./small.toml => clean
#include "rig.h"

static void run_test(void)
{
	union ib_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	union ib_gid other_group = { .raw = { 0xff, 0x0e, [15] = 2 } };
	struct rdma_ah_attr path = path_to(&group);
	struct ib_cq_init_attr cq = { .cqe = 1 };
	struct ib_srq_init_attr srq = { .attr = { 1, 1 } };
	struct ib_qp_init_attr qp = { .qp_type = IB_QPT_UD };

	for (int round = 0; round < 2; round++) {
		settings.srq = true;
		open_pair(IB_QPT_UD);
		qp.send_cq = qp.recv_cq = a.cq;
		SAME(PTR_ERR(ib_alloc_pd(a.device, 0)), -ENOMEM);
		SAME(PTR_ERR(ib_create_cq(a.device, NULL, NULL, NULL, &cq)),
		     -ENOMEM);
		SAME(PTR_ERR(ib_create_srq(a.pd, &srq)), -ENOMEM);
		SAME(PTR_ERR(ib_create_qp(a.pd, &qp)), -ENOMEM);
		SAME(PTR_ERR(rdma_create_ah(a.pd, &path, 0)), -ENOMEM);
		/* Each PD has an MR of its own. */
		a.mr = ib_alloc_mr(a.pd, IB_MR_TYPE_MEM_REG, 1);
		SAME(PTR_ERR(ib_alloc_mr(a.pd, IB_MR_TYPE_MEM_REG, 1)),
		     -ENOMEM);

		SAME(ib_attach_mcast(a.qp, &group, 0), 0);
		SAME(ib_attach_mcast(b.qp, &group, 0), -ENOMEM);
		SAME(ib_attach_mcast(b.qp, &other_group, 0), -ENOMEM);
		SAME(ib_detach_mcast(b.qp, &group, 0), -EINVAL);
		SAME(ib_detach_mcast(a.qp, &group, 0), 0);
		close_pair();
	}
}
