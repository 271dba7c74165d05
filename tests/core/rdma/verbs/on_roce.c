// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs that need a real device: MAC resolution, replies to a datagram, windows, and drains under traffic. */
// expect: explore --schedules 100 --device roce --device roce --fix drain-ud => clean
// expect: explore --schedules 100 --device rxe-like --device roce --fix drain-ud --param context=1 => clean
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#define EXPECT(actual, wanted)                                            \
	WARN((long)(actual) != (long)(wanted), "%s is not %s\n", #actual, \
	     #wanted)
#define SENDS 3

static int context = IB_POLL_SOFTIRQ;
module_param(context, int, 0);

static DECLARE_COMPLETION(arrived);
static struct ib_wc datagram;
static atomic_t sent;

static void on_send(struct ib_cq *cq, struct ib_wc *wc)
{
	atomic_inc(&sent);
}

static void on_receive(struct ib_cq *cq, struct ib_wc *wc)
{
	datagram = *wc;
	complete(&arrived);
}

static struct ib_cqe send_cqe = { on_send }, receive_cqe = { on_receive };

static struct rdma_ah_attr vector_to(u32 address)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE,
				     .port_num = 1 };
	union ib_gid gid;

	ipv6_addr_set_v4mapped(htonl(address), (struct in6_addr *)&gid);
	rdma_ah_set_grh(&attr, &gid, 0, 1, 1, 0);
	return attr;
}

/* The last byte of the MAC address, or an errno. */
static int resolve(struct ib_pd *pd, u32 address)
{
	struct rdma_ah_attr attr = vector_to(address);
	struct ib_ah *ah = rdma_create_user_ah(pd, &attr, NULL);

	if (IS_ERR(ah))
		return PTR_ERR(ah);
	rdma_destroy_ah(ah, 0);
	return attr.roce.dmac[5];
}

static void start_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT,
				   .port_num = 1,
				   .qkey = 1 };

	EXPECT(ib_modify_qp(qp, &attr,
			    IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
				    IB_QP_QKEY),
	       0);
	attr.qp_state = IB_QPS_RTR;
	EXPECT(ib_modify_qp(qp, &attr, IB_QP_STATE), 0);
	attr.qp_state = IB_QPS_RTS;
	EXPECT(ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN), 0);
}

static void datagrams(struct ib_pd *pd)
{
	struct ib_cq *cq = ib_alloc_cq(pd->device, NULL, 16, 0, context);
	struct ib_srq *srq = ib_create_srq(
		pd, &(struct ib_srq_init_attr){ .attr = { 4, 1 } });
	struct ib_qp *qp = ib_create_qp(
		pd, &(struct ib_qp_init_attr){ .send_cq = cq,
					       .recv_cq = cq,
					       .srq = srq,
					       .cap = { 8, 0, 1 },
					       .qp_type = IB_QPT_UD });
	struct ib_grh *grh = kzalloc(sizeof(*grh), GFP_KERNEL);
	struct ib_sge sge = { ib_dma_map_single(pd->device, grh, sizeof(*grh),
						DMA_FROM_DEVICE),
			      sizeof(*grh), pd->local_dma_lkey };
	struct rdma_ah_attr attr = vector_to(0xc0000201);
	struct ib_ah *ah = rdma_create_user_ah(pd, &attr, NULL);
	struct ib_ud_wr wr = { .wr = { .wr_cqe = &send_cqe,
				       .opcode = IB_WR_SEND },
			       .ah = ah,
			       .remote_qpn = qp->qp_num,
			       .remote_qkey = 1 };
	unsigned long before;

	WARN_ON(ib_dma_mapping_error(pd->device, sge.addr));
	start_qp(qp);
	EXPECT(ib_post_srq_recv(srq,
				&(struct ib_recv_wr){ .wr_cqe = &receive_cqe,
						      .sg_list = &sge,
						      .num_sge = 1 },
				NULL),
	       0);
	EXPECT(ib_post_send(qp, &wr.wr, NULL), 0);
	wait_for_completion(&arrived);
	ib_dma_unmap_single(pd->device, sge.addr, sizeof(*grh),
			    DMA_FROM_DEVICE);

	wr.ah = ib_create_ah_from_wc(pd, &datagram, grh, 1);
	EXPECT(wr.ah->sgid_attr->index, 1);
	for (int i = 1; i < SENDS; i++)
		EXPECT(ib_post_send(qp, &wr.wr, NULL), 0);
	ib_drain_sq(qp);
	EXPECT(atomic_read(&sent), SENDS);
	/* This would take a minute if the device's last-WQE event were lost. */
	before = jiffies;
	ib_drain_qp(qp);
	WARN_ON(time_after(jiffies, before + 30 * HZ));

	ib_destroy_qp(qp);
	rdma_destroy_ah(wr.ah, 0);
	rdma_destroy_ah(ah, 0);
	ib_destroy_srq(srq);
	ib_free_cq(cq);
	kfree(grh);
}

static int add(struct ib_device *device)
{
	struct ib_pd *pd;
	struct ib_mw *mw;

	if (device->index)
		return -EOPNOTSUPP;
	pd = ib_alloc_pd(device, 0);
	EXPECT(resolve(pd, 0xc0000202), 2);
	EXPECT(resolve(pd, 0xe0000007), 7);
	EXPECT(resolve(pd, 0xc0000263), -ETIMEDOUT);
	EXPECT(resolve(pd, 0xc6336401), -ETIMEDOUT);
	EXPECT(verbsim_alloc_mw(pd, 3, NULL), -EINVAL);
	mw = verbsim_alloc_mw(pd, IB_MW_TYPE_2, NULL);
	EXPECT(atomic_read(&pd->usecnt), 1);
	EXPECT(uverbs_dealloc_mw(mw), 0);
	datagrams(pd);
	EXPECT(atomic_read(&pd->usecnt), 0);
	ib_dealloc_pd(pd);
	return -EOPNOTSUPP;
}

static struct ib_client client = { .name = "on_roce", .add = add };

static int __init start(void)
{
	const int err = ib_register_client(&client);

	WARN_ON(atomic_read(&sent) != SENDS);
	return err;
}

static void __exit stop(void)
{
	ib_unregister_client(&client);
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("Verbs on a RoCE device");
