/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Kernel verbs' objects. */

#include "objects.h"

enum { QUEUE_DEPTH = 32, CQ_DEPTH = 256, QKEY = 0x1234, GROUP_LID = 0xc000 };

/* Beside the core's ways of polling a CQ. */
enum { POLL_BY_HAND = 10, POLL_FROM_POOL };

enum {
	REMOTE_RIGHTS = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
			IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC
};

/* Every interface is in this group. */
static union ib_gid all_nodes = { .raw = { 0xff, 2, [15] = 1 } };

static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
}

static struct ib_cqe completion = { .done = on_completion };

static void on_notification(struct ib_cq *cq, void *context)
{
}

static void on_event(struct ib_event *event, void *context)
{
}

static void free_cq(struct object *cq)
{
	if (cq->polling == POLL_BY_HAND)
		ib_destroy_cq(cq->cq);
	else if (cq->polling == POLL_FROM_POOL)
		ib_cq_pool_put(cq->cq, CQ_DEPTH);
	else
		ib_free_cq(cq->cq);
}

static void create_cq(int device, int number, int polling)
{
	struct object *cq = &all.cqs[2 * device + number];
	struct ib_device *ib;

	if (!reserve(cq, &all.devices[device]))
		return;
	ib = cq->device->ib;
	cq->polling = polling;
	if (polling == POLL_BY_HAND)
		cq->cq = ib_create_cq(
			ib, on_notification, on_event, NULL,
			&(struct ib_cq_init_attr){ .cqe = CQ_DEPTH });
	else if (polling == POLL_FROM_POOL)
		cq->cq = ib_cq_pool_get(ib, CQ_DEPTH, -1, IB_POLL_SOFTIRQ);
	else
		cq->cq = ib_alloc_cq_any(ib, NULL, CQ_DEPTH, polling);
	publish(cq, cq->cq, free_cq);
}

static void poll_cq(int device, int number, int notification)
{
	struct object *cq = &all.cqs[2 * device + number];
	struct ib_wc entries[4];

	if (!lock_object(cq))
		return;
	if (cq->polling == IB_POLL_DIRECT) {
		ib_process_cq_direct(cq->cq, -1);
	} else if (cq->polling == POLL_BY_HAND) {
		ib_req_notify_cq(cq->cq,
				 notification | IB_CQ_REPORT_MISSED_EVENTS);
		ib_poll_cq(cq->cq, ARRAY_SIZE(entries), entries);
		rdma_set_cq_moderation(cq->cq, 1, 1);
	}
	unlock_object(cq);
}

static void destroy_cq(int device, int number)
{
	destroy(&all.cqs[2 * device + number]);
}

static void free_srq(struct object *srq)
{
	ib_destroy_srq(srq->srq);
}

static void create_srq(int device)
{
	struct ib_srq_init_attr attr = { .event_handler = on_event,
					 .attr = { .max_wr = QUEUE_DEPTH,
						   .max_sge = 1 } };
	struct object *srq = &all.srqs[device];

	if (!reserve(srq, &all.devices[device]))
		return;
	srq->srq = ib_create_srq(srq->device->pd, &attr);
	publish(srq, srq->srq, free_srq);
}

static void modify_srq(int device, int mask, int value)
{
	struct ib_srq_attr attr = { .max_wr = QUEUE_DEPTH + value,
				    .srq_limit = value };
	struct object *srq = &all.srqs[device];

	if (!lock_object(srq))
		return;
	ib_modify_srq(srq->srq, &attr, mask);
	ib_query_srq(srq->srq, &attr);
	unlock_object(srq);
}

static void destroy_srq(int device)
{
	destroy(&all.srqs[device]);
}

/* Fills in what a new QP needs, and has @qp keep that. */
static bool equip_qp(struct object *qp, struct ib_qp_init_attr *attr,
		     int cq_number, bool shares_queue)
{
	const int device = qp->device - all.devices;
	struct object *cq = &all.cqs[2 * device + cq_number];

	*attr = (struct ib_qp_init_attr){
		.event_handler = on_event,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, .max_send_sge = 2,
			 .max_recv_sge = 1, .max_inline_data = 16 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.port_num = 1,
	};
#if __has_include(<rdma/rw.h>)
	attr->cap.max_rdma_ctxs = !shares_queue;
#endif
	create_cq(device, cq_number, IB_POLL_WORKQUEUE);
	if (!get(cq) || !keep(qp, cq))
		return false;
	attr->send_cq = attr->recv_cq = cq->cq;
	qp->polling = cq->polling;
	if (!shares_queue)
		return true;
	create_srq(device);
	if (!get(&all.srqs[device]) || !keep(qp, &all.srqs[device]))
		return false;
	attr->srq = all.srqs[device].srq;
	return true;
}

/* What a QP needs gone before it goes. */
static void detach_qp(struct object *qp)
{
	if (qp->in_group)
		qp->in_group =
			WARN_ON(ib_detach_mcast(qp->qp, &all_nodes, GROUP_LID));
}

static void free_address_handles(struct object *qp)
{
	if (qp->ah)
		rdma_destroy_ah(qp->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (!IS_ERR_OR_NULL(qp->group_ah))
		rdma_destroy_ah(qp->group_ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void free_qp(struct object *qp)
{
	detach_qp(qp);
	ib_destroy_qp(qp->qp);
	free_address_handles(qp);
}

static void create_qp(int number, int device, int type, int cq,
		      int shares_queue)
{
	struct object *qp = &all.qps[number];
	struct ib_qp_init_attr attr;

	if (!reserve(qp, &all.devices[device]))
		return;
	if (equip_qp(qp, &attr, cq, shares_queue)) {
		attr.qp_type = type;
		qp->qp = ib_create_qp(qp->device->pd, &attr);
	}
	publish(qp, qp->qp, free_qp);
}

static struct rdma_ah_attr path_to(struct object *qp, union ib_gid *gid,
				   int gid_index)
{
	struct rdma_ah_attr path = { .type = rdma_ah_find_type(qp->device->ib,
							       1) };

	rdma_ah_set_port_num(&path, 1);
	rdma_ah_set_grh(&path, gid, 0, gid_index, 64, 0);
	return path;
}

/* The core resolves only a program's paths, and rxe knows a packet for its own port by this address. */
static void set_mac_address(struct rdma_ah_attr *path, struct ib_device *peer,
			    int gid_index)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(peer, 1, gid_index);

	if (IS_ERR(gid))
		return;
	rdma_read_gid_l2_fields(gid, NULL, path->roce.dmac);
	rdma_put_gid_attr(gid);
}

/* Takes a QP that no id has from RESET to RTS, with its path to QP @peer. A @timeout of 0 never ends. */
static void connect_qp(int number, int peer, int gid_index, int timeout,
		       int retries)
{
	const int first = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
	const int path = IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU |
			 IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	const int last = IB_QP_STATE | IB_QP_SQ_PSN;
	const int masks[][3] = {
		[IB_QPT_RC] = { first | IB_QP_ACCESS_FLAGS,
				path | IB_QP_MAX_DEST_RD_ATOMIC |
					IB_QP_MIN_RNR_TIMER,
				last | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
					IB_QP_RNR_RETRY |
					IB_QP_MAX_QP_RD_ATOMIC },
		[IB_QPT_UC] = { first | IB_QP_ACCESS_FLAGS, path, last },
		[IB_QPT_UD] = { first | IB_QP_QKEY, IB_QP_STATE, last },
	};
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = REMOTE_RIGHTS,
		.path_mtu = IB_MTU_256,
		.min_rnr_timer = 1,
		.max_rd_atomic = 2,
		.max_dest_rd_atomic = 2,
		.timeout = timeout,
		.retry_cnt = retries,
		.rnr_retry = retries,
	};
	struct object *qp = &all.qps[number], *other;
	union ib_gid gid;

	if (!lock_object(qp))
		return;
	other = get(&all.qps[peer]);
	if (other && !qp->id && rdma_protocol_roce(qp->device->ib, 1) &&
	    !rdma_query_gid(other->device->ib, 1, gid_index, &gid)) {
		attr.dest_qp_num = qp->peer = other->qp->qp_num;
		attr.ah_attr = path_to(qp, &gid, gid_index);
		set_mac_address(&attr.ah_attr, other->device->ib, gid_index);
		for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= IB_QPS_RTS;
		     attr.qp_state++)
			qp->started |= !ib_modify_qp(
				qp->qp, &attr,
				masks[qp->qp->qp_type]
				     [attr.qp_state - IB_QPS_INIT]);
		if (qp->qp->qp_type == IB_QPT_UD && !qp->ah) {
			struct ib_ah *ah =
				rdma_create_ah(qp->device->pd, &attr.ah_attr,
					       RDMA_CREATE_AH_SLEEPABLE);

			qp->ah = IS_ERR(ah) ? NULL : ah;
		}
	}
	put(other);
	unlock_object(qp);
}

/* Two QPs, the second on @other_device, that are connected to each other. */
static void open_pair(int pair, int other_device, int type, int shares_queue,
		      int timeout)
{
	create_qp(2 * pair, 0, type, 0, false);
	create_qp(2 * pair + 1, other_device, type, 1, shares_queue);
	connect_qp(2 * pair, 2 * pair + 1, 1, timeout, 2);
	connect_qp(2 * pair + 1, 2 * pair, 1, timeout, 2);
}

static void modify_qp(int number, int state)
{
	struct ib_qp_attr attr = { .qp_state = state,
				   .en_sqd_async_notify = 1 };
	struct object *qp = &all.qps[number];

	if (!lock_object(qp))
		return;
	/* rdma_cm moves its own QPs, and leaves only the error state to their owner. */
	if ((!qp->id || state == IB_QPS_ERR) &&
	    !ib_modify_qp(qp->qp, &attr,
			  IB_QP_STATE | (state == IB_QPS_SQD ?
						 IB_QP_EN_SQD_ASYNC_NOTIFY :
						 0)))
		qp->started = state != IB_QPS_RESET;
	unlock_object(qp);
}

static void query_qp(int number)
{
	struct object *qp = &all.qps[number];
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	if (!get(qp))
		return;
	ib_query_qp(qp->qp, &attr, IB_QP_STATE | IB_QP_AV | IB_QP_CAP, &init);
	put(qp);
}

static void drain_qp(int number)
{
	struct object *qp = &all.qps[number];

	if (!lock_object(qp))
		return;
	/* A drain needs the core to poll, and takes room in the queues. */
	if (qp->started && qp->polling != POLL_BY_HAND &&
	    qp->polling != IB_POLL_DIRECT &&
	    atomic_inc_return(&qp->posts) < QUEUE_DEPTH) {
		/* It marks a send queue with an RDMA write, which UD lacks. */
		if (qp->qp->qp_type != IB_QPT_UD)
			ib_drain_qp(qp->qp);
		else if (!qp->qp->srq)
			ib_drain_rq(qp->qp);
	}
	unlock_object(qp);
}

static void destroy_qp(int number)
{
	destroy(&all.qps[number]);
}

static void join_group(int number, int joins)
{
	struct object *qp = &all.qps[number];

	if (!lock_object(qp))
		return;
	if (joins && !qp->in_group)
		qp->in_group = !ib_attach_mcast(qp->qp, &all_nodes, GROUP_LID);
	else if (!joins)
		detach_qp(qp);
	unlock_object(qp);
}

static void use_address_handle(int device_number, int gid_index)
{
	struct object *device = get(&all.devices[device_number]),
		      user = { .device = device };
	struct rdma_ah_attr path, seen;
	union ib_gid gid;
	struct ib_ah *ah;

	if (device && rdma_protocol_roce(device->ib, 1) &&
	    !rdma_query_gid(device->ib, 1, gid_index, &gid)) {
		path = path_to(&user, &gid, gid_index);
		ah = rdma_create_user_ah(device->pd, &path, NULL);
		if (!IS_ERR(ah)) {
			rdma_modify_ah(ah, &path);
			if (!rdma_query_ah(ah, &seen)) {
				rdma_copy_ah_attr(&path, &seen);
				rdma_replace_ah_attr(&seen, &path);
				rdma_destroy_ah_attr(&seen);
				rdma_destroy_ah_attr(&path);
			}
			rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		}
	}
	put(device);
}

static void query_device(int device_number, int index)
{
	struct object *device = get(&all.devices[device_number]);
	const struct ib_gid_attr *entry;
	struct ib_port_attr port;
	struct ib_pd *pd;
	u16 pkey, speed;
	u8 width;

	if (!device)
		return;
	ib_query_port(device->ib, 1, &port);
	ib_query_pkey(device->ib, 1, index, &pkey);
	ib_find_pkey(device->ib, 1, 0xffff, &pkey);
	ib_modify_port(device->ib, 1, 0, &(struct ib_port_modify){});
	ib_modify_device(device->ib, IB_DEVICE_MODIFY_NODE_DESC,
			 &(struct ib_device_modify){});
	ib_get_eth_speed(device->ib, 1, &speed, &width);
	ib_get_cached_port_state(device->ib, 1, &port.state);
	ib_get_cached_lmc(device->ib, 1, &width);
	for (int rate = IB_RATE_2_5_GBPS; rate <= IB_RATE_600_GBPS; rate++)
		WRITE_ONCE(speed, ib_rate_to_mbps(mult_to_ib_rate(
					  ib_rate_to_mult(rate))));
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	dev_put(ib_device_get_netdev(device->ib, 1));
#endif
	entry = rdma_get_gid_attr(device->ib, 1, index);
	if (!IS_ERR(entry)) {
		const struct ib_gid_attr *found = rdma_find_gid(
			device->ib, &entry->gid, entry->gid_type, NULL);

		if (!IS_ERR(found))
			rdma_put_gid_attr(found);
		ib_find_gid(device->ib, (union ib_gid *)&entry->gid,
			    &(u32){ 0 }, &pkey);
		rdma_put_gid_attr(entry);
	}
	pd = ib_alloc_pd(device->ib, index ? IB_PD_UNSAFE_GLOBAL_RKEY : 0);
	if (!IS_ERR(pd))
		ib_dealloc_pd(pd);
	put(device);
}

static int add_nothing(struct ib_device *ib)
{
	return 0;
}

static void on_device_event(struct ib_event_handler *handler,
			    struct ib_event *event)
{
}

/* Another upper layer comes and goes. */
static void load_upper_layer(int device_number, int microseconds)
{
	struct ib_client *other = kzalloc(sizeof(*other), GFP_KERNEL);
	struct ib_event_handler handler;
	struct object *device;

	if (!other)
		return;
	*other = (struct ib_client){ .name = "other", .add = add_nothing };
	if (!ib_register_client(other)) {
		device = get(&all.devices[device_number]);
		if (device) {
			INIT_IB_EVENT_HANDLER(&handler, device->ib,
					      on_device_event);
			ib_register_event_handler(&handler);
			pause_for(microseconds);
			ib_unregister_event_handler(&handler);
		}
		put(device);
		ib_unregister_client(other);
	}
	kfree(other);
}
