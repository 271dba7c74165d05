// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Races of Linux's that give the findings that a module's own mistake would. Only the mistake counts.
//
// with a tree: explore --device rxe --param case=unplug --schedules 1000 => clean; cma_release_dev()
// with a tree: explore --device rxe --param case=unplug --param bug=1 => warning, ...
// with a tree: explore --device siw --param case=late_request --schedules 1000 => clean; iw_cm drops
// with a tree: explore --device siw --param case=late_request --param bug=1 => leak; __rdma_create_id
// with a tree: explore --device rxe --param case=query --schedules 300 => clean; during rdma_resolve_addr()
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm.h>
#include <verbsim/devices.h>

#include "cases.h"

static struct sockaddr_in address = { AF_INET,
				      htons(7471),
				      { htonl(0xc0000201) } };
static struct rdma_cm_id *listener, *client;
static struct ib_device *device;
static DECLARE_COMPLETION(answered);

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (id == client)
		complete(&answered);
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	rdma_reject(id, NULL, 0, 0);
	return bug ? 0 : -EBUSY;
}

static struct rdma_cm_id *make_id(void)
{
	return rdma_create_id(&init_net, on_event, NULL, RDMA_PS_TCP,
			      IB_QPT_RC);
}

static void destroy_or_unplug(long unplugs)
{
	if (unplugs)
		EXPECT(!verbsim_unplug(device));
	else
		rdma_destroy_id(listener);
}

static void unplug(void)
{
	listener = make_id();
	EXPECT(!rdma_bind_addr(listener, (struct sockaddr *)&address));
	device = listener->device;
	if (bug)
		rdma_hold_gid_attr(listener->route.addr.dev_addr.sgid_attr);
	in_threads(2, destroy_or_unplug);
}

static void query_or_unplug(long unplugs)
{
	struct sockaddr_in nobody = { AF_INET, 0, { htonl(0xc0000263) } };

	if (unplugs) {
		EXPECT(!verbsim_unplug(device));
		return;
	}
	rdma_resolve_addr(client, NULL, (struct sockaddr *)&nobody, 500);
	wait_for_completion(&answered);
	rdma_destroy_id(client);
}

static void query(void)
{
	client = make_id();
	EXPECT(!rdma_bind_addr(client, (struct sockaddr *)&address));
	device = client->device;
	in_threads(2, query_or_unplug);
}

static void late_request(void)
{
	struct ib_qp_init_attr init = { .cap = { 1, 1, 1, 1 },
					.qp_type = IB_QPT_RC };
	struct ib_pd *pd;

	listener = make_id();
	client = make_id();
	EXPECT(!rdma_bind_addr(listener, (struct sockaddr *)&address) &&
	       !rdma_listen(listener, 1));
	EXPECT(!rdma_resolve_addr(client, NULL, (struct sockaddr *)&address,
				  1000));
	wait_for_completion(&answered);
	EXPECT(!rdma_resolve_route(client, 1000));
	wait_for_completion(&answered);
	pd = ib_alloc_pd(client->device, 0);
	init.send_cq = ib_alloc_cq(client->device, NULL, 2, 0, IB_POLL_DIRECT);
	init.recv_cq = init.send_cq;
	EXPECT(!rdma_create_qp(client, pd, &init));
	EXPECT(!rdma_connect(
		client, &(struct rdma_conn_param){ .private_data = "hello",
						   .private_data_len = 5 }));
	rdma_destroy_id(listener);
	wait_for_completion(&answered);
	rdma_destroy_qp(client);
	rdma_destroy_id(client);
	ib_free_cq(init.send_cq);
	ib_dealloc_pd(pd);
}

MODULE_OF_CASES(CASE(unplug), CASE(query), CASE(late_request));
