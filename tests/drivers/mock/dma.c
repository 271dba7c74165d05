// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The device takes bus addresses as hardware does, and a wrong use of one is a finding.
// expect: explore --schedules 100 --device roce => clean
// expect: run --device roce --engine threaded => clean
// expect: explore --schedules 100 --device roce --param bug=send-freed => use-after-free
// expect: run --device roce --param bug=receive-freed => use-after-free
// expect: run --device roce --param bug=overstated => out-of-bounds
// expect: run --device roce --param bug=target-freed => use-after-free
// expect: run --device roce --param bug=unmapped => use-after-free
// expect: run --device roce --param bug=unmapped --engine threaded => use-after-free
// expect: run --device rxe-like --param bug=unmapped => use-after-free
// expect: run --device roce --param bug=pointer => contract
// expect: run --device roce --param bug=pointer --engine threaded => contract
// expect: run --device rxe-like --param bug=pointer => clean
// expect: run --device roce --param bug=wrong-way => contract
// expect: run --device roce --param bug=no-sync-for-device => contract
// expect: run --device roce --param bug=no-sync-for-cpu => contract
// expect: run --device roce --param bug=unchecked => warning
// expect: run --device roce --param bug=uninitialised => contract
// expect: run --device roce --param bug=uninitialised-inline => contract
// expect: run --device roce --param bug=uninitialised-immediate => contract
#include "rig.h"

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static void send_twice(void)
{
	const int size = BUG_IS("overstated") ? 32 : 64;
	const enum dma_data_direction way =
		BUG_IS("wrong-way") ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	u8 *sent = kmalloc(64, GFP_KERNEL),
	   *received = kzalloc(size, GFP_KERNEL);
	u64 from = ib_dma_map_single(a.device, sent, 64, DMA_TO_DEVICE);
	u64 to = ib_dma_map_single(b.device, received, size, way);
	struct ib_sge sge = { BUG_IS("pointer") ? (uintptr_t)received : to, 64,
			      b.pd->local_dma_lkey };
	struct request made = request(&a, IB_WR_SEND, 1, 64);

	WARN_ON(ib_dma_mapping_error(a.device, from));
	WARN_ON(!BUG_IS("unchecked") && ib_dma_mapping_error(b.device, to));
	made.list[0].addr = from;
	for (int round = 0; round < 2; round++) {
		memset(sent, round, BUG_IS("uninitialised") ? 63 : 64);
		if (!BUG_IS("no-sync-for-device"))
			ib_dma_sync_single_for_device(a.device, from, 64,
						      DMA_TO_DEVICE);
		SAME(receive_into(&b, 2, &sge, 1), 0);
		if (round && BUG_IS("unmapped"))
			ib_dma_unmap_single(b.device, to, size, way);
		if (round && BUG_IS("receive-freed"))
			kfree(xchg(&received, NULL));
		SAME(post(&a, &made), 0);
		if (round && BUG_IS("send-freed"))
			kfree(xchg(&sent, NULL));
		if (next(&a).status || next(&b).status || !sent || !received ||
		    (round && BUG_IS("unmapped"))) {
			WARN_ON(!*bug);
			break;
		}
		if (!BUG_IS("no-sync-for-cpu"))
			ib_dma_sync_single_for_cpu(b.device, to, size, way);
		SAME(received[0], round);
		ib_dma_sync_single_for_device(b.device, to, size, way);
	}
	ib_dma_unmap_single(a.device, from, 64, DMA_TO_DEVICE);
	if (!BUG_IS("unmapped"))
		ib_dma_unmap_single(b.device, to, size, way);
	kfree(sent);
	kfree(received);
}

static void send_inline(void)
{
	struct request made = request(&a, IB_WR_SEND_WITH_IMM, 1, 8);
	__be32 words[3];

	words[0] = 0;
	if (!BUG_IS("uninitialised-inline"))
		words[1] = 0;
	if (!BUG_IS("uninitialised-immediate"))
		words[2] = 0;
	made.list[0].addr = (uintptr_t)words;
	made.wr.ex.imm_data = words[2];
	made.wr.send_flags |= IB_SEND_INLINE;
	SAME(receive(&b, 2, 0, 8), 0);
	SAME(post(&a, &made), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	EXPECT(&b, 2, IB_WC_SUCCESS);
}

static void run_test(void)
{
	struct request made;

	open_pair(IB_QPT_RC);
	send_inline();
	made = request(&a, IB_WR_RDMA_WRITE, 3, 64);
	if (BUG_IS("target-freed"))
		kfree(xchg(&b.buffer, NULL));
	SAME(post(&a, &made), 0);
	if (!next(&a).status)
		send_twice();
	else
		WARN_ON(!*bug);
	close_pair();
}
