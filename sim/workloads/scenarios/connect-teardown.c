// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A storage target and its host, cut down to their use of rdma_cm. While they
 * connect, both ends and the listener are torn down and the device is pulled
 * out, each at a moment of its own. Each schedule takes one of the machine's
 * devices, and listens on its address or on all.
 *
 * The bug is the consumer's, not rdma_cm's. Told that the device is going, the
 * listener's handler has its id destroyed by returning 1, although the release
 * work may already have set out to destroy it. The fix returns 1 only if the
 * handler is the first to claim the id.
 */
#include <linux/inetdevice.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/workqueue.h>
#include <rdma/rdma_cm.h>
#include <verbsim/devices.h>

#define SERVICE_PORT 4420
#define TIMEOUT_MS 1000

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "destroy the listener only after claiming it");

struct end {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	/* Whoever sets this is the one to destroy the id. */
	bool claimed;
	struct work_struct release;
};

enum stage { LISTENING, ROUTE_FOUND, REQUESTED, CONNECTED, STAGES };

/* Guards each end's id and claimed. */
static DEFINE_SPINLOCK(ends_lock);
static struct end listener, target, host;
static struct rdma_conn_param terms = { .retry_count = 7 };

static struct completion reached[STAGES];
static struct ib_device *victim;
static __be32 address;
static unsigned int devices_seen;

/* True for the first caller, who with @release leaves the rest to the work. */
static bool claim(struct end *end, bool release)
{
	bool first;

	spin_lock(&ends_lock);
	first = !end->claimed;
	end->claimed = true;
	if (first && release)
		queue_work(system_unbound_wq, &end->release);
	spin_unlock(&ends_lock);
	return first;
}

/* Gives the end its id, or confirms it, unless the end is being released. */
static bool is_open(struct end *end, struct rdma_cm_id *id)
{
	bool open;

	spin_lock(&ends_lock);
	open = !end->claimed && (!end->id || end->id == id);
	if (open)
		end->id = id;
	spin_unlock(&ends_lock);
	return open;
}

static void release_end(struct work_struct *work)
{
	struct end *end = container_of(work, struct end, release);

	if (!end->id)
		return;
	if (end != &listener) {
		/* Waits for a handler that has not seen the claim. */
		rdma_lock_handler(end->id);
		rdma_unlock_handler(end->id);
		rdma_disconnect(end->id);
		if (end->id->qp)
			rdma_destroy_qp(end->id);
		if (!IS_ERR_OR_NULL(end->cq))
			ib_destroy_cq(end->cq);
		if (!IS_ERR_OR_NULL(end->pd))
			ib_dealloc_pd(end->pd);
	}
	rdma_destroy_id(end->id);
}

static void close_end(struct end *end)
{
	claim(end, true);
	/* Nothing more will happen, so nobody should wait for it. */
	for (int stage = 0; stage < STAGES && end == &host; stage++)
		complete_all(&reached[stage]);
}

static int create_queue_pair(struct end *end)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 };
	struct ib_qp_init_attr attr = { .cap = { 1, 1, 1, 1 },
					.qp_type = IB_QPT_RC };

	end->pd = ib_alloc_pd(end->id->device, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->cq = ib_create_cq(end->id->device, NULL, NULL, NULL, &cq_attr);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	attr.send_cq = attr.recv_cq = end->cq;
	return rdma_create_qp(end->id, end->pd, &attr);
}

/* An error closes the end. */
static int take_next_step(struct end *end, enum rdma_cm_event_type event)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return rdma_resolve_route(end->id, TIMEOUT_MS);
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		complete_all(&reached[ROUTE_FOUND]);
		return create_queue_pair(end) ?:
			       rdma_connect_locked(end->id, &terms);
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		complete_all(&reached[REQUESTED]);
		return create_queue_pair(end) ?: rdma_accept(end->id, &terms);
	case RDMA_CM_EVENT_ESTABLISHED:
		complete_all(&reached[CONNECTED]);
		return 0;
	default:
		return -ECONNRESET;
	}
}

static int cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const bool request = event->event == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct end *end = request ? &target : id->context;

	if (end == &listener)
		return claim(end, false) || !fixed;
	id->context = end;
	if (!is_open(end, id))
		return request ? -ECONNREFUSED : 0;
	if (take_next_step(end, event->event))
		close_end(end);
	return 0;
}

static void wait_for_some_stage(void)
{
	/* A connection that fails early reaches no later stage. */
	wait_for_completion_timeout(&reached[get_random_u32_below(STAGES)], HZ);
}

static void unplug(struct work_struct *work)
{
	wait_for_some_stage();
	WARN_ON(verbsim_unplug(victim));
}
static DECLARE_WORK(unplug_work, unplug);

static int consider_device(struct ib_device *device)
{
	struct net_device *interface = ib_device_get_netdev(device, 1);
	const struct in_ifaddr *first;

	if (!interface)
		return -ENODEV;
	rcu_read_lock();
	first = rcu_dereference(__in_dev_get_rcu(interface)->ifa_list);
	if (first && get_random_u32_below(++devices_seen) == 0) {
		victim = device;
		address = first->ifa_address;
	}
	rcu_read_unlock();
	dev_put(interface);
	/* One look is all that it needs. */
	return -ENODEV;
}

static struct ib_client chooser = { .name = "connect-teardown",
				    .add = consider_device };

static struct rdma_cm_id *open_end(struct end *end)
{
	end->id = rdma_create_id(&init_net, cm_handler, end, RDMA_PS_TCP,
				 IB_QPT_RC);
	return end->id;
}

static int __init connect_teardown_init(void)
{
	struct end *ends[] = { &listener, &target, &host };
	struct sockaddr_in service = { AF_INET, htons(SERVICE_PORT) };
	const int first = get_random_u32_below(ARRAY_SIZE(ends));

	if (!ib_register_client(&chooser))
		ib_unregister_client(&chooser);
	if (!victim)
		return -ENODEV;
	for (int stage = 0; stage < STAGES; stage++)
		init_completion(&reached[stage]);
	for (int i = 0; i < ARRAY_SIZE(ends); i++)
		INIT_WORK(&ends[i]->release, release_end);

	service.sin_addr.s_addr =
		get_random_u32_below(2) ? address : htonl(INADDR_ANY);
	WARN_ON(rdma_bind_addr(open_end(&listener),
			       (struct sockaddr *)&service) ||
		rdma_listen(listener.id, 1));
	complete_all(&reached[LISTENING]);
	queue_work(system_unbound_wq, &unplug_work);

	service.sin_addr.s_addr = address;
	if (rdma_resolve_addr(open_end(&host), NULL,
			      (struct sockaddr *)&service, TIMEOUT_MS))
		close_end(&host);

	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		wait_for_some_stage();
		close_end(ends[(first + i) % ARRAY_SIZE(ends)]);
	}
	return 0;
}

static void __exit connect_teardown_exit(void)
{
	flush_work(&unplug_work);
	flush_work(&listener.release);
	flush_work(&target.release);
	flush_work(&host.release);
}

module_init(connect_teardown_init);
module_exit(connect_teardown_exit);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION(
	"rdma_cm connections racing with their teardown and with an unplug");
