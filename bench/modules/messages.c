// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RC messages between two QPs of a device, and many QPs with one message each. */
#include <linux/ktime.h>

#include "../../tests/drivers/mock/rig.h"

static long rounds;
module_param(rounds, long, 0);
static bool write;
module_param(write, bool, 0);
static int count;
module_param(count, int, 0);

static void finish(struct end *end)
{
	struct ib_wc wc;

	while (ib_poll_cq(end->cq, 1, &wc) == 0)
		;
	BUG_ON(wc.status != IB_WC_SUCCESS);
}

static void send_messages(long messages)
{
	struct request made = request(&a, IB_WR_SEND, 1, 64);

	while (messages--) {
		BUG_ON(receive(&b, 2, 0, 64) || post(&a, &made));
		finish(&b);
		finish(&a);
	}
}

static void write_messages(long messages)
{
	struct request made = request(&a, IB_WR_RDMA_WRITE, 1, settings.bytes);

	while (messages--) {
		BUG_ON(post(&a, &made));
		finish(&a);
	}
}

static struct ib_qp *another_qp(struct end *end)
{
	struct ib_qp_init_attr init = { .send_cq = end->cq,
					.recv_cq = end->cq,
					.cap = { 16, 16, 1, 1 },
					.qp_type = IB_QPT_RC };

	end->qp = ib_create_qp(end->pd, &init);
	BUG_ON(IS_ERR(end->qp));
	return end->qp;
}

static void use_many_qps(void)
{
	struct ib_qp **qps = kvcalloc(count, sizeof(*qps), GFP_KERNEL);
	struct ib_qp *first[] = { a.qp, b.qp };

	for (int i = 0; i + 1 < count; i += 2) {
		qps[i] = another_qp(&a);
		qps[i + 1] = another_qp(&b);
		connect_end(&a);
		connect_end(&b);
		send_messages(1);
	}
	for (int i = 0; i < count && qps[i]; i++)
		ib_destroy_qp(qps[i]);
	kvfree(qps);
	a.qp = first[0];
	b.qp = first[1];
}

static void run_test(void)
{
	u64 began;

	settings.bytes = 65536;
	open_pair(IB_QPT_RC);
	began = ktime_get_ns();
	if (count)
		use_many_qps();
	else if (write)
		write_messages(rounds);
	else
		send_messages(rounds);
	pr_info("elapsed_ns=%llu\n", ktime_get_ns() - began);
	close_pair();
}
