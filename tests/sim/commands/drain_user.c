// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run --device roce --patch drain_patch.c => clean
// expect: run --device roce --patch drain_patch.c --engine threaded => clean
// expect: run --device roce => warning, warning
/*
 * Drains a QP in RESET. Linux warns for each queue, as the driver refuses the
 * error state; with the patch, the core's and the driver's calls both go to it.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

int patched_calls(bool of_drain) __weak;

static int drain_one(struct ib_device *device)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap = { 2, 2, 1, 1 },
	};
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_qp *qp;

	attr.send_cq = ib_alloc_cq(device, NULL, 8, 0, IB_POLL_WORKQUEUE);
	attr.recv_cq = attr.send_cq;
	qp = ib_create_qp(pd, &attr);
	ib_drain_qp(qp);
	if (patched_calls)
		WARN_ON(patched_calls(true) != 1 || patched_calls(false) != 1);
	ib_destroy_qp(qp);
	ib_free_cq(attr.send_cq);
	ib_dealloc_pd(pd);
	return 0;
}

static struct ib_client client = { .name = "drain_user", .add = drain_one };

static int __init start(void)
{
	return ib_register_client(&client);
}

static void __exit stop(void)
{
	ib_unregister_client(&client);
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
