// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connections through rdma_cm, from the device to its own address. */
#include <rdma/rdma_cm.h>

#include "conform.h"

#define RESOLVE_TIMEOUT_MS 2000

static u8 address[4] = { 192, 0, 2, 1 };
module_param_array(address, byte, NULL, 0);
MODULE_PARM_DESC(address, "The device's IPv4 address (default: 192,0,2,1)");

static struct sockaddr_in address_at(__be16 port)
{
	struct sockaddr_in socket = { .sin_family = AF_INET, .sin_port = port };

	memcpy(&socket.sin_addr, address, sizeof(address));
	return socket;
}

static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct link *link = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		link = link->child;
		if (link->events)
			return -ECONNREFUSED;
		link->id = id;
		id->context = link;
	}
	if (param->private_data && param->private_data_len) {
		link->private_data_len = min_t(size_t, param->private_data_len,
					       sizeof(link->private_data));
		memcpy(link->private_data, param->private_data,
		       link->private_data_len);
	}
	smp_mb__before_atomic();
	set_bit(event->event, &link->events);
	return 0;
}

static struct link *make_link(void)
{
	return keep(KEPT_LINK, allocate(sizeof(struct link)));
}

static void create_id(struct link *link)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, on_cm_event, link,
					       RDMA_PS_TCP, IB_QPT_RC);

	CHECK(!IS_ERR(id), "rdma_create_id() failed with %ld", PTR_ERR(id));
	link->id = id;
}

void destroy_link(struct link *link)
{
	if (link->id)
		rdma_destroy_id(link->id);
}

void expect_link_event(struct link *link, int event)
{
	CHECK(eventually(test_bit(event, &link->events)),
	      "rdma_cm's event \"%s\" did not come (those that did: %#lx)",
	      rdma_event_msg(event), link->events);
	smp_rmb();
}

struct link *listen_link(void)
{
	struct sockaddr_in any_port = address_at(0);
	/* Made first, so that it outlasts the listener which fills it in. */
	struct link *child = make_link();
	struct link *listener = make_link();

	listener->child = child;
	create_id(listener);
	CHECK_OK(rdma_bind_addr(listener->id, (struct sockaddr *)&any_port));
	CHECK(listener->id->device == dut.device,
	      "the address %pI4 is not the device's", address);
	CHECK_OK(rdma_listen(listener->id, 4));
	return listener;
}

void resolve_link(struct end *end, struct link *listener)
{
	struct sockaddr_in *bound = (void *)&listener->id->route.addr.src_addr;
	struct sockaddr_in destination = address_at(bound->sin_port);
	struct link *link = make_link();

	create_id(link);
	CHECK_OK(rdma_resolve_addr(link->id, NULL,
				   (struct sockaddr *)&destination,
				   RESOLVE_TIMEOUT_MS));
	expect_link_event(link, RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK_OK(rdma_resolve_route(link->id, RESOLVE_TIMEOUT_MS));
	expect_link_event(link, RDMA_CM_EVENT_ROUTE_RESOLVED);
	end->link = link;
	create_qp(end);
}

void take_request(struct end *end, struct link *listener)
{
	expect_link_event(listener->child, RDMA_CM_EVENT_CONNECT_REQUEST);
	end->link = listener->child;
	create_qp(end);
}

struct ib_qp *create_link_qp(struct end *end, struct ib_qp_init_attr *init)
{
	int error = rdma_create_qp(end->link->id, end->pd, init);

	return error ? ERR_PTR(error) : end->link->id->qp;
}

void destroy_link_qp(struct link *link)
{
	rdma_destroy_qp(link->id);
}

void usual_conn_param(struct rdma_conn_param *param)
{
	u8 reads = min3(dut.attrs->max_qp_init_rd_atom,
			dut.attrs->max_qp_rd_atom, 2);

	*param = (struct rdma_conn_param){
		.responder_resources = reads,
		.initiator_depth = reads,
		.retry_count = 7,
		.rnr_retry_count = 7,
	};
}

int accept_link(struct end *end, struct rdma_conn_param *param)
{
	int error;

	rdma_lock_handler(end->link->id);
	error = rdma_accept(end->link->id, param);
	rdma_unlock_handler(end->link->id);
	return error;
}

void connect_by_cm(struct end *active, struct end *passive)
{
	struct link *listener = listen_link();
	struct rdma_conn_param param;

	usual_conn_param(&param);
	resolve_link(active, listener);
	CHECK_OK(rdma_connect(active->link->id, &param));
	take_request(passive, listener);
	CHECK_OK(accept_link(passive, &param));
	expect_link_event(active->link, RDMA_CM_EVENT_ESTABLISHED);
	expect_link_event(passive->link, RDMA_CM_EVENT_ESTABLISHED);
}
