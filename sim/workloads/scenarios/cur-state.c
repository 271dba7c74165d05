// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * IB_QP_CUR_STATE, misused and used: RTR to RTS on a QP that is in RTS
 * already, and SQE to RTS after a failed send.
 */
#include "loopback.h"

static const char *state_of(struct ib_qp *qp)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS",
					     "SQD",   "SQE",  "ERR" };
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	return ib_query_qp(qp, &attr, IB_QP_STATE, &init) ?
		       "no known state" :
		       names[attr.qp_state];
}

static void print_step(struct ib_device *device, const char *step, int err)
{
	if (err)
		pr_info("%-10s %-36s %pe\n", dev_name(&device->dev), step,
			ERR_PTR(err));
	else
		pr_info("%-10s %-36s 0\n", dev_name(&device->dev), step);
}

static void repeat_rtr_to_rts(struct ib_device *device)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.cur_qp_state = IB_QPS_RTR,
		.sq_psn = 1000,
		.timeout = 14,
	};
	struct loopback link;

	if (!loopback_open(&link, device, IB_QPT_RC))
		return;
	print_step(device, "RTR to RTS again",
		   ib_modify_qp(link.qp, &attr, rts_mask(link.qp)));
	print_step(device, "the same, with cur_qp_state = RTR",
		   ib_modify_qp(link.qp, &attr,
				rts_mask(link.qp) | IB_QP_CUR_STATE));
	loopback_close(&link);
}

static void recover_from_sqe(struct ib_device *device)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.cur_qp_state = IB_QPS_SQE,
	};
	const char *name = dev_name(&device->dev);
	struct loopback link;
	struct ib_wc wc = {};
	const char *state;
	int err;

	if (!loopback_open(&link, device, IB_QPT_UD))
		return;
	loopback_send(&link, NULL, 64, ~link.pd->local_dma_lkey);
	await_completion(link.send_cq, &wc);
	state = state_of(link.qp);
	pr_info("%-10s %-36s %s\n", name, "state after a UD send fails", state);
	if (!strcmp(state, "SQE")) {
		err = ib_modify_qp(link.qp, &attr,
				   IB_QP_STATE | IB_QP_CUR_STATE);
		print_step(device, "to RTS, with cur_qp_state = SQE", err);
		loopback_send(&link, NULL, 64, link.pd->local_dma_lkey);
		await_completion(link.send_cq, &wc);
		pr_info("%-10s %-36s %s\n", name, "the next send",
			ib_wc_status_msg(wc.status));
	}
	loopback_close(&link);
}

static void print_heading(void)
{
	pr_info("%-10s %-36s result\n", "device", "step");
}

static void try_device(struct ib_device *device)
{
	repeat_rtr_to_rts(device);
	recover_from_sqe(device);
}

MODULE_DESCRIPTION("What IB_QP_CUR_STATE is for");
