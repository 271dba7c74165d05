// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The core's part of each verb: errno values, use counts, warnings, leaks and stale objects. */
// expect: run => clean
// expect: run --param bug=1 => warning
// expect: run --param bug=2 => warning
// expect: run --param bug=3 => warning
// expect: run --param bug=4 => use-after-free
// expect: run --param bug=5 => use-after-free
// expect: run --param bug=6 => use-after-free
// expect: run --param bug=7 => leak
// expect: run --param bug=8 => leak, leak
// expect: run --param bug=9 => sleep-in-atomic
// expect: run --param bug=10 => warning
// expect: run --param bug=11 => warning
#include <rdma/ib_addr.h>

#include "toy.h"

#define EXPECT(actual, wanted)                                            \
	WARN((long)(actual) != (long)(wanted), "%s is not %s\n", #actual, \
	     #wanted)
#define USERS(object) atomic_read(&(object)->usecnt)

static int bug;
module_param(bug, int, 0);

static struct ib_pd *pd;
static struct ib_cq *cq;

static void domains(void)
{
	struct ib_pd *unsafe = ib_alloc_pd(toy, IB_PD_UNSAFE_GLOBAL_RKEY);

	EXPECT(pd->local_dma_lkey, TOY_KEY);
	EXPECT(pd->unsafe_global_rkey, 0);
	EXPECT(unsafe->unsafe_global_rkey - TOY_KEY,
	       IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
		       IB_ACCESS_REMOTE_WRITE);
	EXPECT(strcmp(pd->res.kern_name, KBUILD_MODNAME), 0);
	if (bug == 6) {
		struct ib_ah *ah = toy_ah(unsafe, 0);

		ib_dealloc_pd(unsafe);
		rdma_destroy_ah(ah, 0);
		return;
	}
	ib_dealloc_pd(unsafe);
}

static void addresses(void)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB,
				     .port_num = 2 };
	struct ib_wc wc = { .wc_flags = IB_WC_GRH, .slid = 7, .sl = 3 };
	union rdma_network_hdr header = {};
	union ib_gid from, to;
	struct ib_ah *ah;

	EXPECT(rdma_create_ah(pd, &attr, 0), -EINVAL);
	rdma_ah_set_port_num(&attr, 1);
	rdma_ah_set_grh(&attr, NULL, 0, 1, 1, 0);
	EXPECT(rdma_create_ah(pd, &attr, 0), -EINVAL);
	attr.grh.sgid_index = 0;
	if (bug == 9)
		preempt_disable();
	ah = rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	if (bug == 9)
		preempt_enable();
	EXPECT(attr.grh.sgid_attr, NULL);
	EXPECT(ah->sgid_attr->gid.raw[15], 1);
	EXPECT(USERS(pd), 1);
	EXPECT(rdma_modify_ah(ah, &attr), -EOPNOTSUPP);
	attr.type = RDMA_AH_ATTR_TYPE_ROCE;
	EXPECT(rdma_modify_ah(ah, &attr), -EINVAL);

	header.ibgrh =
		(struct ib_grh){ .version_tclass_flow = htonl(0x6ab12345),
				 .sgid.raw[15] = 9,
				 .dgid = ah->sgid_attr->gid };
	rdma_destroy_ah(ah, 0);
	EXPECT(ib_get_rdma_header_version(&header), 6);
	EXPECT(ib_init_ah_attr_from_wc(toy, 1, &wc, &header.ibgrh, &attr), 0);
	EXPECT(rdma_ah_get_dlid(&attr), 7);
	EXPECT(attr.grh.dgid.raw[15], 9);
	EXPECT(attr.grh.flow_label, 0x12345);
	EXPECT(attr.grh.traffic_class, 0xab);
	rdma_destroy_ah_attr(&attr);
	header.ibgrh.dgid.raw[15] = 2;
	EXPECT(ib_create_ah_from_wc(pd, &wc, &header.ibgrh, 1), -ENOENT);

	header.roce4grh = (struct iphdr){ .version = 4,
					  .ihl = 5,
					  .saddr = htonl(0xc0000201),
					  .daddr = htonl(0xe0000202) };
	EXPECT(ib_get_rdma_header_version(&header), 6);
	header.roce4grh.check = htons(0x16fb);
	EXPECT(ib_get_rdma_header_version(&header), 4);
	EXPECT(ib_get_gids_from_rdma_hdr(&header, RDMA_NETWORK_IPV4, &from,
					 &to),
	       0);
	EXPECT(rdma_is_multicast_addr((struct in6_addr *)&from), 0);
	EXPECT(rdma_is_multicast_addr((struct in6_addr *)&to), 1);
}

/* Maps up to three pieces, each an address and a length. */
static int map(struct ib_mr *mr, unsigned int *offset, const u32 pieces[6])
{
	struct scatterlist sg[3];
	int count;

	sg_init_table(sg, 3);
	for (count = 0; count < 3 && pieces[2 * count]; count++) {
		sg_dma_address(&sg[count]) = pieces[2 * count];
		sg_dma_len(&sg[count]) = pieces[2 * count + 1];
	}
	return ib_map_mr_sg(mr, sg, count, offset, 0x1000);
}

#define EXPECT_MAP(mr, offset, entries, bytes, page_count, ...)          \
	WARN_ON(map(mr, offset, (u32[6]){ __VA_ARGS__ }) != (entries) || \
		(mr)->length != (bytes) ||                               \
		to_toy(mr, toy_mr)->count != (page_count))

static void regions(void)
{
	struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, TOY_PAGES);
	unsigned int offset = 0x10;

	EXPECT(USERS(pd), 1);
	EXPECT_MAP(mr, NULL, 3, 0x1900, 3, 0x1800, 0x800, 0x5000, 0x1000,
		   0x9000, 0x100);
	EXPECT(mr->iova, 0x1800);
	EXPECT(to_toy(mr, toy_mr)->pages[1], 0x5000);
	EXPECT_MAP(mr, NULL, 1, 0x100, 1, 0x1000, 0x100, 0x5000, 0x100);
	EXPECT_MAP(mr, NULL, 1, 0x1000, 1, 0x1000, 0x1000, 0x5100, 0x100);
	EXPECT_MAP(mr, NULL, 3, 0x1200, 2, 0x1000, 0x100, 0x1100, 0x100, 0x1200,
		   0x1000);
	EXPECT_MAP(mr, &offset, 1, 0xf0, 1, 0x1000, 0x100);
	EXPECT(offset, 0);
	EXPECT_MAP(mr, &offset, 0, 0x3000, 4, 0x1000, 0x8000);
	EXPECT(offset, 0x3000);
	EXPECT(map(mr, &offset, (u32[6]){ 0x1000, 0x100 }), -EINVAL);
	ib_update_fast_reg_key(mr, 0xff);
	EXPECT(ib_inc_rkey(mr->rkey), TOY_KEY);
	ib_dereg_mr(mr);

	EXPECT(ib_reg_user_mr(pd, 0, 1, 0, IB_ACCESS_ON_DEMAND), -EINVAL);
	mr = ib_reg_user_mr(pd, 0x1000, 100, 0x7000, 0);
	WARN_ON(mr->type != IB_MR_TYPE_USER || mr->iova != 0x7000 ||
		mr->length != 100);
	if (bug != 8)
		ib_dereg_mr(mr);

	EXPECT(ib_check_mr_access(toy, IB_ACCESS_FLUSH_GLOBAL |
					       IB_ACCESS_RELAXED_ORDERING),
	       0);
	EXPECT(ib_check_mr_access(toy, IB_ACCESS_FLUSH_PERSISTENT),
	       -EOPNOTSUPP);
	EXPECT(ib_check_mr_access(toy, IB_ACCESS_ON_DEMAND), -EOPNOTSUPP);
	EXPECT(ib_check_mr_access(toy,
				  IB_ACCESS_ON_DEMAND | IB_ACCESS_REMOTE_WRITE),
	       -EINVAL);
	EXPECT(ib_check_mr_access(toy, BIT(10)), -EINVAL);
}

static void queue_pairs(void)
{
	struct ib_srq *srq = ib_create_srq(pd, &(struct ib_srq_init_attr){});
	struct ib_qp_init_attr init = { .send_cq = cq,
					.recv_cq = cq,
					.srq = srq,
					.qp_type = IB_QPT_UD,
					.port_num = bug != 11,
					.cap = { .max_send_wr = 4,
						 .max_send_sge = 3,
						 .max_rdma_ctxs = 5 } };
	struct ib_qp *qp = ib_create_qp(pd, &init);
	struct ib_qp_attr attr = { .port_num = 1, .sq_psn = 0x1000005 };
	union ib_gid group = { .raw = { 0xff } };

	WARN_ON(USERS(pd) != 2 + (bug == 8) || USERS(cq) != 2 ||
		USERS(srq) != 1);
	WARN_ON(init.cap.max_send_wr != 9 || qp->max_write_sge != 3 ||
		qp->max_read_sge != 2);
	EXPECT(rdma_restrack_count(toy, RDMA_RESTRACK_QP, true), 1);
	EXPECT(ib_modify_qp(qp, &attr, IB_QP_PORT | IB_QP_SQ_PSN), 0);
	WARN_ON(qp->port != 1 || attr.sq_psn != 5);
	EXPECT(ib_modify_qp(qp, &attr, IB_QP_AV), -EINVAL);
	EXPECT(ib_query_qp(qp, &attr, 0, &init), -EOPNOTSUPP);
	EXPECT(ib_resize_cq(cq, 2), -EOPNOTSUPP);
	EXPECT(ib_destroy_cq_user(cq, NULL), -EBUSY);
	EXPECT(ib_destroy_srq_user(srq, NULL), -EBUSY);
	if (bug == 1)
		ib_destroy_cq(cq);
	if (bug == 2)
		ib_free_cq(cq);
	if (bug == 3)
		ib_destroy_srq(srq);

	EXPECT(ib_attach_mcast(qp, &zgid, 0xc000), -EINVAL);
	EXPECT(ib_attach_mcast(qp, &group, 1), -EINVAL);
	EXPECT(ib_attach_mcast(qp, &group, 0xc000), 0);
	EXPECT(ib_destroy_qp(qp), -EBUSY);
	EXPECT(ib_detach_mcast(qp, &group, 0xc000), 0);
	EXPECT(ib_destroy_qp(qp), 0);
	if (bug == 4)
		ib_post_recv(qp, &(struct ib_recv_wr){}, NULL);
	if (bug == 5)
		ib_destroy_qp(qp);
	ib_destroy_srq(srq);
	WARN_ON(USERS(pd) != (bug == 8) || USERS(cq));
	EXPECT(rdma_restrack_count(toy, RDMA_RESTRACK_QP, true), 0);
}

static void pool(void)
{
	struct ib_cq *one = ib_cq_pool_get(toy, 40, 0, IB_POLL_SOFTIRQ);
	struct ib_cq *same = ib_cq_pool_get(toy, 24, 2, IB_POLL_SOFTIRQ);
	struct ib_cq *fresh = ib_cq_pool_get(toy, 1, 0, IB_POLL_SOFTIRQ);

	WARN_ON(one != same || one == fresh || one->cqe_used != 64);
	EXPECT(ib_resize_cq(one, 2), -EOPNOTSUPP);
	ib_cq_pool_put(one, 40);
	ib_cq_pool_put(same, 24);
	ib_cq_pool_put(fresh, 1);
	if (bug == 10)
		ib_cq_pool_put(fresh, 1);
}

static int __init start(void)
{
	toy_start();
	pd = ib_alloc_pd(toy, 0);
	cq = ib_alloc_cq_any(toy, NULL, 8, IB_POLL_DIRECT);
	EXPECT(ib_alloc_cq(toy, NULL, 1000, 0, IB_POLL_DIRECT), -EINVAL);
	EXPECT(ib_alloc_cq(toy, NULL, 8, 0, IB_POLL_DIRECT + 1), -EINVAL);
	domains();
	addresses();
	regions();
	queue_pairs();
	pool();
	if (bug == 7)
		toy_ah(pd, 0);
	ib_free_cq(cq);
	ib_dealloc_pd(pd);

	EXPECT(strcmp(ib_wc_status_msg(IB_WC_WR_FLUSH_ERR), "WR flushed"), 0);
	EXPECT(strcmp(ib_event_msg(IB_EVENT_WQ_FATAL), "unrecognized event"),
	       0);
	EXPECT(mult_to_ib_rate(ib_rate_to_mult(IB_RATE_56_GBPS)), 12);
	EXPECT(ib_rate_to_mbps(IB_RATE_PORT_CURRENT), -1);
	EXPECT(iboe_get_mtu(1500), IB_MTU_1024);
	return 0;
}

module_init(start);
module_exit(toy_stop);
MODULE_DESCRIPTION("Verbs objects");
