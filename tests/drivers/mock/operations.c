// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Every operation moves the right bytes, on one device and between two.
// expect: run --device roce => clean
// expect: run --device strict --device strict --param gid=0 => clean
// expect: explore --schedules 10 --device roce --device roce --param large=0 => clean
#include <verbsim/mock_wr.h>

#include "rig.h"

static int gid = 1, large = 1;
module_param(gid, int, 0);
module_param(large, int, 0);

static void transfer(enum ib_wr_opcode opcode, int length)
{
	const bool read = opcode == IB_WR_RDMA_READ;
	const bool immediate = opcode == IB_WR_SEND_WITH_IMM ||
			       opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	const bool receives = immediate || opcode == IB_WR_SEND;
	const int skip = a.ah ? GRH_BYTES : 0;
	struct request made = request(&a, opcode, 1, length);
	u8 *from = read ? b.buffer : a.buffer;
	u8 *to = read ? a.buffer : b.buffer + skip;
	struct ib_wc wc;

	fill(from, length + 1, length + opcode);
	memset(to, 0, length);
	to[length] = ~from[length];
	made.wr.ex.imm_data = cpu_to_be32(0x01020304);
	if (receives)
		SAME(receive(&b, 2, 0, settings.bytes), 0);
	SAME(post(&a, &made), 0);
	wc = EXPECT(&a, 1, IB_WC_SUCCESS);
	if (read)
		SAME(wc.byte_len, length);
	if (receives) {
		wc = EXPECT(&b, 2, IB_WC_SUCCESS);
		SAME(wc.byte_len, length + skip);
		SAME(wc.opcode, opcode == IB_WR_RDMA_WRITE_WITH_IMM ?
					IB_WC_RECV_RDMA_WITH_IMM :
					IB_WC_RECV);
		SAME(!!(wc.wc_flags & IB_WC_WITH_IMM), immediate);
		SAME(!!(wc.wc_flags & IB_WC_GRH), !!skip);
		WARN_ON(immediate && wc.ex.imm_data != made.wr.ex.imm_data);
		WARN_ON(skip && wc.src_qp != a.qp->qp_num);
	} else if (a.qp->qp_type == IB_QPT_UC) {
		msleep(50);
		sync_buffers(ib_dma_sync_single_for_cpu);
	}
	SAME(memcmp(from, to, length), 0);
	WARN_ON(to[length] == from[length]);
}

static void sizes(enum ib_qp_type type, const enum ib_wr_opcode *opcodes,
		  int count)
{
	static const int lengths[] = { 0,    1,	   1023, 1024,
				       1025, 2048, 5001, 300000 };
	const int usable = type == IB_QPT_UD ? 4 : ARRAY_SIZE(lengths) - !large;

	settings.gid = gid;
	settings.bytes = large ? BUFFER_BYTES : settings.bytes;
	open_pair(type);
	for (int i = 0; i < count; i++)
		for (int j = 0; j < usable; j++)
			transfer(opcodes[i], lengths[j]);
	close_pair();
}

static void lists_and_inline_data(void)
{
	struct ib_sge parts[3];
	struct request made;
	u8 bytes[33];

	open_pair(IB_QPT_RC);
	fill(a.buffer, 8000, 7);
	made = request(&a, IB_WR_SEND, 1, 700);
	made.list[1] = (struct ib_sge){ .lkey = 0xbad };
	made.list[2] = range(&a, 4000, 1500);
	made.wr.num_sge = 3;
	parts[0] = range(&b, 9000, 100);
	parts[1] = range(&b, 0, 2000);
	parts[2] = range(&b, 5000, 500);
	SAME(receive_into(&b, 2, parts, 3), 0);
	SAME(post(&a, &made), 0);
	SAME(EXPECT(&b, 2, IB_WC_SUCCESS).byte_len, 2200);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	SAME(memcmp(b.buffer + 9000, a.buffer, 100), 0);
	SAME(memcmp(b.buffer, a.buffer + 100, 600), 0);
	SAME(memcmp(b.buffer + 600, a.buffer + 4000, 1400), 0);
	SAME(memcmp(b.buffer + 5000, a.buffer + 5400, 100), 0);

	memset(bytes, 5, sizeof(bytes));
	made = request(&a, IB_WR_RDMA_WRITE, 3, 0);
	made.list[0] =
		(struct ib_sge){ (uintptr_t)bytes, sizeof(bytes), 0xbad };
	made.wr.send_flags |= IB_SEND_INLINE;
	SAME(post(&a, &made), 0);
	memset(bytes, 6, sizeof(bytes));
	EXPECT(&a, 3, IB_WC_SUCCESS);
	WARN_ON(memchr_inv(b.buffer, 5, sizeof(bytes)));
	made.list[0] = range(&a, 0, 65);
	SAME(post(&a, &made), -EINVAL);
	close_pair();
}

static void atomic(enum ib_wr_opcode opcode, u64 compare_add, u64 swap,
		   u64 before, u64 after)
{
	struct request made = request(&a, opcode, 1, 8);

	made.atomic.compare_add = compare_add;
	made.atomic.swap = swap;
	SAME(post(&a, &made), 0);
	SAME(EXPECT(&a, 1, IB_WC_SUCCESS).byte_len, 8);
	SAME(*(u64 *)a.buffer, before);
	SAME(*(u64 *)b.buffer, after);
}

static void words_and_flush(void)
{
	struct verbsim_atomic_write_wr write = { .value = 0x100000002 };
	struct verbsim_flush_wr flush = { .length = 100,
					  .placement = IB_FLUSH_GLOBAL };

	open_pair(IB_QPT_RC);
	write.rdma = request(&a, VERBSIM_WR_ATOMIC_WRITE, 1, 0).rdma;
	SAME(ib_post_send(a.qp, &write.rdma.wr, NULL), 0);
	SAME(EXPECT(&a, 1, IB_WC_SUCCESS).opcode, IB_WC_ATOMIC_WRITE);
	atomic(IB_WR_ATOMIC_FETCH_AND_ADD, 3, 0, 0x100000002, 0x100000005);
	atomic(IB_WR_ATOMIC_CMP_AND_SWP, 5, 9, 0x100000005, 0x100000005);
	atomic(IB_WR_ATOMIC_CMP_AND_SWP, 0x100000005, 9, 0x100000005, 9);

	flush.rdma = request(&a, VERBSIM_WR_FLUSH, 2, 0).rdma;
	SAME(ib_post_send(a.qp, &flush.rdma.wr, NULL), 0);
	SAME(EXPECT(&a, 2, IB_WC_SUCCESS).opcode, IB_WC_FLUSH);
	flush.length = settings.bytes + 1;
	flush.selectivity = IB_FLUSH_MR;
	SAME(ib_post_send(a.qp, &flush.rdma.wr, NULL), 0);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	flush.selectivity = IB_FLUSH_RANGE;
	SAME(ib_post_send(a.qp, &flush.rdma.wr, NULL), 0);
	EXPECT(&a, 2, IB_WC_REM_ACCESS_ERR);
	close_pair();
}

static void fence(void)
{
	struct request read, write;

	open_pair(IB_QPT_RC);
	fill(b.buffer, 3000, 3);
	read = request(&a, IB_WR_RDMA_READ, 1, 3000);
	write = request(&a, IB_WR_RDMA_WRITE, 2, 3000);
	read.wr.send_flags = 0;
	read.wr.next = &write.wr;
	write.wr.sg_list = write.list;
	write.wr.send_flags |= IB_SEND_FENCE;
	write.rdma.remote_addr += 4000;
	SAME(post(&a, &read), 0);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	SAME(memcmp(b.buffer, b.buffer + 4000, 3000), 0);
	close_pair();
}

static void multicast(void)
{
	union ib_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	struct rdma_ah_attr path = path_to(&group);
	struct request made;

	open_pair(IB_QPT_UD);
	made = request(&a, IB_WR_SEND, 1, 10);
	made.ud.ah = rdma_create_ah(a.pd, &path, 0);
	made.ud.remote_qpn = IB_MULTICAST_QPN;
	made.wr.send_flags = 0;
	SAME(ib_attach_mcast(a.qp, &group, 0), 0);
	SAME(ib_attach_mcast(b.qp, &group, 0), 0);
	for (int id = 2; id < 4; id++) {
		SAME(receive(&a, id, 100, 100), 0);
		SAME(receive(&b, id, 100, 100), 0);
	}
	SAME(post(&a, &made), 0);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	SAME(EXPECT(&b, 2, IB_WC_SUCCESS).network_hdr_type, RDMA_NETWORK_IPV4);
	SAME(memcmp(b.buffer + 100 + GRH_BYTES - 4, group.raw + 12, 4), 0);
	SAME(ib_detach_mcast(b.qp, &group, 0), 0);
	SAME(post(&a, &made), 0);
	EXPECT(&a, 3, IB_WC_SUCCESS);
	EXPECT_NOTHING(&b);
	SAME(ib_detach_mcast(a.qp, &group, 0), 0);
	rdma_destroy_ah(made.ud.ah, 0);
	close_pair();
}

static void run_test(void)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE,
		IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ
	};

	sizes(IB_QPT_RC, opcodes, 5);
	sizes(IB_QPT_UC, opcodes, 4);
	sizes(IB_QPT_UD, opcodes, 2);
	lists_and_inline_data();
	words_and_flush();
	fence();
	multicast();
}
