// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A key opens what it was made for, and nothing else.
// expect: run --device roce => clean
// expect: explore --schedules 10 --device strict --device strict => clean
#include <linux/uaccess.h>
#include <verbsim/mock_wr.h>

#include "rig.h"

/* Posts it, and sees that b's buffer is unharmed and both QPs have failed. */
static void refused(struct request *made, enum ib_wc_status status, int event)
{
	memset(a.buffer, 1, settings.bytes);
	memset(b.buffer, 0, settings.bytes);
	SAME(post(&a, made), 0);
	EXPECT(&a, made->wr.wr_id, status);
	SAME(events(&b), BIT(event));
	SAME(query(&a).qp_state, IB_QPS_ERR);
	SAME(query(&b).qp_state, IB_QPS_ERR);
	WARN_ON(memchr_inv(b.buffer, 0, settings.bytes));
}

static void denied(struct request *made)
{
	refused(made, IB_WC_REM_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR);
}

static void invalidate(struct end *end, u32 key, enum ib_wc_status status)
{
	struct request made = request(end, IB_WR_LOCAL_INV, 7, 0);

	made.wr.ex.invalidate_rkey = key;
	SAME(post(end, &made), 0);
	EXPECT(end, 7, status);
}

static void remote_checks(enum ib_wr_opcode opcode, int flaw)
{
	struct request made;

	settings.access = flaw == 6 ? 0 : ALL_RIGHTS;
	open_pair(IB_QPT_RC);
	made = request(&a, opcode, 1, 3000);
	switch (flaw) {
	case 0:
		made.rdma.rkey ^= 1;
		break;
	case 1:
		made.rdma.remote_addr--;
		break;
	case 2:
		made.rdma.remote_addr += settings.bytes - 2999;
		break;
	case 3:
		made.rdma.remote_addr = -1000;
		break;
	case 4:
		made.rdma.rkey = a.device == b.device ? a.mr->rkey :
							b.pd->local_dma_lkey;
		made.rdma.remote_addr = at(&a, 0);
		break;
	case 5:
		invalidate(&b, b.mr->rkey, IB_WC_SUCCESS);
		SAME(post_registration(&b, 8, IB_ACCESS_LOCAL_WRITE), 0);
		EXPECT(&b, 8, IB_WC_SUCCESS);
		break;
	}
	if (flaw == 6)
		refused(&made, IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR);
	else
		denied(&made);
	close_pair();
}

static void misaligned_atomic(void)
{
	struct request made;

	open_pair(IB_QPT_RC);
	made = request(&a, IB_WR_ATOMIC_FETCH_AND_ADD, 1, 8);
	made.atomic.remote_addr += 4;
	made.atomic.compare_add = 1;
	refused(&made, IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR);
	close_pair();
}

static void invalidation(void)
{
	struct request made;
	struct ib_wc wc;

	open_pair(IB_QPT_RC);
	made = request(&a, IB_WR_SEND_WITH_INV, 1, 2000);
	made.wr.ex.invalidate_rkey = b.mr->rkey;
	SAME(receive(&b, 2, 0, 2000), 0);
	SAME(post(&a, &made), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	wc = EXPECT(&b, 2, IB_WC_SUCCESS);
	SAME(wc.wc_flags, IB_WC_WITH_INVALIDATE);
	SAME(wc.ex.invalidate_rkey, b.mr->rkey);

	ib_update_fast_reg_key(b.mr, 5);
	SAME(post_registration(&b, 3, ALL_RIGHTS), 0);
	EXPECT(&b, 3, IB_WC_SUCCESS);
	made = request(&a, IB_WR_RDMA_READ_WITH_INV, 4, 2000);
	made.list[0].lkey = a.mr->lkey;
	SAME(post(&a, &made), 0);
	EXPECT(&a, 4, IB_WC_SUCCESS);
	SAME(post(&a, &made), 0);
	EXPECT(&a, 4, IB_WC_LOC_PROT_ERR);

	SAME(post_registration(&b, 5, ALL_RIGHTS), 0);
	EXPECT(&b, 5, IB_WC_MW_BIND_ERR);
	close_pair();

	open_pair(IB_QPT_RC);
	invalidate(&a, a.pd->local_dma_lkey, IB_WC_MW_BIND_ERR);
	close_pair();
}

static void window(enum ib_mw_type type, bool overstep)
{
	struct verbsim_bind_mw_wr bind = { .access = IB_ACCESS_REMOTE_WRITE,
					   .length = 100 };
	struct request made;
	struct ib_mw *mw;

	open_pair(IB_QPT_RC);
	mw = verbsim_alloc_mw(b.pd, type, NULL);
	bind.wr = request(&b, VERBSIM_WR_BIND_MW, 1, 0).wr;
	bind.mw_rkey = mw->rkey;
	bind.rkey = ib_inc_rkey(mw->rkey);
	bind.mr_lkey = b.mr->lkey;
	bind.addr = at(&b, 5000);
	SAME(ib_post_send(b.qp, &bind.wr, NULL), 0);
	SAME(EXPECT(&b, 1, IB_WC_SUCCESS).opcode, IB_WC_BIND_MW);
	SAME(ib_dereg_mr(b.mr), -EBUSY);

	fill(a.buffer, 100, 9);
	made = request(&a, IB_WR_RDMA_WRITE, 2, 100);
	made.rdma.rkey = bind.rkey;
	made.rdma.remote_addr = bind.addr;
	SAME(post(&a, &made), 0);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	SAME(memcmp(a.buffer, b.buffer + 5000, 100), 0);

	if (overstep) {
		made.rdma.remote_addr++;
	} else if (type == IB_MW_TYPE_2) {
		invalidate(&b, bind.rkey, IB_WC_SUCCESS);
	} else {
		bind.mw_rkey = bind.rkey;
		bind.length = 0;
		SAME(ib_post_send(b.qp, &bind.wr, NULL), 0);
		EXPECT(&b, 1, IB_WC_SUCCESS);
	}
	denied(&made);
	SAME(uverbs_dealloc_mw(mw), 0);
	close_pair();
}

static void user_memory(void)
{
	const unsigned long user = verbsim_user_map(4 * PAGE_SIZE, true);
	struct request made;
	struct ib_mr *mr;

	open_pair(IB_QPT_RC);
	mr = ib_reg_user_mr(b.pd, user + 100, 10000, 0x7064, ALL_RIGHTS);
	fill(a.buffer, 9000, 11);
	made = request(&a, IB_WR_RDMA_WRITE, 1, 9000);
	made.rdma.rkey = mr->rkey;
	made.rdma.remote_addr = 0x7064 + 1000;
	SAME(post(&a, &made), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	SAME(copy_from_user(b.buffer, (void __user *)user + 1100, 9000), 0);
	SAME(memcmp(a.buffer, b.buffer, 9000), 0);
	SAME(ib_dereg_mr(mr), 0);
	denied(&made);
	verbsim_user_unmap(user);
	close_pair();
}

static void run_test(void)
{
	for (int flaw = 0; flaw <= 6; flaw++) {
		remote_checks(IB_WR_RDMA_WRITE, flaw);
		remote_checks(IB_WR_RDMA_READ, flaw);
	}
	misaligned_atomic();
	invalidation();
	for (int overstep = 0; overstep < 2; overstep++) {
		window(IB_MW_TYPE_1, overstep);
		window(IB_MW_TYPE_2, overstep);
	}
	user_memory();
}
