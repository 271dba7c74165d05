// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rules of core_locking.rst: a driver that keeps each, and one that breaks it. */
// expect: explore --schedules 300 => clean
// expect: run --param sleeps=post_send => contract
// expect: run --param sleeps=post_recv => contract
// expect: run --param sleeps=poll_cq => contract
// expect: run --param sleeps=req_notify_cq => contract
// expect: run --param sleeps=modify_ah => contract
// expect: run --param sleeps=query_ah => contract
// expect: run --param sleeps=create_ah => contract
// expect: run --param sleeps=destroy_ah => contract
// expect: run --param sleeps=create_ah --param sleepable=1 => clean
// expect: run --param sleeps=destroy_ah --param sleepable=1 => clean
// expect: run --param sleeps=modify_qp => clean
// expect: run --param sleeps=handler => contract
// expect: run --param sleeps=post_send --param how=1 => contract
// expect: run --param sleeps=post_send --param how=2 => contract
// expect: run --param sleeps=post_send --param how=3 => contract
// expect: run --param sleeps=post_send --param how=4 => clean
// expect: run --param sleeps=post_send --param masked=1 => sleep-in-atomic, contract
// expect: run --param masked=1 => clean
// expect: run --param bug=completion => contract
// expect: run --param bug=cq_event => contract
// expect: run --param bug=qp_event => contract
// expect: run --param bug=srq_event => contract
// expect: run --param bug=unmask => clean
// expect: run --param bug=unmask --param masked=1 => contract
// expect: run --param bug=keep_lock => lock-held-at-exit
// expect: run --param bug=no_size => contract
// expect: explore --schedules 300 --param bug=overlap => contract
#include "toy.h"

static char *sleeps = "", *bug = "";
static int how;
static bool sleepable, masked;
module_param(sleeps, charp, 0);
module_param(bug, charp, 0);
module_param(how, int, 0);
module_param(sleepable, bool, 0);
module_param(masked, bool, 0);

static DEFINE_MUTEX(mutex);
static DEFINE_MUTEX(kept);
static DEFINE_MUTEX(serial);
static DEFINE_SPINLOCK(lock);
static struct ib_cq *cq;
static struct ib_qp *qp;
static struct ib_srq *srq;
static atomic_t callbacks;

static int enter(const char *op)
{
	if (strcmp(op, sleeps))
		return 0;
	if (how == 0) {
		mutex_lock(&mutex);
		mutex_unlock(&mutex);
	} else if (how == 1) {
		msleep(1);
	} else if (how == 2) {
		schedule_timeout_uninterruptible(1);
	} else {
		kfree(kmalloc(8, how == 3 ? GFP_KERNEL : GFP_ATOMIC));
	}
	return 0;
}

static void raise(const char *which)
{
	struct ib_event event = { .device = toy };

	if (!strcmp(which, "completion")) {
		cq->comp_handler(cq, cq->cq_context);
	} else if (!strcmp(which, "cq_event")) {
		event.element.cq = cq;
		cq->event_handler(&event, cq->cq_context);
	} else if (!strcmp(which, "qp_event")) {
		event.element.qp = qp;
		qp->event_handler(&event, qp->qp_context);
	} else if (!strcmp(which, "srq_event")) {
		event.element.srq = srq;
		srq->event_handler(&event, srq->srq_context);
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	raise(bug);
	if (!strcmp(bug, "unmask")) {
		spin_lock_irq(&lock);
		spin_unlock_irq(&lock);
	}
	return enter("post_send");
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	if (!strcmp(bug, "keep_lock"))
		mutex_lock(&kept);
	return enter("modify_qp");
}

/* clang-format off */
static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr) { return enter("post_recv"); }
static int poll_cq(struct ib_cq *cq, int entries, struct ib_wc *wc) { return enter("poll_cq"); }
static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags) { return enter("req_notify_cq"); }
static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata) { return enter("create_ah"); }
static int modify_ah(struct ib_ah *ah, struct rdma_ah_attr *attr) { return enter("modify_ah"); }
static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr) { return enter("query_ah"); }
static int destroy_ah(struct ib_ah *ah, u32 flags) { return enter("destroy_ah"); }
/* A driver's own drain may run the handler. */
static void drain_sq(struct ib_qp *qp) { raise("completion"); }
/* clang-format on */

static void on_completion(struct ib_cq *cq, void *context)
{
	atomic_inc(context);
	enter("handler");
}

static void on_event(struct ib_event *event, void *context)
{
	atomic_inc(context);
}

static void notify(struct work_struct *work)
{
	const bool serialise = strcmp(bug, "overlap");

	if (serialise)
		mutex_lock(&serial);
	raise("completion");
	if (serialise)
		mutex_unlock(&serial);
}

static DECLARE_WORK(first, notify);
static DECLARE_WORK(second, notify);

static void use_address_handle(struct ib_pd *pd)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB,
				     .port_num = 1 };
	struct ib_ah *ah = toy_ah(pd, sleepable ? RDMA_CREATE_AH_SLEEPABLE : 0);

	if (IS_ERR(ah))
		return;
	WARN_ON(rdma_modify_ah(ah, &attr) || rdma_query_ah(ah, &attr));
	rdma_destroy_ah(ah, sleepable ? RDMA_DESTROY_AH_SLEEPABLE : 0);
}

static int __init start(void)
{
	struct ib_qp_init_attr init = { .event_handler = on_event,
					.qp_context = &callbacks,
					.qp_type = IB_QPT_RC };
	struct ib_pd *pd;
	struct ib_wc wc;

	toy_ops.post_send = post_send;
	toy_ops.post_recv = post_recv;
	toy_ops.poll_cq = poll_cq;
	toy_ops.req_notify_cq = req_notify_cq;
	toy_ops.create_ah = create_ah;
	toy_ops.modify_ah = modify_ah;
	toy_ops.query_ah = query_ah;
	toy_ops.destroy_ah = destroy_ah;
	toy_ops.modify_qp = modify_qp;
	toy_ops.drain_sq = drain_sq;
	if (!strcmp(bug, "no_size"))
		toy_ops.size_ib_ah = 0;
	toy_start();
	pd = ib_alloc_pd(toy, 0);
	cq = ib_create_cq(toy, on_completion, on_event, &callbacks,
			  &(struct ib_cq_init_attr){ .cqe = 1 });
	srq = ib_create_srq(pd,
			    &(struct ib_srq_init_attr){ on_event, &callbacks });
	init.send_cq = init.recv_cq = cq;
	qp = ib_create_qp(pd, &init);
	ib_modify_qp(qp, &(struct ib_qp_attr){}, 0);

	if (masked)
		local_irq_disable();
	ib_post_send(qp, &(struct ib_send_wr){}, NULL);
	ib_post_recv(qp, &(struct ib_recv_wr){}, NULL);
	ib_poll_cq(cq, 1, &wc);
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	use_address_handle(pd);
	if (masked)
		local_irq_enable();

	atomic_set(&callbacks, 0);
	raise("cq_event");
	raise("qp_event");
	raise("srq_event");
	ib_drain_sq(qp);
	queue_work(system_unbound_wq, &first);
	queue_work(system_unbound_wq, &second);
	flush_work(&first);
	flush_work(&second);
	WARN_ON(atomic_read(&callbacks) != 6);

	ib_destroy_qp(qp);
	ib_destroy_srq(srq);
	ib_destroy_cq(cq);
	ib_dealloc_pd(pd);
	return 0;
}

module_init(start);
module_exit(toy_stop);
MODULE_DESCRIPTION("Driver contracts");
