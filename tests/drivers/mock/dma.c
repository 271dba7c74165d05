// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The device's accesses to freed, overrun or unmapped memory are findings.
// expect: explore --schedules 100 --device roce => clean
// expect: explore --schedules 100 --device roce --param bug=1 => use-after-free
// expect: run --device roce --param bug=2 => use-after-free
// expect: run --device roce --param bug=3 => out-of-bounds
// expect: run --device roce --param bug=4 => use-after-free
// expect: run --device roce --param bug=5 => use-after-free
// expect: run --device roce --param bug=6 => contract
// expect: run --device rxe-like --param bug=6 => clean
// expect: run --device roce --param bug=7 => contract
#include "rig.h"

enum {
	NONE,
	SEND_FREED_EARLY,
	RECEIVE_FREED,
	RECEIVE_OVERSTATED,
	TARGET_FREED,
	RECEIVE_UNMAPPED,
	RECEIVE_NEVER_MAPPED,
	RECEIVE_MAPPED_TO_DEVICE
};

static int bug;
module_param(bug, int, 0);

static void run_test(void)
{
	const int size = bug == RECEIVE_OVERSTATED ? 32 : 64;
	const enum dma_data_direction way = bug == RECEIVE_MAPPED_TO_DEVICE ?
						    DMA_TO_DEVICE :
						    DMA_FROM_DEVICE;
	u8 *sent = kzalloc(64, GFP_KERNEL),
	   *received = kzalloc(size, GFP_KERNEL);
	u64 from, to = (uintptr_t)received;
	struct request made;
	struct ib_sge sge;

	open_pair(IB_QPT_RC);
	from = ib_dma_map_single(a.device, sent, 64, DMA_TO_DEVICE);
	if (bug != RECEIVE_NEVER_MAPPED)
		to = ib_dma_map_single(b.device, received, size, way);
	sge = (struct ib_sge){ to, 64, b.pd->local_dma_lkey };
	SAME(receive_into(&b, 2, &sge, 1), 0);
	if (bug == RECEIVE_UNMAPPED)
		ib_dma_unmap_single(b.device, to, size, way);
	if (bug == RECEIVE_FREED)
		kfree(xchg(&received, NULL));
	made = request(&a, IB_WR_SEND, 1, 64);
	made.list[0].addr = from;
	SAME(post(&a, &made), 0);
	if (bug == SEND_FREED_EARLY)
		kfree(xchg(&sent, NULL));
	EXPECT(&a, 1, IB_WC_SUCCESS);

	made = request(&a, IB_WR_RDMA_WRITE, 3, 64);
	if (bug == TARGET_FREED)
		kfree(xchg(&b.buffer, NULL));
	SAME(post(&a, &made), 0);
	EXPECT(&a, 3, IB_WC_SUCCESS);
	ib_dma_unmap_single(a.device, from, 64, DMA_TO_DEVICE);
	if (bug != RECEIVE_UNMAPPED && bug != RECEIVE_NEVER_MAPPED)
		ib_dma_unmap_single(b.device, to, size, way);
	close_pair();
	kfree(sent);
	kfree(received);
}
