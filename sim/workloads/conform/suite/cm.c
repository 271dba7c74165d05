// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connections through rdma_cm, which on iWARP are the driver's own work. */
#include <rdma/rdma_cm.h>

#include "conform.h"

#define CONNECTED (RC | CM)

static const char question[] = "may I come in?";
static const char response[] = "that depends on who asks";

/* The transport may pad it. */
static void expect_private_data(struct link *link, const char *text)
{
	CHECK_GE(link->private_data_len, strlen(text));
	CHECK(!memcmp(link->private_data, text, strlen(text)),
	      "the private data is not what was sent");
}

static void request(struct end *a, struct link *listener)
{
	struct rdma_conn_param param;

	usual_conn_param(&param);
	param.private_data = question;
	param.private_data_len = strlen(question);
	resolve_link(a, listener);
	CHECK_OK(rdma_connect(a->link->id, &param));
}

static void expect_no_connection(struct link *link)
{
	const unsigned long endings = BIT(RDMA_CM_EVENT_REJECTED) |
				      BIT(RDMA_CM_EVENT_UNREACHABLE) |
				      BIT(RDMA_CM_EVENT_CONNECT_ERROR);

	CHECK(eventually(READ_ONCE(link->events) & endings),
	      "the attempt to connect did not fail");
	CHECK(!test_bit(RDMA_CM_EVENT_ESTABLISHED, &link->events),
	      "the connection was established");
}

static void connects(int variant)
{
	struct end *a = connect_pair(NULL);

	expect_state(a, IB_QPS_RTS);
	expect_state(a->peer, IB_QPS_RTS);
	exchange(a, 0, 2);
	exchange(a->peer, 2, 2);
}

static void one_sided(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	struct region *region = expose(b, 0, BUFFER_SIZE, FULL_ACCESS);
	struct work work;

	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 3000, region, 0);
	perform(a, &work);
	prepare_rdma(&work, a, IB_WR_RDMA_READ, 4000, 4000, region, 0);
	perform(a, &work);
	model_copy(b->buffer, 0, a->buffer, 0, 3000);
	model_copy(a->buffer, 4000, b->buffer, 0, 4000);
}

static void private_data(int variant)
{
	struct end *a = prepare_end(NULL), *b = prepare_end(NULL);
	struct link *listener = listen_link();
	struct rdma_conn_param param;

	a->peer = b;
	b->peer = a;
	request(a, listener);
	take_request(b, listener);
	expect_private_data(b->link, question);
	post_inboxes(b, 0, 1);
	usual_conn_param(&param);
	param.private_data = response;
	param.private_data_len = strlen(response);
	CHECK_OK(accept_link(b, &param));
	expect_link_event(a->link, RDMA_CM_EVENT_ESTABLISHED);
	expect_private_data(a->link, response);
	post_messages(a, 0, 1);
	expect_messages(b, 0, 1);
}

static void reject(int variant)
{
	struct link *listener = listen_link();
	struct end *a = prepare_end(NULL);

	request(a, listener);
	expect_link_event(listener->child, RDMA_CM_EVENT_CONNECT_REQUEST);
	/* 28 is the reason "consumer-defined". */
	CHECK_OK(rdma_reject(listener->child->id, response, strlen(response),
			     28));
	expect_link_event(a->link, RDMA_CM_EVENT_REJECTED);
	expect_private_data(a->link, response);
}

static void nobody_listens(int variant)
{
	struct link *listener = listen_link();
	struct end *a = prepare_end(NULL);
	struct rdma_conn_param param;

	resolve_link(a, listener);
	release(listener);
	usual_conn_param(&param);
	if (!rdma_connect(a->link->id, &param))
		expect_no_connection(a->link);
}

static void request_dropped(int variant)
{
	struct link *listener = listen_link();
	struct end *a = prepare_end(NULL);

	request(a, listener);
	expect_link_event(listener->child, RDMA_CM_EVENT_CONNECT_REQUEST);
	release(listener->child);
	expect_no_connection(a->link);
}

static void disconnect(int passive)
{
	struct end *a = connect_pair(NULL);
	struct end *leaver = passive ? a->peer : a, *other = leaver->peer;

	exchange(a, 0, 1);
	post_inboxes(leaver, 1, 2);
	post_inboxes(other, 1, 2);
	CHECK_OK(rdma_disconnect(leaver->link->id));
	expect_link_event(other->link, RDMA_CM_EVENT_DISCONNECTED);
	/* On iWARP the connection may be gone already. */
	rdma_disconnect(other->link->id);
	expect_link_event(leaver->link, RDMA_CM_EVENT_DISCONNECTED);
	expect_flushed(leaver->recv_cq, 1, 2);
	expect_flushed(other->recv_cq, 1, 2);
}

static void vanish(struct end *end)
{
	destroy_qp(end);
	release(end->link);
}

static void peer_vanishes(int variant)
{
	struct end *a = connect_pair(NULL);

	exchange(a, 0, 1);
	vanish(a->peer);
	expect_link_event(a->link, RDMA_CM_EVENT_DISCONNECTED);
}

static void again(int variant)
{
	struct end *a;
	int round;

	for (round = 0; round < 3; round++) {
		a = connect_pair(NULL);
		exchange(a, 0, 1);
		CHECK_OK(rdma_disconnect(a->link->id));
		vanish(a);
		vanish(a->peer);
	}
}

static void hang_up(void *argument)
{
	struct end *end = argument;

	rdma_disconnect(end->link->id);
}

static void both_disconnect(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;

	model_loosen(b->buffer, 0, BUFFER_SIZE);
	post_inboxes(b, 0, 3);
	post_messages(a, 0, 2);
	spawn(hang_up, b);
	hang_up(a);
	join();
	expect_done_or_flushed(a->send_cq, 0, 2);
	expect_done_or_flushed(b->recv_cq, 0, 3);
}

static void abandon(int variant)
{
	struct link *listener = listen_link();
	struct end *a = prepare_end(NULL);

	request(a, listener);
	vanish(a);
	release(listener);
}

const struct conform_case cm_cases[] = {
	{ "cm.connect", connects, CONNECTED, 0,
	  "rdma_cm brings two QPs to RTS, and they carry messages both ways." },
	{ "cm.rdma", one_sided, CONNECTED | READS, 0,
	  "A connection made by rdma_cm carries RDMA WRITEs and READs." },
	{ "cm.private-data", private_data, CONNECTED, 0,
	  "Private data travels with a request and its acceptance, and a receive posted before accepting is kept." },
	{ "cm.reject", reject, CONNECTED, 0,
	  "A rejection reaches the requester, with its private data." },
	{ "cm.nobody-listens", nobody_listens, CONNECTED, 0,
	  "Connecting to a port where nobody listens fails." },
	{ "cm.request-dropped", request_dropped, CONNECTED, 0,
	  "Destroying a request without an answer fails the requester's attempt." },
	{ "cm.active-disconnects", disconnect, CONNECTED, false,
	  "When the active side disconnects, both are told and their receives are flushed." },
	{ "cm.passive-disconnects", disconnect, CONNECTED, true,
	  "When the passive side disconnects, both are told and their receives are flushed." },
	{ "cm.peer-vanishes", peer_vanishes, CONNECTED, 0,
	  "Destroying one end of a connection disconnects the other." },
	{ "cm.again", again, CONNECTED, 0,
	  "Connections can be made and ended one after another." },
	{ "cm.both-disconnect", both_disconnect, CONNECTED | EXPLORED, 0,
	  "Both sides can disconnect at once under traffic, and each request completes once." },
	{ "cm.abandon", abandon, CONNECTED | EXPLORED, 0,
	  "A requester and its listener can be destroyed while the request is on its way." },
	{}
};
