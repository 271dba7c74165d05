// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A seeded random sequence of verbs and connection calls on the first device.
 * It logs each result and each event on a line that starts with "seq ", and
 * nothing that depends on timing, so two cores must give the same lines.
 */
#include <linux/delay.h>
#include <linux/in.h>
#include <linux/module.h>
#include <net/net_namespace.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

static unsigned int seed = 1;
module_param(seed, uint, 0444);
static unsigned int steps = 300;
module_param(steps, uint, 0444);

#define SLOTS 3
#define IDS 6
#define MOST_EVENTS 8
#define FIRST_PORT 7471
#define say(format, ...) pr_info("seq " format "\n", ##__VA_ARGS__)

static struct ib_device *device;
static struct ib_pd *pd;
/* Both queues of every QP, so that a drain has something to wait on. */
static struct ib_cq *shared_cq;
static struct ib_pd *pds[SLOTS];
static struct ib_cq *cqs[SLOTS], *pooled_cqs[SLOTS];
static struct ib_srq *srqs[SLOTS];
static struct ib_qp *qps[SLOTS];
static struct ib_mr *mrs[SLOTS];
static struct ib_ah *ahs[SLOTS];

/* An id, and the events that it has had since they were last logged. */
static struct end {
	struct rdma_cm_id *id;
	enum { FRESH, BOUND, LISTENING, ADDRESSED, ROUTED, ASKED, BUSY } state;
	int count;
	struct {
		int type;
		int status;
	} events[MOST_EVENTS];
} ends[IDS];
static DEFINE_MUTEX(ends_lock);

static unsigned int below(unsigned int limit)
{
	seed = seed * 1664525 + 1013904223;
	return (seed >> 8) % limit;
}

/* Logs how the making of an object went, and gives it or NULL. */
static void *made(const char *what, void *object)
{
	say("%s: %d", what, PTR_ERR_OR_ZERO(object));
	return IS_ERR(object) ? NULL : object;
}

static void toggle_pd(int slot)
{
	if (pds[slot]) {
		ib_dealloc_pd(pds[slot]);
		pds[slot] = NULL;
	} else {
		pds[slot] = made("ib_alloc_pd", ib_alloc_pd(device, 0));
	}
}

static void toggle_cq(int slot)
{
	static const int sizes[] = { 0, 1, 64, 1 << 30 };

	if (cqs[slot]) {
		ib_free_cq(cqs[slot]);
		cqs[slot] = NULL;
	} else {
		int size = sizes[below(ARRAY_SIZE(sizes))];
		enum ib_poll_context context = below(IB_POLL_DIRECT + 1);

		cqs[slot] = made("ib_alloc_cq",
				 ib_alloc_cq(device, NULL, size, 0, context));
	}
}

static void toggle_pooled_cq(int slot)
{
	if (pooled_cqs[slot]) {
		ib_cq_pool_put(pooled_cqs[slot], 16);
		pooled_cqs[slot] = NULL;
	} else {
		pooled_cqs[slot] = made(
			"ib_cq_pool_get",
			ib_cq_pool_get(device, 16, 0, below(IB_POLL_DIRECT)));
	}
}

static void toggle_srq(int slot)
{
	struct ib_srq_init_attr attr = { .attr.max_sge = 1 };

	if (srqs[slot]) {
		ib_destroy_srq(srqs[slot]);
		srqs[slot] = NULL;
	} else {
		attr.attr.max_wr = below(3) * 8;
		srqs[slot] = made("ib_create_srq", ib_create_srq(pd, &attr));
	}
}

static void toggle_mr(int slot)
{
	if (mrs[slot]) {
		say("ib_dereg_mr: %d", ib_dereg_mr(mrs[slot]));
		mrs[slot] = NULL;
	} else {
		mrs[slot] =
			made("ib_alloc_mr",
			     ib_alloc_mr(pd, below(IB_MR_TYPE_INTEGRITY), 4));
	}
}

/* To this host, to one that is not there, or with no usable source. */
static void fill_address(struct rdma_ah_attr *attr)
{
	union ib_gid gid = { .raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 } };
	const struct ib_gid_attr *own = rdma_find_gid_by_port(
		device, &gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1, NULL);
	unsigned int kind = below(8);

	memset(attr, 0, sizeof(*attr));
	attr->type = rdma_ah_find_type(device, 1);
	rdma_ah_set_port_num(attr, kind == 0 ? 2 : 1);
	gid.raw[15] = kind == 1 ? 200 : 1;
	if (kind != 2 && !IS_ERR(own))
		rdma_ah_set_grh(attr, &gid, 0, kind == 3 ? 100 : own->index, 64,
				0);
	if (!IS_ERR(own))
		rdma_put_gid_attr(own);
}

static void toggle_ah(int slot)
{
	struct rdma_ah_attr attr;

	if (ahs[slot]) {
		rdma_destroy_ah(ahs[slot], RDMA_DESTROY_AH_SLEEPABLE);
		ahs[slot] = NULL;
	} else {
		fill_address(&attr);
		ahs[slot] = made(
			"rdma_create_ah",
			rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE));
	}
}

static struct ib_qp_init_attr qp_wish(enum ib_qp_type type)
{
	return (struct ib_qp_init_attr){
		.send_cq = shared_cq,
		.recv_cq = shared_cq,
		.cap = { 4, 4, 1, 1 },
		.qp_type = type,
	};
}

static void toggle_qp(int slot)
{
	struct ib_qp_init_attr attr;

	if (qps[slot]) {
		say("ib_destroy_qp: %d", ib_destroy_qp(qps[slot]));
		qps[slot] = NULL;
	} else {
		attr = qp_wish(IB_QPT_RC + below(3));
		qps[slot] = made("ib_create_qp", ib_create_qp(pd, &attr));
	}
}

static int mask_towards(enum ib_qp_state state, enum ib_qp_type type)
{
	int rc = type == IB_QPT_RC ? ~0 : 0;

	switch (state) {
	case IB_QPS_INIT:
		return IB_QP_PKEY_INDEX | IB_QP_PORT |
		       (type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	case IB_QPS_RTR:
		if (type == IB_QPT_UD)
			return 0;
		return IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
		       IB_QP_RQ_PSN |
		       (rc & (IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER));
	case IB_QPS_RTS:
		return IB_QP_SQ_PSN |
		       (rc & (IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			      IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC));
	default:
		return 0;
	}
}

/* Mostly to the next state, and mostly with the attributes that it needs. */
static void modify_qp(int slot)
{
	struct ib_qp_attr attr = {};
	struct ib_qp_init_attr init;
	struct ib_qp *qp = qps[slot];
	enum ib_qp_state state;
	int mask;

	if (!qp || ib_query_qp(qp, &attr, IB_QP_STATE, &init))
		return;
	state = attr.qp_state;
	attr = (struct ib_qp_attr){
		.qp_state = state < IB_QPS_RTS && below(5) ?
				    state + 1 :
				    below(IB_QPS_ERR + 1),
		.port_num = 1,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = 0x7777,
	};
	fill_address(&attr.ah_attr);
	mask = IB_QP_STATE | mask_towards(attr.qp_state, qp->qp_type);
	if (!below(5))
		mask ^= 1 << below(21);
	say("ib_modify_qp: type %d, %d to %d, mask %#x: %d", qp->qp_type, state,
	    attr.qp_state, mask, ib_modify_qp(qp, &attr, mask));
}

static void query(int slot)
{
	struct ib_port_attr port;
	union ib_gid gid;
	u16 pkey = 0;
	int error;

	error = ib_query_port(device, slot, &port);
	say("ib_query_port %d: %d, state %d", slot, error,
	    error ? 0 : port.state);
	say("rdma_query_gid %d: %d", slot,
	    rdma_query_gid(device, slot, 0, &gid));
	error = ib_get_cached_pkey(device, 1, slot, &pkey);
	say("ib_get_cached_pkey %d: %d, %#x", slot, error, pkey);
}

static struct end *free_end(void)
{
	for (struct end *end = ends; end < ends + IDS; end++)
		if (!end->id)
			return end;
	return NULL;
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	mutex_lock(&ends_lock);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		end = id->context = free_end();
		if (end)
			*end = (struct end){ .id = id, .state = ASKED };
	} else if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		end->state = ADDRESSED;
	} else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		end->state = ROUTED;
	}
	if (end && end->count < MOST_EVENTS) {
		end->events[end->count].type = event->event;
		end->events[end->count++].status = event->status;
	}
	mutex_unlock(&ends_lock);
	return end ? 0 : -ENOSPC;
}

static void log_events(void)
{
	/* Longer than an address look-up, and than the time-wait state. */
	msleep(700);
	mutex_lock(&ends_lock);
	for (int slot = 0; slot < IDS; slot++) {
		struct end *end = &ends[slot];

		for (int i = 0; i < end->count; i++)
			say("id %d has event %d, status %d", slot,
			    end->events[i].type, end->events[i].status);
		end->count = 0;
	}
	mutex_unlock(&ends_lock);
}

static void destroy_end(struct end *end)
{
	if (!end->id)
		return;
	if (end->id->qp)
		rdma_destroy_qp(end->id);
	rdma_destroy_id(end->id);
	mutex_lock(&ends_lock);
	*end = (struct end){};
	mutex_unlock(&ends_lock);
}

enum step {
	BIND,
	LISTEN,
	ADDRESS,
	ROUTE,
	CONNECT,
	ACCEPT,
	REJECT,
	DISCONNECT,
	DESTROY
};

/* Mostly the step that comes next. */
static enum step next_step(const struct end *end)
{
	if (!below(6))
		return below(DESTROY + 1);
	switch (end->state) {
	case FRESH:
		return end == ends ? BIND : ADDRESS;
	case BOUND:
	case LISTENING:
		return LISTEN;
	case ADDRESSED:
		return ROUTE;
	case ROUTED:
		return CONNECT;
	case ASKED:
		return below(4) ? ACCEPT : REJECT;
	default:
		return below(2) ? DISCONNECT : DESTROY;
	}
}

static int take_step(struct end *end, enum step step)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(0xc0000201),
		.sin_port = htons(FIRST_PORT + !below(6)),
	};
	struct rdma_conn_param param = { .retry_count = 7 };
	struct ib_qp_init_attr attr = qp_wish(IB_QPT_RC);
	struct rdma_cm_id *id = end->id;
	int error;

	switch (step) {
	case BIND:
		if (below(2))
			address.sin_addr.s_addr = 0;
		error = rdma_bind_addr(id, (struct sockaddr *)&address);
		end->state = error ? end->state : BOUND;
		return error;
	case LISTEN:
		error = rdma_listen(id, 4);
		end->state = error ? end->state : LISTENING;
		return error;
	case ADDRESS:
		if (!below(8))
			address.sin_addr.s_addr = htonl(0xc00002c8);
		return rdma_resolve_addr(id, NULL, (struct sockaddr *)&address,
					 100);
	case ROUTE:
		return rdma_resolve_route(id, 100);
	case CONNECT:
	case ACCEPT:
		if (end->state != (step == CONNECT ? ROUTED : ASKED))
			return 1;
		end->state = BUSY;
		error = rdma_create_qp(id, pd, &attr);
		if (error || step == CONNECT)
			return error ?: rdma_connect(id, &param);
		rdma_lock_handler(id);
		error = rdma_accept(id, &param);
		rdma_unlock_handler(id);
		return error;
	case REJECT:
		if (end->state != ASKED)
			return 1;
		end->state = BUSY;
		return rdma_reject(id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	case DISCONNECT:
		/* Linux would take a listener's shared ib_cm id for a connection's. */
		if (end->state == LISTENING)
			return 1;
		error = rdma_disconnect(id);
		if (!error && id->qp)
			ib_drain_qp(id->qp);
		return error;
	default:
		destroy_end(end);
		return 0;
	}
}

static void connection(int unused)
{
	int slot = below(IDS);
	struct end *end = &ends[slot];
	enum step step;

	if (!end->id) {
		/* The others are left for requests. */
		if (slot < IDS / 2)
			end->id = made("rdma_create_id",
				       rdma_create_id(&init_net, on_event, end,
						      RDMA_PS_TCP, IB_QPT_RC));
		return;
	}
	step = next_step(end);
	say("id %d in state %d takes step %d", slot, end->state, step);
	say("result %d", take_step(end, step));
	log_events();
}

static void (*const toggles[])(int slot) = {
	toggle_qp,	  toggle_ah, toggle_mr, toggle_srq,
	toggle_pooled_cq, toggle_cq, toggle_pd,
};

static void tidy(void)
{
	for (int slot = 0; slot < IDS; slot++) {
		destroy_end(&ends[slot]);
		log_events();
	}
	for (int slot = 0; slot < SLOTS; slot++) {
		void *objects[] = { qps[slot],	ahs[slot],	  mrs[slot],
				    srqs[slot], pooled_cqs[slot], cqs[slot],
				    pds[slot] };

		for (int kind = 0; kind < ARRAY_SIZE(toggles); kind++)
			if (objects[kind])
				toggles[kind](slot);
	}
}

static int add_device(struct ib_device *found)
{
	if (device)
		return -EBUSY;
	device = found;
	return 0;
}

static struct ib_client client = { .name = "sequence", .add = add_device };

static int __init sequence_init(void)
{
	int error = ib_register_client(&client);

	if (error)
		return error;
	if (!device) {
		ib_unregister_client(&client);
		return -ENODEV;
	}
	pd = ib_alloc_pd(device, 0);
	shared_cq = ib_alloc_cq(device, NULL, 256, 0, IB_POLL_WORKQUEUE);
	BUG_ON(IS_ERR(pd) || IS_ERR(shared_cq));
	while (steps--) {
		unsigned int kind = below(24);
		int slot = below(SLOTS);

		if (kind < ARRAY_SIZE(toggles))
			toggles[kind](slot);
		else if (kind < 8)
			query(slot);
		else if (kind < 13)
			modify_qp(slot);
		else
			connection(slot);
	}
	tidy();
	ib_free_cq(shared_cq);
	ib_dealloc_pd(pd);
	say("done");
	return 0;
}
module_init(sequence_init);

static void __exit sequence_exit(void)
{
	ib_unregister_client(&client);
}
module_exit(sequence_exit);

MODULE_DESCRIPTION("A random sequence of verbs, for comparing RDMA cores");
MODULE_LICENSE("Dual BSD/GPL");
