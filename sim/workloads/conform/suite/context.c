// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The verbs that may be called from any context. That they do not sleep there,
 * and take their locks in a way that is safe there, is for lockdep to say.
 */
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/timer.h>

#include "conform.h"

enum context { IRQS_OFF, BH_OFF, IN_RCU, IN_TASKLET, IN_TIMER, IN_HARDIRQ };

struct call {
	int (*function)(struct end *end);
	struct end *end;
	int result;
	bool enabled_interrupts;
	struct completion done;
	struct tasklet_struct tasklet;
	struct timer_list timer;
	struct irq_work irq_work;
};

static DEFINE_SPINLOCK(consumer_lock);

static void make_call(struct call *call)
{
	bool disabled = irqs_disabled();

	call->result = call->function(call->end);
	call->enabled_interrupts = disabled && !irqs_disabled();
	complete(&call->done);
}

static void from_softirq(struct tasklet_struct *tasklet)
{
	make_call(container_of(tasklet, struct call, tasklet));
}

static void from_expiry(struct timer_list *timer)
{
	make_call(container_of(timer, struct call, timer));
}

static void from_irq_work(struct irq_work *work)
{
	make_call(container_of(work, struct call, irq_work));
}

static int call_in(enum context context, int (*function)(struct end *end),
		   struct end *end)
{
	struct call *call = allocate(sizeof(*call));
	unsigned long flags;

	call->function = function;
	call->end = end;
	init_completion(&call->done);
	switch (context) {
	case IRQS_OFF:
		spin_lock_irqsave(&consumer_lock, flags);
		make_call(call);
		spin_unlock_irqrestore(&consumer_lock, flags);
		break;
	case BH_OFF:
		local_bh_disable();
		make_call(call);
		local_bh_enable();
		break;
	case IN_RCU:
		rcu_read_lock();
		make_call(call);
		rcu_read_unlock();
		break;
	case IN_TASKLET:
		tasklet_setup(&call->tasklet, from_softirq);
		tasklet_schedule(&call->tasklet);
		wait_for_completion(&call->done);
		tasklet_kill(&call->tasklet);
		break;
	case IN_TIMER:
		timer_setup(&call->timer, from_expiry, 0);
		mod_timer(&call->timer, jiffies + 1);
		wait_for_completion(&call->done);
		timer_delete_sync(&call->timer);
		break;
	case IN_HARDIRQ:
		init_irq_work(&call->irq_work, from_irq_work);
		irq_work_queue(&call->irq_work);
		wait_for_completion(&call->done);
		irq_work_sync(&call->irq_work);
		break;
	}
	CHECK(!call->enabled_interrupts, "the driver turned interrupts on");
	return call->result;
}

static int post_both(struct end *a)
{
	struct receive receive;
	struct work work;

	prepare_inbox(&receive, a->peer, 1);
	prepare_message(&work, a, 1);
	return ib_req_notify_cq(a->send_cq, IB_CQ_NEXT_COMP) ?:
		       try_post_receive(a->peer, &receive)   ?:
							       try_post(a, &work);
}

static int poll_one(struct end *end)
{
	struct ib_wc wc;

	return ib_poll_cq(end->recv_cq, 1, &wc);
}

/* Process context comes before and after, for lockdep to see both. */
static void use_data_path(struct end *a, enum context context)
{
	exchange(a, 0, 1);
	CHECK_OK(call_in(context, post_both, a));
	expect_sent(a, 1, 1);
	CHECK(eventually(call_in(context, poll_one, a->peer) == 1),
	      "a completion did not come");
	model_messages(a->peer, 1, 1);
	CHECK_OK(ib_req_notify_cq(a->send_cq, IB_CQ_NEXT_COMP));
	exchange(a, 2, 1);
}

static void data_path(int context)
{
	use_data_path(connect_pair(NULL), context);
}

static void shared_queue(int context)
{
	struct ib_srq_init_attr init = { .attr = { DEPTH, 1 } };
	struct options options = { .pd = make_pd() };
	struct end *a = prepare_end(NULL);

	options.srq = keep(KEPT_SRQ, ib_create_srq(options.pd, &init));
	connect_ends(a, prepare_end(&options));
	use_data_path(a, context);
}

static void flushing(int context)
{
	struct end *a = connect_pair(NULL);

	set_state(a, IB_QPS_ERR);
	set_state(a->peer, IB_QPS_ERR);
	CHECK_OK(call_in(context, post_both, a));
	expect_flushed(a->send_cq, 1, 1);
	expect_flushed(a->peer->recv_cq, 1, 1);
}

static int cycle_ah(struct end *end)
{
	struct ib_ah *ah = rdma_create_ah(end->pd, end->context, 0);
	struct rdma_ah_attr attr = {};
	int error = 0;

	if (IS_ERR(ah))
		return PTR_ERR(ah);
	if (dut.device->ops.query_ah)
		error = rdma_query_ah(ah, &attr);
	rdma_destroy_ah(ah, 0);
	return error;
}

static void address_handles(int context)
{
	struct end *a = connect_pair(NULL);

	a->context = allocate(sizeof(struct rdma_ah_attr));
	own_address(a->context);
	CHECK_OK(call_in(context, cycle_ah, a));
}

/* Answers each message with the same number. */
static void answer(struct end *end, struct ib_cq *cq)
{
	unsigned long flags;
	struct work work;
	struct ib_wc wc;

	do {
		while (ib_poll_cq(cq, 1, &wc) == 1) {
			if (wc.status != IB_WC_SUCCESS)
				return;
			prepare_message(&work, end, wc.wr_id);
			spin_lock_irqsave(&end->posting, flags);
			WARN_ON(!end->is_going && try_post(end, &work) &&
				!fault_struck());
			spin_unlock_irqrestore(&end->posting, flags);
		}
	} while (ib_req_notify_cq(cq, IB_CQ_NEXT_COMP |
					      IB_CQ_REPORT_MISSED_EVENTS) > 0);
}

static void from_handler(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	b->on_completion = answer;
	post_inboxes(a, 0, 3);
	post_inboxes(b, 0, 3);
	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	post_messages(a, 0, 3);
	expect_messages(a, 0, 3);
	model_messages(b, 0, 3);
}

const struct conform_case context_cases[] = {
	{ "context.irqs-off", data_path, 0, IRQS_OFF,
	  "Posting, polling and arming work under a spinlock with interrupts off, and leave them off." },
	{ "context.bh-off", data_path, 0, BH_OFF,
	  "Posting, polling and arming work with bottom halves off." },
	{ "context.rcu", data_path, 0, IN_RCU,
	  "Posting, polling and arming work in an RCU read-side section." },
	{ "context.tasklet", data_path, 0, IN_TASKLET,
	  "Posting, polling and arming work in a tasklet." },
	{ "context.timer", data_path, 0, IN_TIMER,
	  "Posting, polling and arming work in a timer." },
	{ "context.hardirq", data_path, 0, IN_HARDIRQ,
	  "Posting, polling and arming work in an interrupt handler." },
	{ "context.ud-hardirq", data_path, UD, IN_HARDIRQ,
	  "A datagram can be sent from an interrupt handler." },
	{ "context.srq-irqs-off", shared_queue, SRQ, IRQS_OFF,
	  "post_srq_recv works with interrupts off." },
	{ "context.srq-hardirq", shared_queue, SRQ, IN_HARDIRQ,
	  "post_srq_recv works in an interrupt handler." },
	{ "context.flush-irqs-off", flushing, 0, IRQS_OFF,
	  "Posting to a QP in ERR works with interrupts off, and calls no handler from within the call." },
	{ "context.ah-irqs-off", address_handles, UD, IRQS_OFF,
	  "Without the SLEEPABLE flags, an address handle can be made and destroyed with interrupts off." },
	{ "context.ah-tasklet", address_handles, UD, IN_TASKLET,
	  "Without the SLEEPABLE flags, an address handle can be made and destroyed in a tasklet." },
	{ "context.from-handler", from_handler, EXPLORED, 0,
	  "A completion handler can poll and arm its CQ, and post." },
	{}
};
