// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A consumer's mistakes, each with a twin that is right. */
// expect: run --device roce --param mistake=destroy-in-handler => recursive-locking(&id_priv->handler_mutex), deadlock
// expect: run --device iwarp --param mistake=destroy-in-handler => recursive-locking(&id_priv->handler_mutex), deadlock
// expect: run --device roce --param mistake=destroy-in-handler --param fixed=1 => clean
// expect: run --device iwarp --param mistake=destroy-in-handler --param fixed=1 => clean
// expect: run --device roce --param mistake=connect-in-handler => recursive-locking(&id_priv->handler_mutex), deadlock
// expect: run --device roce --param mistake=connect-in-handler --param fixed=1 => clean
// expect: run --device roce --param mistake=flush-in-handler => circular-locking(&id_priv->handler_mutex;&id_priv->handler_mutex/1;release_work), deadlock
// expect: run --device iwarp --param mistake=flush-in-handler => warning, circular-locking(&id_priv->handler_mutex;&id_priv->handler_mutex/1;release_work), deadlock
// expect: run --device roce --param mistake=flush-in-handler --param fixed=1 => clean
// expect: run --device iwarp --param mistake=flush-in-handler --param fixed=1 => clean
// expect: run --device roce --param mistake=destroy-under-lock => circular-locking(&id_priv->handler_mutex;own_lock)
// expect: run --device iwarp --param mistake=destroy-under-lock => circular-locking(&id_priv->handler_mutex;own_lock)
// expect: run --device roce --param mistake=destroy-under-lock --param fixed=1 => clean
// expect: run --device roce --param mistake=accept-unlocked => assert-held
// expect: run --device iwarp --param mistake=accept-unlocked => assert-held
// expect: run --device iwarp --param mistake=accept-unlocked --param fixed=1 => clean
// expect: run --device roce --param mistake=destroy-twice => use-after-free
// expect: run --device roce --param mistake=destroy-twice --param fixed=1 => clean
// expect: run --device roce --param mistake=keep-private-data => use-after-free
// expect: run --device iwarp --param mistake=keep-private-data => use-after-free
// expect: run --device iwarp --param mistake=keep-private-data --param fixed=1 => clean
// expect: run --device roce --param mistake=forget-request => leak
// expect: run --device roce --param mistake=forget-request --param fixed=1 => clean
// expect: run --device roce --param mistake=leave-in-handler => recursive-locking, deadlock
// expect: run --device roce --param mistake=leave-in-handler --param fixed=1 => clean
#include "side.h"

static char *mistake = "";
module_param(mistake, charp, 0);

static bool fixed;
module_param(fixed, bool, 0);

static DEFINE_MUTEX(own_lock);

static int destroy_on_disconnect(struct rdma_cm_id *id,
				 struct rdma_cm_event *event)
{
	if (!fixed)
		rdma_destroy_id(id);
	server.fatal = BIT(event->event);
	return record(id, event);
}

static void destroy_in_handler(void)
{
	struct ib_qp *qp;

	start_listener(IB_QPT_RC, HOST(1));
	establish();
	qp = server.id->qp;
	server.id->event_handler = destroy_on_disconnect;
	close_side(&client);
	NEXT(&server, DISCONNECTED, 0);
	msleep(100);
	ib_destroy_qp(qp);
}

static int connect_on_route(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param terms = { .qp_num = 99 };

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
		return rdma_resolve_route(id, 100);
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		return fixed ? rdma_connect_locked(id, &terms) :
			       rdma_connect(id, &terms);
	return record(id, event);
}

static void connect_in_handler(void)
{
	open_side(&client, IB_QPT_RC)->event_handler = connect_on_route;
	EXPECT(rdma_resolve_addr(client.id, NULL, IP(HOST(1), port), 100), 0);
	NEXT(&client, REJECTED, IB_CM_REJ_INVALID_SERVICE_ID);
}

static void release_listener(struct work_struct *work)
{
	rdma_destroy_id(listener.id);
	listener.id = NULL;
}
static DECLARE_WORK(release_work, release_listener);

static int flush_on_request(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		schedule_work(&release_work);
		if (!fixed)
			flush_work(&release_work);
	}
	return record(id, event);
}

static void flush_in_handler(void)
{
	start_listener(IB_QPT_RC, HOST(1));
	listener.id->event_handler = flush_on_request;
	request(&(struct rdma_conn_param){});
	flush_work(&release_work);
}

static int lock_on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	guard(mutex)(&own_lock);
	return record(id, event);
}

static void destroy_under_lock(void)
{
	struct rdma_cm_id *id = open_side(&client, IB_QPT_RC);

	id->event_handler = lock_on_event;
	EXPECT(rdma_resolve_addr(id, NULL, IP(HOST(1), port), 100), 0);
	NEXT(&client, ADDR_RESOLVED, 0);
	mutex_lock(&own_lock);
	client.id = NULL;
	if (!fixed)
		rdma_destroy_id(id);
	mutex_unlock(&own_lock);
	if (fixed)
		rdma_destroy_id(id);
}

static void accept_unlocked(void)
{
	struct rdma_conn_param terms = {};

	start_listener(IB_QPT_RC, HOST(1));
	request(&terms);
	make_qp(&server);
	EXPECT(fixed ? accept_locked(&server, &terms) :
		       rdma_accept(server.id, &terms),
	       0);
	NEXT(&client, ESTABLISHED, 0);
}

static void destroy_twice(void)
{
	struct rdma_cm_id *id = open_side(&client, IB_QPT_RC);

	client.fatal = BIT(RDMA_CM_EVENT_ADDR_RESOLVED);
	EXPECT(rdma_resolve_addr(id, NULL, IP(HOST(1), port), 100), 0);
	NEXT(&client, ADDR_RESOLVED, 0);
	if (!fixed)
		rdma_destroy_id(id);
}

static void keep_private_data(void)
{
	const struct seen *seen;

	start_listener(IB_QPT_RC, HOST(1));
	seen = request(&(struct rdma_conn_param){ "x", 1 });
	msleep(100);
	EXPECT(*(const u8 *)(fixed ? seen->data :
				     seen->event.param.conn.private_data),
	       'x');
}

static void forget_request(void)
{
	start_listener(IB_QPT_RC, HOST(1));
	request(&(struct rdma_conn_param){});
	close_side(&client);
	NEXT(&server, REJECTED, IB_CM_REJ_TIMEOUT);
	if (!fixed)
		server.id = NULL;
}

static int leave_on_join(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (!fixed) {
		/* Lets rdma_join_multicast() finish, so that there is a group to leave. */
		msleep(100);
		rdma_leave_multicast(id, IP(0xef010203, 0));
	}
	return record(id, event);
}

static void leave_in_handler(void)
{
	open_side(&client, IB_QPT_UD)->event_handler = leave_on_join;
	EXPECT(rdma_bind_addr(client.id, IP(HOST(1), 0)), 0);
	EXPECT(rdma_join_multicast(client.id, IP(0xef010203, 0),
				   BIT(FULLMEMBER_JOIN), NULL),
	       0);
	NEXT(&client, MULTICAST_JOIN, 0);
	rdma_leave_multicast(client.id, IP(0xef010203, 0));
}

static const struct {
	const char *name;
	void (*make)(void);
} mistakes[] = {
	{ "destroy-in-handler", destroy_in_handler },
	{ "connect-in-handler", connect_in_handler },
	{ "flush-in-handler", flush_in_handler },
	{ "destroy-under-lock", destroy_under_lock },
	{ "accept-unlocked", accept_unlocked },
	{ "destroy-twice", destroy_twice },
	{ "keep-private-data", keep_private_data },
	{ "forget-request", forget_request },
	{ "leave-in-handler", leave_in_handler },
};

static int __init start(void)
{
	for (int i = 0; i < ARRAY_SIZE(mistakes); i++) {
		if (!strcmp(mistakes[i].name, mistake)) {
			mistakes[i].make();
			close_all();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
