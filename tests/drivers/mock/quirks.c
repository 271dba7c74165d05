// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Finds out a device's quirks by trying them, and holds them against the list that it is given.
// expect: run --device roce => clean
// expect: run --device rxe-like --param has=stateless,len_fill,grh,imm,op_error,ud_drops,oversize,no_sqe,no_events,round,no_pmem => clean
// expect: run --device mlx4-like --param has=late_opcode,drain,len_untouched,opcode_untouched,rest_untouched,imm,any_state,held => clean
// expect: run --device hns-like --param has=compare,reset,len_untouched,opcode_fill,rest_untouched,imm,no_sqe,held => clean
// expect: run --device strict --param has=len_poison,opcode_poison,rest_poison,held => clean
// expect: run --device ./open.toml --param has=open => clean
#include <linux/uaccess.h>

#include "rig.h"

static char *has = "";
module_param(has, charp, 0);

static bool listed(const char *quirk)
{
	const int length = strlen(quirk);

	for (const char *word = has; word; word = strchr(word, ',')) {
		word += *word == ',';
		if (!strncmp(word, quirk, length) &&
		    (word[length] == ',' || !word[length]))
			return true;
	}
	return false;
}

static u32 undefined(const char *field, u32 real)
{
	char quirk[32];

	snprintf(quirk, sizeof(quirk), "%s_fill", field);
	if (listed(quirk))
		return real;
	snprintf(quirk, sizeof(quirk), "%s_untouched", field);
	if (listed(quirk))
		return 0x11111111;
	snprintf(quirk, sizeof(quirk), "%s_poison", field);
	return listed(quirk) ? 0xa5a5a5a5 : 0;
}

static void completions(void)
{
	struct ib_wc wc;

	open_pair(IB_QPT_RC);
	SAME(receive(&b, 2, 0, 101), 0);
	SAME(receive(&b, 4, 0, 100), 0);
	SAME(post_plain(&a, IB_WR_SEND_WITH_IMM, 1, 101), 0);
	wc = EXPECT(&a, 1, IB_WC_SUCCESS);
	SAME(wc.byte_len, undefined("len", 101));
	SAME(wc.src_qp, undefined("rest", 0));
	SAME(wc.wc_flags, listed("imm") ? IB_WC_WITH_IMM : 0);
	SAME(EXPECT(&b, 2, IB_WC_SUCCESS).wc_flags,
	     IB_WC_WITH_IMM | (listed("grh") ? IB_WC_GRH : 0));

	SAME(post_plain(&a, IB_WR_SEND, 3, 101), 0);
	EXPECT(&a, 3,
	       listed("op_error") ? IB_WC_REM_OP_ERR : IB_WC_REM_INV_REQ_ERR);
	wc = EXPECT(&b, 4,
		    listed("op_error") ? IB_WC_LOC_QP_OP_ERR :
					 IB_WC_LOC_LEN_ERR);
	SAME((u32)wc.opcode, undefined("opcode", IB_WC_RECV));
	SAME(wc.byte_len, undefined("rest", 0));
	close_pair();
}

static void modification(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS,
				   .cur_qp_state = IB_QPS_RTR,
				   .sq_psn = 0x55 };

	open_pair(IB_QPT_UD);
	SAME(ib_modify_qp(a.qp, &attr,
			  IB_QP_STATE | IB_QP_CUR_STATE | IB_QP_SQ_PSN),
	     listed("compare") ? -EINVAL : 0);
	SAME(query(&a).sq_psn, listed("compare") ? settings.psn : 0x55);
	SAME(ib_modify_qp(a.qp, &attr, IB_QP_SQ_PSN),
	     listed("stateless") ? 0 : -EINVAL);
	SAME(move(&a, IB_QPS_RESET), 0);
	SAME(move(&a, IB_QPS_RESET), listed("reset") ? -EINVAL : 0);
	SAME(receive(&a, 1, 0, 10), listed("any_state") ? 0 : -EINVAL);
	SAME(post_plain(&a, IB_WR_SEND, 2, 10),
	     listed("any_state") ? 0 : -EINVAL);
	EXPECT_NOTHING(&a);
	close_pair();
}

static void datagrams(void)
{
	struct request made;

	open_pair(IB_QPT_UD);
	SAME(receive(&b, 2, 0, 100), 0);
	SAME(post_plain(&a, IB_WR_SEND, 1, 61), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	if (listed("ud_drops"))
		EXPECT_NOTHING(&b);
	else
		EXPECT(&b, 2, IB_WC_LOC_LEN_ERR);
	SAME(post_plain(&a, IB_WR_SEND, 3, 1025), 0);
	EXPECT(&a, 3, listed("oversize") ? IB_WC_SUCCESS : IB_WC_LOC_LEN_ERR);
	close_pair();

	open_pair(IB_QPT_UD);
	SAME(post_plain(&b, IB_WR_RDMA_WRITE, 4, 0),
	     listed("late_opcode") ? 0 : -EINVAL);
	if (listed("late_opcode"))
		EXPECT(&b, 4, IB_WC_LOC_QP_OP_ERR);
	made = request(&a, IB_WR_SEND, 5, 10);
	made.list[0].lkey ^= 1;
	SAME(post(&a, &made), 0);
	EXPECT(&a, 5, IB_WC_LOC_PROT_ERR);
	SAME(query(&a).qp_state, listed("no_sqe") ? IB_QPS_ERR : IB_QPS_SQE);
	close_pair();
}

static void access_rights(void)
{
	const unsigned long user = verbsim_user_map(PAGE_SIZE, true);
	struct ib_mr *mr;

	settings.access = 0;
	open_pair(IB_QPT_RC);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 1, 10), 0);
	EXPECT(&a, 1, listed("open") ? IB_WC_SUCCESS : IB_WC_REM_INV_REQ_ERR);
	SAME(events(&b), listed("open") || listed("no_events") ?
				 0 :
				 BIT(IB_EVENT_QP_REQ_ERR));
	if (a.device->attrs.device_cap_flags & IB_DEVICE_FLUSH_PERSISTENT) {
		mr = ib_reg_user_mr(a.pd, user, 100, user,
				    IB_ACCESS_FLUSH_PERSISTENT);
		SAME(PTR_ERR_OR_ZERO(mr), listed("no_pmem") ? -EINVAL : 0);
		if (!IS_ERR(mr))
			ib_dereg_mr(mr);
	}
	verbsim_user_unmap(user);
	close_pair();
}

static void queue_depths(void)
{
	const int depth = listed("round") ? 7 : 4;

	settings.depth = 4;
	open_pair(IB_QPT_RC);
	SAME(query(&a).cap.max_send_wr, depth);
	for (int id = 0; id <= depth; id++)
		SAME(receive(&a, id, 0, 10), id < depth ? 0 : -ENOMEM);
	for (int id = 0; id < depth; id++) {
		struct request made = request(&a, IB_WR_RDMA_WRITE, id, 10);

		made.wr.send_flags = id == 1 ? IB_SEND_SIGNALED : 0;
		SAME(post(&a, &made), 0);
	}
	msleep(50);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 10, 10),
	     listed("held") ? -ENOMEM : 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 11, 10), 0);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 12, 10), 0);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 13, 10),
	     listed("held") ? -ENOMEM : 0);
	close_pair();
}

static void own_drain(enum ib_poll_context context)
{
	struct ib_qp_init_attr init = { .cap = { 1, 1, 1, 1 },
					.qp_type = IB_QPT_UD };
	struct end end = { .device = a.device, .peer = &end };

	end.pd = ib_alloc_pd(end.device, 0);
	end.cq = init.send_cq = init.recv_cq =
		ib_alloc_cq(end.device, NULL, 4, 0, context);
	end.qp = ib_create_qp(end.pd, &init);
	connect_end(&end);
	ib_drain_qp(end.qp);
	SAME(query(&end).qp_state, IB_QPS_ERR);
	ib_destroy_qp(end.qp);
	rdma_destroy_ah(end.ah, 0);
	ib_free_cq(end.cq);
	ib_dealloc_pd(end.pd);
}

static void run_test(void)
{
	completions();
	modification();
	datagrams();
	access_rights();
	queue_depths();
	if (!SAME(!!a.device->ops.drain_sq, listed("drain")) &&
	    listed("drain")) {
		own_drain(IB_POLL_SOFTIRQ);
		own_drain(IB_POLL_DIRECT);
	}
}
