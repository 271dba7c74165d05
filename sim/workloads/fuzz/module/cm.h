/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * rdma_cm in the kernel, on both sides. An id's phase says which call may come
 * next, and whoever sets it to BUSY makes that call.
 */

#include <net/addrconf.h>
#include <rdma/ib_cm.h>

#include "traffic.h"

enum {
	BUSY,
	FRESH,
	BOUND,
	LISTENING,
	HAS_ADDRESS,
	HAS_ROUTE,
	REQUESTED,
	CONNECTING,
	CONNECTED,
	JOINED,
	FINISHED
};

/* What an id's handler does by itself. */
enum { WAITS = 0, GOES_ON = 1, HANGS_UP = 2, DESTROYS = 4 };

/* What a listener's handler does with a request. */
enum { ACCEPTS, REJECTS, FAILS, DEFERS };

enum { ANY, ETH0, ETH1, ETH2, LOOPBACK, ABSENT, NO_ROUTE, ANY6, ETH0_6, GROUP };

enum { CM_TIMEOUT_MS = 200, CM_PORT = 4420 };

static DECLARE_WAIT_QUEUE_HEAD(phase_changed);

static struct sockaddr_storage address_of(int place, int port)
{
	static const u32 addresses[] = {
		[ETH0] = 0xc0000201,   [ETH1] = 0xc0000202,
		[ETH2] = 0xc0000203,   [LOOPBACK] = 0x7f000001,
		[ABSENT] = 0xc000024d, [NO_ROUTE] = 0xcb007101,
		[GROUP] = 0xe0000181
	};
	struct sockaddr_storage address = {};
	struct sockaddr_in6 *six = (struct sockaddr_in6 *)&address;
	struct net_device *eth0;

	if (place != ANY6 && place != ETH0_6) {
		*(struct sockaddr_in *)&address = (struct sockaddr_in){
			AF_INET, htons(port), { htonl(addresses[place]) }
		};
		return address;
	}
	*six = (struct sockaddr_in6){ AF_INET6, htons(port) };
	eth0 = place == ETH0_6 ? dev_get_by_name(&init_net, "eth0") : NULL;
	if (eth0) {
		six->sin6_addr.s6_addr32[0] = htonl(0xfe800000);
		addrconf_addr_eui48(six->sin6_addr.s6_addr + 8, eth0->dev_addr);
		six->sin6_scope_id = eth0->ifindex;
	}
	dev_put(eth0);
	return address;
}

static void set_phase(struct object *id, int phase)
{
	atomic_xchg(&id->phase, phase);
	wake_up(&phase_changed);
}

/* After a call that went well, unless an event has come meanwhile. */
static void leave_busy(struct object *id, int phase)
{
	atomic_cmpxchg(&id->phase, BUSY, phase);
}

/* Waits a little for what is under way. If it says true, the caller has the id, and the next call. */
static bool take_turn(struct object *id, int phase, int other_phase)
{
	const bool awaits_peer = phase == CONNECTED || phase == REQUESTED;

	wait_event_timeout(phase_changed,
			   atomic_read(&id->life) == EMPTY ?
				   !awaits_peer :
				   atomic_read(&id->phase) != BUSY &&
					   atomic_read(&id->phase) !=
						   CONNECTING,
			   HZ / 10);
	if (!get(id))
		return false;
	if (atomic_cmpxchg(&id->phase, phase, BUSY) == phase ||
	    atomic_cmpxchg(&id->phase, other_phase, BUSY) == other_phase)
		return true;
	put(id);
	return false;
}

static struct rdma_conn_param terms(void)
{
	static const char greeting[16] = "hello";

	return (struct rdma_conn_param){ greeting,
					 sizeof(greeting),
					 .responder_resources = 2,
					 .initiator_depth = 2,
					 .retry_count = 2,
					 .rnr_retry_count = 2 };
}

/* The id keeps its QP, which outlasts it. */
static int give_qp(struct object *id)
{
	struct object *qp = &all.qps[id->qp_slot],
		      *device = ib_get_client_data(id->id->device, &client);
	struct ib_qp_init_attr attr;

	if (!device || !reserve(qp, device))
		return -EBUSY;
	if (equip_qp(qp, &attr, id->qp_slot % 2, false)) {
		attr.qp_type = id->id->qp_type;
		qp->qp = rdma_create_qp(id->id, device->pd, &attr) ? NULL :
								     id->id->qp;
	}
	if (!qp->qp) {
		vacate(qp);
		return -ENOMEM;
	}
	qp->id = id->id;
	qp->destroy = free_qp;
	qp->started = true;
	WRITE_ONCE(id->device, device);
	keep(id, qp);
	atomic_set_release(&qp->life, IDLE + 1);
	return 0;
}

static void free_id(struct object *id)
{
	rdma_destroy_id(id->id);
}

static int accept_request(struct object *id)
{
	struct rdma_conn_param accepted = terms();
	int error = give_qp(id) ?: rdma_accept(id->id, &accepted);

	leave_busy(id, error ? FINISHED : CONNECTING);
	return error;
}

static int take_request(struct object *listener, struct rdma_cm_id *new_id)
{
	struct object *id = all.ids + IDS - 1;

	if (listener->answer == FAILS)
		return -ECONNREFUSED;
	while (!reserve(id, NULL)) {
		if (id-- == all.ids)
			return -ENOMEM;
	}
	id->id = new_id;
	id->manner = listener->manner;
	id->qp_slot = listener->qp_slot;
	new_id->context = id;
	if (listener->answer == REJECTS ||
	    (listener->answer == ACCEPTS && accept_request(id))) {
		rdma_reject(new_id, "no", 2, IB_CM_REJ_CONSUMER_DEFINED);
		set_phase(id, FINISHED);
	} else if (listener->answer == DEFERS) {
		set_phase(id, REQUESTED);
	}
	publish(id, new_id, free_id);
	wake_up(&phase_changed);
	return 0;
}

/* A handler that gives an error has the core destroy the id, which it may do only if nobody else has the id. */
static int finish(struct object *id, bool destroys)
{
	set_phase(id, FINISHED);
	if (!destroys || !claim(&id->life))
		return 0;
	vacate(id);
	return 1;
}

static int on_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct rdma_conn_param asked = terms();
	struct object *id = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return take_request(id, cm_id);
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (!(id->manner & GOES_ON))
			set_phase(id, HAS_ADDRESS);
		else if (rdma_resolve_route(cm_id, CM_TIMEOUT_MS))
			break;
		return 0;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (!(id->manner & GOES_ON))
			set_phase(id, HAS_ROUTE);
		else if (give_qp(id) || rdma_connect_locked(cm_id, &asked))
			break;
		leave_busy(id, CONNECTING);
		return 0;
	case RDMA_CM_EVENT_ESTABLISHED:
		rdma_read_gids(cm_id, &(union ib_gid){}, &(union ib_gid){});
		set_phase(id, CONNECTED);
		return 0;
	case RDMA_CM_EVENT_DISCONNECTED:
		if (id->manner & HANGS_UP)
			rdma_disconnect(cm_id);
		break;
	case RDMA_CM_EVENT_REJECTED:
		WARN_ON(!rdma_reject_msg(cm_id, event->status));
		rdma_consumer_reject_data(cm_id, event,
					  &asked.private_data_len);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		if (finish(id, true))
			return 1;
		WRITE_ONCE(id->doomed, true);
		schedule_work(&reaper);
		return 0;
	case RDMA_CM_EVENT_MULTICAST_JOIN:
	case RDMA_CM_EVENT_MULTICAST_ERROR:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return 0;
	default:
		break;
	}
	return finish(id, id->manner & DESTROYS);
}

static void create_id(int number, int port_space, int manner, int qp)
{
	struct object *id = &all.ids[number];

	if (!reserve(id, NULL))
		return;
	id->manner = manner;
	id->qp_slot = qp;
	atomic_set(&id->phase, FRESH);
	id->id = rdma_create_id(&init_net, on_cm_event, id, port_space,
				port_space == RDMA_PS_TCP ? IB_QPT_RC :
							    IB_QPT_UD);
	publish(id, id->id, free_id);
}

static void set_id_options(int number, int value)
{
	struct object *id = &all.ids[number];

	if (!take_turn(id, FRESH, FRESH))
		return;
	rdma_set_service_type(id->id, value);
	rdma_set_reuseaddr(id->id, value);
	rdma_set_afonly(id->id, value);
	if (id->id->qp_type == IB_QPT_RC) {
		rdma_set_ack_timeout(id->id, 8 + value);
		rdma_set_min_rnr_timer(id->id, value);
	}
	leave_busy(id, FRESH);
	put(id);
}

static void bind_id(int number, int place, int port)
{
	struct sockaddr_storage address = address_of(place, port);
	struct object *id = &all.ids[number];

	if (!take_turn(id, FRESH, FRESH))
		return;
	leave_busy(id, rdma_bind_addr(id->id, (struct sockaddr *)&address) ?
			       FRESH :
			       BOUND);
	put(id);
}

/* Makes and binds the id if need be. The ids of its requests take the slots from the last down. */
static void listen_at(int number, int place, int answer, int manner, int qp)
{
	struct object *id = &all.ids[number];

	create_id(number, RDMA_PS_TCP, manner, qp);
	bind_id(number, place, CM_PORT);
	if (!take_turn(id, BOUND, FRESH))
		return;
	id->answer = answer;
	leave_busy(id, rdma_listen(id->id, 2) ? FINISHED : LISTENING);
	put(id);
}

/* Makes the id if need be. */
static void resolve_address(int number, int place, int manner, int qp)
{
	struct sockaddr_storage address = address_of(place, CM_PORT);
	struct object *id = &all.ids[number];

	create_id(number, RDMA_PS_TCP, manner, qp);
	if (!take_turn(id, FRESH, BOUND))
		return;
	if (rdma_resolve_addr(id->id, NULL, (struct sockaddr *)&address,
			      CM_TIMEOUT_MS))
		leave_busy(id, FINISHED);
	put(id);
}

static void resolve_route(int number)
{
	struct object *id = &all.ids[number];

	if (!take_turn(id, HAS_ADDRESS, HAS_ADDRESS))
		return;
	if (rdma_resolve_route(id->id, CM_TIMEOUT_MS))
		leave_busy(id, FINISHED);
	put(id);
}

static void connect_id(int number)
{
	struct rdma_conn_param asked = terms();
	struct object *id = &all.ids[number];

	if (!take_turn(id, HAS_ROUTE, HAS_ROUTE))
		return;
	leave_busy(id, give_qp(id) || rdma_connect(id->id, &asked) ?
			       FINISHED :
			       CONNECTING);
	put(id);
}

static void answer_request(int number, int accepts)
{
	struct object *id = &all.ids[number];

	if (!take_turn(id, REQUESTED, REQUESTED))
		return;
	rdma_lock_handler(id->id);
	/* An event may have ended the request meanwhile. */
	if (atomic_read(&id->phase) == BUSY &&
	    (!accepts || accept_request(id))) {
		rdma_reject(id->id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
		leave_busy(id, FINISHED);
	}
	rdma_unlock_handler(id->id);
	put(id);
}

/* Waits until the id is connected. */
static void await_connection(int number, int notifies)
{
	struct object *id = &all.ids[number];

	/* Traffic may come before the last message does. */
	if (notifies && get(id)) {
		const int phase = atomic_read_acquire(&id->phase);

		if ((phase == CONNECTING || phase == CONNECTED) &&
		    id->id->qp_type == IB_QPT_RC &&
		    rdma_protocol_roce(id->id->device, 1))
			rdma_notify(id->id, IB_EVENT_COMM_EST);
		put(id);
	}
	if (!take_turn(id, CONNECTED, CONNECTED))
		return;
	leave_busy(id, CONNECTED);
	put(id);
}

static void disconnect_id(int number, int waits)
{
	struct object *id = &all.ids[number];

	if (waits)
		await_connection(number, false);
	if (!get(id))
		return;
	if (id->id->qp_type == IB_QPT_RC &&
	    (atomic_read_acquire(&id->phase) == CONNECTED ||
	     atomic_read_acquire(&id->phase) == CONNECTING))
		rdma_disconnect(id->id);
	put(id);
}

static void join_multicast(int number, int join_state, int leaves)
{
	struct sockaddr_storage group = address_of(GROUP, 0);
	struct object *id = &all.ids[number];

	create_id(number, RDMA_PS_UDP, WAITS, 0);
	bind_id(number, ETH0, 0);
	if (!take_turn(id, BOUND, HAS_ADDRESS))
		return;
	if (!rdma_join_multicast(id->id, (struct sockaddr *)&group, join_state,
				 NULL) &&
	    leaves)
		rdma_leave_multicast(id->id, (struct sockaddr *)&group);
	leave_busy(id, JOINED);
	put(id);
}

/* With @qp_first, an id that has come to its end has rdma_cm destroy its QP. */
static void destroy_id(int number, int qp_first)
{
	struct object *id = &all.ids[number], *qp;

	if (!claim(&id->life))
		return;
	qp = qp_first && atomic_read_acquire(&id->phase) == FINISHED ?
		     id->parents[0] :
		     NULL;
	if (qp && atomic_cmpxchg(&qp->life, IDLE + 1, CLAIMED) == IDLE + 1) {
		detach_qp(qp);
		rdma_destroy_qp(id->id);
		free_address_handles(qp);
		id->parents[0] = NULL;
		vacate(qp);
	}
	free_id(id);
	vacate(id);
}
