// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A consumer drains a QP with sends outstanding, and counts how many of them
 * have completed when ib_drain_sq() returns. It would free their buffers next.
 */
#include "loopback.h"

#define SENDS 4

static int completed;

static void count_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	completed++;
}

static struct ib_cqe counted = { .done = count_completion };

static void drain(struct ib_device *device, enum ib_qp_type type)
{
	struct loopback link;

	if (!loopback_open(&link, device, type))
		return;
	completed = 0;
	for (int i = 0; i < SENDS; i++) {
		loopback_receive(&link, &counted);
		loopback_send(&link, &counted, 64, link.pd->local_dma_lkey);
	}
	ib_drain_sq(link.qp);
	pr_info("%-10s %s  %d of %d  %s%s\n", dev_name(&device->dev),
		type == IB_QPT_UD ? "UD" : "RC", completed, SENDS,
		completed == SENDS ? "drained" : "NOT drained",
		device->ops.drain_sq ? ", by its own drain_sq" : "");
	loopback_close(&link);
}

static void print_heading(void)
{
	pr_info("device     QP  sends completed when ib_drain_sq() returns\n");
}

static void try_device(struct ib_device *device)
{
	drain(device, IB_QPT_RC);
	drain(device, IB_QPT_UD);
}

MODULE_DESCRIPTION("ib_drain_sq() on a UD QP");
