// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Removal of the device. What a case leaves behind is destroyed in the client's
 * remove callback, and the driver is then to free all that it has.
 */
#include <rdma/rdma_cm.h>

#include "conform.h"

static void idle(int variant)
{
	begin_unplug();
	await_unplug();
}

static void with_objects(int variant)
{
	struct end *a = connect_pair(NULL);

	exchange(a, 0, 1);
	post_inboxes(a, 1, 2);
	begin_unplug();
	await_unplug();
}

/* A device that is going may refuse a request, or fail it. */
static void under_sends(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct work work;
	u32 number;

	model_loosen(b->buffer, 0, BUFFER_SIZE);
	post_inboxes(b, 0, 4);
	CHECK_OK(ib_req_notify_cq(b->recv_cq, IB_CQ_NEXT_COMP));
	begin_unplug();
	for (number = 0; number < 4; number++) {
		prepare_message(&work, a, number);
		try_post(a, &work);
	}
}

static void under_rdma(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose(b, 0, BUFFER_SIZE, FULL_ACCESS);
	struct work work;

	model_loosen(a->buffer, 0, BUFFER_SIZE);
	model_loosen(b->buffer, 0, BUFFER_SIZE);
	begin_unplug();
	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 2500, region, 0);
	try_post(a, &work);
	prepare_rdma(&work, a, IB_WR_RDMA_READ, 4096, 2500, region, 4096);
	try_post(a, &work);
}

static void while_retrying(int variant)
{
	struct end *a = connect_pair(NULL);

	post_messages(a, 0, 2);
	begin_unplug();
}

static void drain(int variant)
{
	struct tally *tally = make_tally();
	struct end *a = prepare_end(
		&(struct options){ .cq = make_polled_cq(IB_POLL_SOFTIRQ) });
	struct end *b = prepare_end(NULL);

	connect_ends(a, b);
	model_loosen(b->buffer, 0, BUFFER_SIZE);
	post_inboxes(b, 0, 2);
	post_tallied_inboxes(a, tally, 2);
	post_tallied_messages(a, tally, 2);
	begin_unplug();
	await_unplug();
	ib_drain_qp(a->qp);
	CHECK_EQ(atomic_read(&tally->completions), 4);
}

static void while_creating(int variant)
{
	struct end *end = make_end(NULL);
	struct ib_qp_init_attr init = init_attr_of(end);

	begin_unplug();
	try_keep(KEPT_PD, ib_alloc_pd(dut.device, 0));
	try_create_qp(end, &init);
}

static void while_connecting(int variant)
{
	struct link *listener = listen_link();
	struct end *a = prepare_end(NULL);
	struct rdma_conn_param param;

	resolve_link(a, listener);
	usual_conn_param(&param);
	begin_unplug();
	rdma_connect(a->link->id, &param);
}

const struct conform_case unplug_cases[] = {
	{ "unplug.drain", drain, RC | EXPLORED, 0,
	  "While its device is being removed, a consumer can still drain a QP." },
	{ "unplug.idle", idle, 0, 0,
	  "An idle device can be removed, and leaves nothing behind." },
	{ "unplug.with-objects", with_objects, 0, 0,
	  "A consumer can destroy its objects from its remove callback." },
	{ "unplug.under-sends", under_sends, EXPLORED, 0,
	  "A device can be removed while SENDs are posted and under way." },
	{ "unplug.under-rdma", under_rdma, RC | READS | EXPLORED, 0,
	  "A device can be removed while RDMA WRITEs and READs are under way." },
	{ "unplug.while-retrying", while_retrying, IB | RC | EXPLORED, 0,
	  "A device can be removed while a QP waits to send again." },
	{ "unplug.while-creating", while_creating, EXPLORED, 0,
	  "A device can be removed while objects are being created." },
	{ "unplug.while-connecting", while_connecting, RC | CM | EXPLORED, 0,
	  "A device can be removed while it has a listener and a request is on its way." },
	{ "unplug.connected", under_sends, RC | CM | EXPLORED, 0,
	  "A device can be removed while a connection made by rdma_cm is busy." },
	{}
};
