// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Tears down rxe's objects while requests are under way. Each schedule draws
// one variant of the path that the parameter names. It needs one device.
#include "ends.h"

#include <linux/kthread.h>
#include <linux/rtnetlink.h>

/* Only user space can bind a window, by writing a request into rxe's ring. */
#include "rxe/rxe.h"
#include "rxe/rxe_queue.h"

static char *path = "destroy";
module_param(path, charp, 0);
MODULE_PARM_DESC(path, "destroy, unplug, multicast, mr, mw or faults");

static u32 draw(u32 count)
{
	return get_random_u32_below(count);
}

struct helper {
	void (*job)(void);
	struct completion done;
};

static int help(void *data)
{
	struct helper *helper = data;

	helper->job();
	kthread_complete_and_exit(&helper->done, 0);
}

static void at_once(void (*one)(void), void (*other)(void))
{
	struct helper helper = { other };

	init_completion(&helper.done);
	if (IS_ERR(kthread_run(help, &helper, "other")))
		return;
	one();
	wait_for_completion(&helper.done);
}

/* Up to two packets from a to b, under @key. A send may find no receive. */
static void start_traffic(u32 key)
{
	static const enum ib_wr_opcode opcodes[] = { IB_WR_RDMA_WRITE,
						     IB_WR_RDMA_READ,
						     IB_WR_ATOMIC_FETCH_AND_ADD,
						     IB_WR_SEND };

	if (draw(2))
		post_receive(&b);
	post(&a, opcodes[draw(ARRAY_SIZE(opcodes))], draw(2) ? 8 : 300, key);
}

static int open_with_region(bool shared_queue)
{
	return open_pair(IB_QPT_RC, shared_queue) ?: register_buffer(&b, 512);
}

static void stop_qp(struct end *end)
{
	static const enum ib_qp_state states[] = { IB_QPS_ERR, IB_QPS_RESET,
						   IB_QPS_SQD };
	const u32 choice = draw(6);

	if (choice < ARRAY_SIZE(states))
		ib_modify_qp(end->qp,
			     &(struct ib_qp_attr){ .qp_state = states[choice] },
			     IB_QP_STATE);
	else if (choice == 3)
		ib_resize_cq(end->cq, 31);
	else if (end->srq)
		ib_modify_srq(end->srq, &(struct ib_srq_attr){ .max_wr = 7 },
			      IB_SRQ_MAX_WR);
	close_qp(end);
}

static void stop_a(void)
{
	stop_qp(&a);
}

static void stop_b(void)
{
	stop_qp(&b);
}

static void destroy(void)
{
	if (WARN_ON(open_with_region(!draw(4))))
		return;
	start_traffic(b.mr->rkey);
	at_once(stop_a, stop_b);
}

/* The client's remove function closes the ends that are on the device. */
static void unplug(void)
{
	struct ib_device *device = a.device;
	struct net_device *interface = ib_device_get_netdev(device, 1);
	const u32 way = draw(3);

	dev_put(interface);
	if (WARN_ON(open_with_region(false)))
		return;
	start_traffic(b.mr->rkey);
	if (way == 0 && ib_device_try_get(device)) {
		ib_unregister_device_and_put(device);
	} else if (way == 1) {
		unregister_netdev(interface);
	} else {
		rtnl_lock();
		dev_close(interface);
		rtnl_unlock();
	}
}

/* Every interface is in this group, so the IP layer lets its packets in. */
static union ib_gid all_nodes = { .raw = { 0xff, 2, [15] = 1 } };

static void join_and_leave(struct end *end)
{
	if (ib_attach_mcast(end->qp, &all_nodes, 0xc000))
		return;
	if (end == &a)
		post(&a, IB_WR_SEND, 8, IB_MULTICAST_QPN);
	if (draw(2))
		usleep_range(1, 1);
	WARN_ON(ib_detach_mcast(end->qp, &all_nodes, 0xc000));
	close_qp(end);
}

static void visit_as_a(void)
{
	join_and_leave(&a);
}

static void visit_as_b(void)
{
	join_and_leave(&b);
}

static int open_for_group(void)
{
	struct rdma_ah_attr group;
	int error;

	gid_index = 0;
	group = path_to(&all_nodes);
	error = open_pair(IB_QPT_UD, false);
	if (error)
		return error;
	rdma_destroy_ah(a.ah, RDMA_DESTROY_AH_SLEEPABLE);
	a.ah = NULL;
	KEEP(a.ah, rdma_create_ah(a.pd, &group, RDMA_CREATE_AH_SLEEPABLE));
	return post_receive(&a) ?: post_receive(&b);
}

static void multicast(void)
{
	if (!WARN_ON(open_for_group()))
		at_once(visit_as_a, visit_as_b);
}

/* By its owner, by the peer, by both, or not at all. */
static void invalidate(u32 key)
{
	const u32 who = draw(4);

	if (who & 1)
		post(&b, IB_WR_LOCAL_INV, 0, key);
	if (who & 2 && !post_receive(&b))
		post(&a, IB_WR_SEND_WITH_INV, 8, key);
}

static void region(void)
{
	if (WARN_ON(open_with_region(false)))
		return;
	start_traffic(b.mr->rkey);
	invalidate(b.mr->rkey);
	close_mr(&b);
}

/* What uverbs does for ibv_alloc_mw(). */
static struct ib_mw *alloc_window(struct end *end, enum ib_mw_type type)
{
	struct ib_mw *mw = rdma_zalloc_drv_obj(end->device, ib_mw);

	mw->device = end->device;
	mw->pd = end->pd;
	mw->type = type;
	WARN_ON(end->device->ops.alloc_mw(mw, NULL));
	return mw;
}

/* What rxe's provider does for IBV_WR_BIND_MW, ringing with a request after it. */
static void post_bind(struct end *end, struct ib_mw *mw)
{
	struct rxe_queue *ring = to_rqp(end->qp)->sq.queue;
	struct rxe_send_wqe *wqe =
		queue_producer_addr(ring, QUEUE_TYPE_FROM_ULP);

	*wqe = (struct rxe_send_wqe){
		.wr = { .opcode = IB_WR_BIND_MW,
			.wr.mw = { end->address, 512, end->mr->lkey, mw->rkey,
				   mw->rkey, REMOTE_RIGHTS } }
	};
	queue_advance_producer(ring, QUEUE_TYPE_FROM_ULP);
	post(end, IB_WR_RDMA_WRITE, 0, 0);
}

static void window(void)
{
	struct ib_mw *mw;
	struct ib_wc wc;

	if (WARN_ON(open_with_region(false)))
		return;
	mw = alloc_window(&b, draw(4) ? IB_MW_TYPE_2 : IB_MW_TYPE_1);
	post_bind(&b, mw);
	if (WARN_ON(wait_for(&b, &wc)))
		return;
	start_traffic(mw->rkey);
	invalidate(mw->rkey);
	if (!draw(3))
		post_bind(&b, mw);
	if (draw(2))
		wait_for(&a, &wc);
	/* It is refused while a window is bound to it. */
	if (!draw(3) && !ib_destroy_qp(b.qp))
		b.qp = NULL;
	b.device->ops.dealloc_mw(mw);
	kfree(mw);
}

/* For --faults: any step may fail. */
static void faults(void)
{
	struct ib_wc wc;

	if (!open_with_region(true) && !post_receive(&b) &&
	    !post(&a, IB_WR_SEND, 300, 0) &&
	    !post(&a, IB_WR_RDMA_READ, 300, b.mr->rkey) && !wait_for(&a, &wc) &&
	    !wait_for(&a, &wc))
		ib_resize_cq(a.cq, 31);
	close_end(&a);
	close_end(&b);
	if (!open_for_group() && !ib_attach_mcast(b.qp, &all_nodes, 0xc000)) {
		visit_as_a();
		WARN_ON(ib_detach_mcast(b.qp, &all_nodes, 0xc000));
	}
}

static void run_test(void)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} paths[] = { { "destroy", destroy },	  { "unplug", unplug },
		      { "multicast", multicast }, { "mr", region },
		      { "mw", window },		  { "faults", faults } };

	/* The short time-out races with everything else. rxe takes 7 for endless. */
	timeout = draw(4) ? 14 : 8;
	retries = 1;
	knows_mac = draw(2);
	for (int i = 0; i < ARRAY_SIZE(paths); i++)
		if (!strcmp(path, paths[i].name))
			return paths[i].run();
	WARN(true, "there is no path %s\n", path);
}
