// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// RC and UD traffic in both directions between two devices, over IPv4 and IPv6.
// It logs a line for each, so that a run with no device does not pass.
#include "ends.h"

#define MUST(step) WARN(step, "%s fails\n", #step)

static void sync_buffers(void (*sync)(struct ib_device *, u64, size_t,
				      enum dma_data_direction))
{
	sync(a.device, a.address, BUFFER_BYTES, DMA_BIDIRECTIONAL);
	sync(b.device, b.address, BUFFER_BYTES, DMA_BIDIRECTIONAL);
}

static void fill(struct end *end)
{
	sync_buffers(ib_dma_sync_single_for_cpu);
	get_random_bytes(end->buffer, BUFFER_BYTES);
	sync_buffers(ib_dma_sync_single_for_device);
}

static void complete_well(struct end *end, enum ib_wc_opcode opcode,
			  struct ib_wc *wc)
{
	const int status = wait_for(end, wc);

	WARN(status || wc->opcode != opcode, "%s: status %d, opcode %d\n",
	     dev_name(&end->device->dev), status, wc->opcode);
}

static void transfer(struct end *from, int bytes)
{
	struct end *to = from->peer;
	const u32 key = to->mr->rkey;
	struct ib_wc wc;

	fill(from);
	MUST(post_receive(to) || post(from, IB_WR_SEND_WITH_IMM, bytes, 77));
	complete_well(to, IB_WC_RECV, &wc);
	WARN_ON(wc.byte_len != bytes || wc.ex.invalidate_rkey != 77);
	complete_well(from, IB_WC_SEND, &wc);
	sync_buffers(ib_dma_sync_single_for_cpu);
	MUST(memcmp(a.buffer, b.buffer, bytes));

	fill(from);
	MUST(post(from, IB_WR_RDMA_WRITE, bytes, key));
	complete_well(from, IB_WC_RDMA_WRITE, &wc);
	sync_buffers(ib_dma_sync_single_for_cpu);
	MUST(memcmp(a.buffer, b.buffer, bytes));

	fill(to);
	MUST(post(from, IB_WR_RDMA_READ, bytes, key));
	complete_well(from, IB_WC_RDMA_READ, &wc);
	sync_buffers(ib_dma_sync_single_for_cpu);
	MUST(memcmp(a.buffer, b.buffer, bytes));
}

static void exchange_rc(struct end *from)
{
	static const int sizes[] = { 0, 1, 255, 256, 257, 1000 };
	struct end *to = from->peer;
	struct ib_wc wc;

	if (MUST(open_pair(IB_QPT_RC, false) || register_buffer(to, 1024)))
		return;
	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		transfer(from, sizes[i]);

	sync_buffers(ib_dma_sync_single_for_cpu);
	*(u64 *)to->buffer = 41;
	sync_buffers(ib_dma_sync_single_for_device);
	MUST(post(from, IB_WR_ATOMIC_FETCH_AND_ADD, 8, to->mr->rkey));
	complete_well(from, IB_WC_FETCH_ADD, &wc);
	sync_buffers(ib_dma_sync_single_for_cpu);
	WARN_ON(*(u64 *)from->buffer != 41 || *(u64 *)to->buffer != 42);

	MUST(post_receive(to) ||
	     post(from, IB_WR_SEND_WITH_INV, 4, to->mr->rkey));
	complete_well(to, IB_WC_RECV, &wc);
	WARN_ON(!(wc.wc_flags & IB_WC_WITH_INVALIDATE));
	complete_well(from, IB_WC_SEND, &wc);
}

/* The responder must refuse it, and the requester must understand the refusal. */
static void write_too_far(struct end *from)
{
	struct end *to = from->peer;
	struct ib_wc wc;

	if (MUST(open_pair(IB_QPT_RC, false) ||
		 register_buffer(to, BUFFER_BYTES)))
		return;
	/* The request starts at the peer's buffer, wherever that is said to be. */
	to->address += BUFFER_BYTES - 8;
	MUST(post(from, IB_WR_RDMA_WRITE, 16, to->mr->rkey));
	to->address -= BUFFER_BYTES - 8;
	WARN_ON(wait_for(from, &wc) != IB_WC_REM_ACCESS_ERR);
}

static void exchange_ud(struct end *from)
{
	struct end *to = from->peer;
	struct ib_wc wc;

	if (MUST(open_pair(IB_QPT_UD, false)))
		return;
	fill(from);
	MUST(post_receive(to) || post(from, IB_WR_SEND, 201, to->qp->qp_num));
	complete_well(to, IB_WC_RECV, &wc);
	WARN_ON(wc.byte_len != GRH_BYTES + 201 ||
		wc.src_qp != from->qp->qp_num);
	sync_buffers(ib_dma_sync_single_for_cpu);
	MUST(memcmp(from->buffer, to->buffer + GRH_BYTES, 201));
	complete_well(from, IB_WC_SEND, &wc);
}

static bool datagrams = true;
module_param(datagrams, bool, 0);
MODULE_PARM_DESC(datagrams, "Off for a fabric that loses frames");

static void run_test(void)
{
	void (*const parts[])(struct end *) = { exchange_rc, write_too_far,
						exchange_ud };

	for (int round = 0; round < 4; round++) {
		struct end *from = round & 1 ? &b : &a;

		gid_index = round / 2;
		for (int i = 0; i < (datagrams ? 3 : 1); i++) {
			parts[i](from);
			close_end(&a);
			close_end(&b);
		}
		pr_info("%s to %s over IPv%d: done\n",
			dev_name(&from->device->dev),
			dev_name(&from->peer->device->dev), gid_index ? 4 : 6);
	}
}
