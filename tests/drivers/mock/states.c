// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Errors, flushes, SQD and SQE, retries, notifications and events.
// expect: run --device roce => clean
// expect: explore --schedules 30 --device strict --device strict => clean
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>
#include <verbsim/fabric.h>

#include "rig.h"

static int post_with_bad_key(u64 id)
{
	struct request made = request(&a, IB_WR_SEND, id, 10);

	made.list[0].lkey ^= 1;
	made.wr.send_flags = 0;
	return post(&a, &made);
}

static void error_keeps_order(void)
{
	open_pair(IB_QPT_RC);
	SAME(receive(&a, 4, 0, 10), 0);
	SAME(post_plain(&a, IB_WR_RDMA_READ, 1, 5000), 0);
	SAME(post_with_bad_key(2), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	EXPECT(&a, 2, IB_WC_LOC_PROT_ERR);
	EXPECT(&a, 4, IB_WC_WR_FLUSH_ERR);
	SAME(post_plain(&a, IB_WR_SEND, 3, 10), 0);
	EXPECT(&a, 3, IB_WC_WR_FLUSH_ERR);

	/* RESET takes back what has not been polled, and the QP works again. */
	SAME(receive(&a, 5, 0, 10), 0);
	msleep(50);
	SAME(move(&a, IB_QPS_RESET), 0);
	SAME(move(&b, IB_QPS_RESET), 0);
	EXPECT_NOTHING(&a);
	SAME(receive(&a, 5, 0, 10), -EINVAL);
	SAME(post_plain(&a, IB_WR_SEND, 6, 10), -EINVAL);
	connect_end(&a);
	connect_end(&b);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 7, 10), 0);
	EXPECT(&a, 7, IB_WC_SUCCESS);
	close_pair();
}

static void send_queue_error(enum ib_qp_type type)
{
	open_pair(type);
	SAME(receive(&a, 3, 0, 100), 0);
	SAME(receive(&b, 4, 0, 100), 0);
	SAME(post_with_bad_key(1), 0);
	SAME(post_plain(&a, IB_WR_SEND, 2, 10), 0);
	EXPECT(&a, 1, IB_WC_LOC_PROT_ERR);
	EXPECT(&a, 2, IB_WC_WR_FLUSH_ERR);
	SAME(query(&a).qp_state, IB_QPS_SQE);
	SAME(post_plain(&b, IB_WR_SEND, 5, 10), 0);
	EXPECT(&b, 5, IB_WC_SUCCESS);
	EXPECT(&a, 3, IB_WC_SUCCESS);
	SAME(move(&a, IB_QPS_RTS), 0);
	SAME(post_plain(&a, IB_WR_SEND, 6, 10), 0);
	EXPECT(&b, 4, IB_WC_SUCCESS);
	close_pair();
}

static void send_queue_drain(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD,
				   .en_sqd_async_notify = 1 };

	open_pair(IB_QPT_RC);
	SAME(post_plain(&a, IB_WR_SEND, 1, 10), 0);
	EXPECT_NOTHING(&a);
	SAME(ib_modify_qp(a.qp, &attr, IB_QP_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY),
	     0);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 2, 10), 0);
	SAME(events(&a), 0);
	SAME(query(&a).sq_draining, 1);
	SAME(move(&a, IB_QPS_RTS), -EINVAL);
	SAME(receive(&b, 3, 0, 10), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	SAME(events(&a), BIT(IB_EVENT_SQ_DRAINED));
	EXPECT_NOTHING(&a);
	SAME(move(&a, IB_QPS_RTS), 0);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	close_pair();
}

static u64 frames_sent(void)
{
	struct verbsim_fabric_counts counts;

	verbsim_fabric_count(&counts);
	return counts.sent;
}

static void retries(void)
{
	u64 before = frames_sent();

	settings.rnr_retries = 2;
	open_pair(IB_QPT_RC);
	SAME(post_plain(&a, IB_WR_SEND, 1, 10), 0);
	EXPECT(&a, 1, IB_WC_RNR_RETRY_EXC_ERR);
	SAME(frames_sent() - before, 3 * 2);
	SAME(query(&b).qp_state, IB_QPS_RTS);
	close_pair();

	settings.retries = 3;
	open_pair(IB_QPT_RC);
	SAME(move(&b, IB_QPS_ERR), 0);
	before = frames_sent();
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 1, 10), 0);
	EXPECT(&a, 1, IB_WC_RETRY_EXC_ERR);
	SAME(frames_sent() - before, 4);
	close_pair();
}

static void short_receive(enum ib_qp_type type)
{
	open_pair(type);
	SAME(receive(&b, 2, 0, 99), 0);
	SAME(post_plain(&a, IB_WR_SEND, 1, 100), 0);
	EXPECT(&a, 1,
	       type == IB_QPT_RC ? IB_WC_REM_INV_REQ_ERR : IB_WC_SUCCESS);
	EXPECT(&b, 2, IB_WC_LOC_LEN_ERR);
	close_pair();
}

/* A message that loses a packet, or has the wrong Q_Key, leaves the receive request for the next. */
static void dropped_message(enum ib_qp_type type)
{
	struct request made;

	open_pair(type);
	made = request(&a, IB_WR_SEND, 1, type == IB_QPT_UD ? 100 : 3000);
	if (type == IB_QPT_UD)
		made.ud.remote_qkey++;
	else
		verbsim_fabric_set("drop=100%,after=1,limit=1");
	SAME(receive(&b, 2, 0, 4000), 0);
	SAME(post(&a, &made), 0);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	EXPECT_NOTHING(&b);
	SAME(post_plain(&a, IB_WR_SEND, 3, 50), 0);
	SAME(EXPECT(&b, 2, IB_WC_SUCCESS).byte_len, a.ah ? 50 + GRH_BYTES : 50);
	verbsim_fabric_set(NULL);
	close_pair();
}

static int notified_by_send(int flags)
{
	struct request made = request(&a, IB_WR_SEND, 1, 10);

	made.wr.send_flags = flags;
	SAME(receive(&b, 2, 0, 10), 0);
	SAME(post(&a, &made), 0);
	msleep(50);
	return atomic_xchg(&b.notifications, 0);
}

static void notifications(void)
{
	open_pair(IB_QPT_RC);
	SAME(ib_req_notify_cq(b.cq,
			      IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS),
	     0);
	SAME(notified_by_send(0), 0);
	SAME(notified_by_send(IB_SEND_SOLICITED), 1);
	SAME(notified_by_send(IB_SEND_SOLICITED), 0);
	SAME(ib_req_notify_cq(b.cq,
			      IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS),
	     1);
	SAME(ib_req_notify_cq(b.cq, IB_CQ_SOLICITED), 0);
	SAME(notified_by_send(0), 1);
	close_pair();
}

static void overrun(void)
{
	settings.cq_depth = 2;
	open_pair(IB_QPT_RC);
	for (int id = 1; id <= 3; id++)
		SAME(post_plain(&a, IB_WR_RDMA_WRITE, id, 10), 0);
	SAME(events(&a), BIT(IB_EVENT_CQ_ERR) | BIT(IB_EVENT_QP_FATAL));
	SAME(query(&a).qp_state, IB_QPS_ERR);
	SAME(ib_resize_cq(a.cq, 1), -EINVAL);
	EXPECT(&a, 1, IB_WC_SUCCESS);
	EXPECT(&a, 2, IB_WC_SUCCESS);
	EXPECT_NOTHING(&a);
	close_pair();
}

static void shared_receives(void)
{
	struct ib_srq_attr attr = { .srq_limit = 2 };

	settings.srq = true;
	settings.depth = 3;
	open_pair(IB_QPT_RC);
	for (int id = 1; id <= 4; id++)
		SAME(receive(&b, id, 0, 10), id <= 3 ? 0 : -ENOMEM);
	SAME(ib_modify_srq(b.srq, &attr, IB_SRQ_LIMIT), 0);
	for (int id = 1; id <= 2; id++) {
		SAME(post_plain(&a, IB_WR_SEND, id, 10), 0);
		EXPECT(&b, id, IB_WC_SUCCESS);
		SAME(events(&b), id == 2 ? BIT(IB_EVENT_SRQ_LIMIT_REACHED) : 0);
	}
	SAME(move(&b, IB_QPS_ERR), 0);
	SAME(events(&b), BIT(IB_EVENT_QP_LAST_WQE_REACHED));
	EXPECT_NOTHING(&b);
	close_pair();
}

static void first_packet_before_rts(void)
{
	open_pair(IB_QPT_RC);
	SAME(move(&b, IB_QPS_RESET), 0);
	settings.last_state = IB_QPS_RTR;
	connect_end(&b);
	for (int id = 1; id <= 2; id++) {
		SAME(post_plain(&a, IB_WR_RDMA_WRITE, id, 10), 0);
		EXPECT(&a, id, IB_WC_SUCCESS);
		SAME(events(&b), id == 1 ? BIT(IB_EVENT_COMM_EST) : 0);
	}
	close_pair();
}

static void on_port_event(struct ib_event_handler *handler,
			  struct ib_event *event)
{
	set_bit(event->event, &b.events);
}

static void link_flap(void)
{
	struct net_device *netdev = ib_device_get_netdev(b.device, 1);
	struct ib_event_handler handler;

	open_pair(IB_QPT_RC);
	INIT_IB_EVENT_HANDLER(&handler, b.device, on_port_event);
	ib_register_event_handler(&handler);
	netif_carrier_off(netdev);
	SAME(post_plain(&a, IB_WR_RDMA_WRITE, 1, 10), 0);
	SAME(events(&b), BIT(IB_EVENT_PORT_ERR));
	EXPECT_NOTHING(&a);
	netif_carrier_on(netdev);
	WARN_ON(!(events(&b) & BIT(IB_EVENT_PORT_ACTIVE)));
	EXPECT(&a, 1, IB_WC_SUCCESS);
	ib_unregister_event_handler(&handler);
	dev_put(netdev);
	close_pair();
}

static void run_test(void)
{
	error_keeps_order();
	send_queue_drain();
	retries();
	notifications();
	overrun();
	shared_receives();
	short_receive(IB_QPT_RC);
	for (enum ib_qp_type type = IB_QPT_UC; type <= IB_QPT_UD; type++) {
		send_queue_error(type);
		short_receive(type);
		dropped_message(type);
	}
	link_flap();
	first_packet_before_rts();
}
