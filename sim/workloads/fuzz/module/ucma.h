/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* rdma_cm, from programs that may make any call in any order. */

#include <linux/in.h>
#include <linux/in6.h>
#include <rdma/rdma_user_cm.h>

#include "uverbs.h"

enum {
	ANY_ADDRESS,
	AT_ETH0,
	AT_ETH1,
	AT_ETH2,
	AT_LOOPBACK,
	AT_NOBODY,
	UNROUTED,
	ANY_IPV6,
	IPV6_ETH0,
	IPV4_GROUP,
	IPV6_GROUP,
	GID_ETH0,
	ANY_GID
};

enum { FAMILY_INET = 2, FAMILY_INET6 = 10, FAMILY_IB = 27, USER_PORT = 4420 };

union socket_address {
	struct sockaddr_in four;
	struct sockaddr_in6 six;
	struct {
		__u16 family, pkey;
		__u32 flow;
		__u8 gid[16];
		__be64 service, service_mask, scope;
	} ib;
	struct __kernel_sockaddr_storage storage;
};

/* Gives its size. */
static int write_address(union socket_address *address, int place, int port)
{
	static const __u32 addresses[] = {
		[AT_ETH0] = 0xc0000201,	  [AT_ETH1] = 0xc0000202,
		[AT_ETH2] = 0xc0000203,	  [AT_LOOPBACK] = 0x7f000001,
		[AT_NOBODY] = 0xc000024d, [UNROUTED] = 0xcb007101,
		[IPV4_GROUP] = 0xe0000181
	};

	*address = (union socket_address){ .storage = {} };
	if (place == GID_ETH0 || place == ANY_GID) {
		address->ib = (typeof(address->ib)){
			FAMILY_IB, 0xffff,
			.service = __builtin_bswap64(RDMA_PS_TCP << 16 | port),
			.service_mask = ~0ULL
		};
		if (place == GID_ETH0)
			write_gid(address->ib.gid, 0);
		return sizeof(address->ib);
	}
	if (place != ANY_IPV6 && place != IPV6_ETH0 && place != IPV6_GROUP) {
		address->four = (struct sockaddr_in){
			FAMILY_INET,
			__builtin_bswap16(port),
			{ __builtin_bswap32(addresses[place]) }
		};
		return sizeof(address->four);
	}
	address->six =
		(struct sockaddr_in6){ FAMILY_INET6, __builtin_bswap16(port),
				       .sin6_scope_id = 2 };
	if (place == IPV6_ETH0)
		address->six.sin6_addr = (struct in6_addr){
			{ { 0xfe, 0x80, [11] = 0xff, 0xfe, [15] = 1 } }
		};
	else if (place == IPV6_GROUP)
		address->six.sin6_addr =
			(struct in6_addr){ { { 0xff, 0x0e, [15] = 1 } } };
	return sizeof(address->six);
}

static long cm_command(struct program *self, __u32 number, const void *body,
		       unsigned int size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char body[512];
	} request = { { number, size, PAGE } };

	if (!self->cm)
		self->cm = open_file("/dev/infiniband/rdma_cm", O_RDWR);
	__builtin_memcpy(request.body, body, size);
	return write_file(self->cm, &request, sizeof(request.header) + size) <
	       0;
}

#define CM(self, number, type, fields...)               \
	cm_command(self, RDMA_USER_CM_CMD_##number,     \
		   &(struct rdma_ucm_##type){ fields }, \
		   sizeof(struct rdma_ucm_##type))

static void create_user_id(int program, int id, int port_space)
{
	struct program *self = &programs[program];
	const __u64 answer = scratch();

	if (!CM(self, CREATE_ID, create_id, id + 1, answer, port_space,
		id == 2 ? UD : RC))
		load(&self->id[id], answer, 4);
}

static void bind_user_id(int program, int id, int place, int port,
			 int older_form)
{
	struct program *self = &programs[program];
	union socket_address address;
	const int size = write_address(&address, place, port);

	if (older_form)
		CM(self, BIND_IP, bind_ip, .addr = address.six,
		   .id = self->id[id]);
	else
		CM(self, BIND, bind, self->id[id], size,
		   .addr = address.storage);
}

static void listen_on_user_id(int program, int id, int backlog)
{
	CM(&programs[program], LISTEN, listen, programs[program].id[id],
	   backlog);
}

static void resolve_user_address(int program, int id, int place, int source,
				 int older_form)
{
	struct program *self = &programs[program];
	union socket_address from = { .storage = {} }, to;
	const int from_size =
		source == ANY_ADDRESS ? 0 : write_address(&from, source, 0);
	const int to_size = write_address(&to, place, USER_PORT);

	if (older_form)
		CM(self, RESOLVE_IP, resolve_ip, from.six, to.six, self->id[id],
		   200);
	else
		CM(self, RESOLVE_ADDR, resolve_addr, self->id[id], 200,
		   from_size, to_size, 0, from.storage, to.storage);
}

static void resolve_user_route(int program, int id)
{
	CM(&programs[program], RESOLVE_ROUTE, resolve_route,
	   programs[program].id[id], 200);
}

/* Waits a little for one. The id of a request becomes id 3. */
static void get_cm_event(int program)
{
	const __u32 connect_request = 4;
	struct program *self = &programs[program];

	for (int microseconds = 10; microseconds <= 100000;
	     microseconds *= 100) {
		const __u64 answer = scratch();
		struct rdma_ucm_event_resp event;

		if (!CM(self, GET_EVENT, get_event, answer)) {
			load(&event, answer, sizeof(event));
			if (event.event == connect_request)
				self->id[3] = event.id;
			return;
		}
		sleep_for(microseconds);
	}
}

/* Sleeps until there is one. */
static void wait_for_cm_event(int program)
{
	set_blocking(programs[program].cm, 1);
	get_cm_event(program);
	set_blocking(programs[program].cm, 0);
}

static struct rdma_ucm_conn_param user_terms(int program, int qp,
					     int private_size)
{
	return (struct rdma_ucm_conn_param){ programs[program].qp[qp].number,
					     .private_data_len = private_size,
					     .responder_resources = 1,
					     .initiator_depth = 1,
					     .retry_count = 2,
					     .rnr_retry_count = 2,
					     .valid = 1 };
}

static void connect_user_id(int program, int id, int qp, int private_size)
{
	CM(&programs[program], CONNECT, connect,
	   user_terms(program, qp, private_size), programs[program].id[id]);
}

/* With no terms, it confirms a connection that the peer has accepted. */
static void accept_user_id(int program, int id, int qp, int private_size,
			   int has_terms)
{
	struct rdma_ucm_conn_param terms =
		user_terms(program, qp, private_size);

	terms.valid = has_terms;
	CM(&programs[program], ACCEPT, accept, id + 1, terms,
	   programs[program].id[id]);
}

static void reject_user_id(int program, int id, int private_size, int reason)
{
	CM(&programs[program], REJECT, reject, programs[program].id[id],
	   private_size, reason);
}

static void disconnect_user_id(int program, int id)
{
	CM(&programs[program], DISCONNECT, disconnect,
	   programs[program].id[id]);
}

static void destroy_user_id(int program, int id)
{
	CM(&programs[program], DESTROY_ID, destroy_id, scratch(),
	   programs[program].id[id]);
}

/* Id 0 listens, and id 1 asks it for a connection. The request is then id 3. */
static void request_user_connection(int program, int place, int port_space)
{
	create_user_id(program, 0, port_space);
	bind_user_id(program, 0, place, USER_PORT, 0);
	listen_on_user_id(program, 0, 1);
	create_user_id(program, 1, port_space);
	resolve_user_address(program, 1, place == ANY_ADDRESS ? AT_ETH0 : place,
			     ANY_ADDRESS, 0);
	get_cm_event(program);
	resolve_user_route(program, 1);
	get_cm_event(program);
	connect_user_id(program, 1, 0, 8);
}

/* QPs 0 and 1 of a new context, connected through rdma_cm. */
static void connect_user_pair(int program, int device, int shares_queue)
{
	open_user_pair(program, device, RC, shares_queue);
	request_user_connection(program, AT_ETH0 + device, RDMA_PS_TCP);
	get_cm_event(program);
	accept_user_id(program, 3, 1, 8, 1);
	get_cm_event(program);
	if (!programs[program].is_siw)
		accept_user_id(program, 1, 0, 0, 0);
	get_cm_event(program);
}

/* @what is one of ucma's queries, or else asks for the route. */
static void query_user_id(int program, int id, int what)
{
	struct program *self = &programs[program];

	if (what > RDMA_USER_CM_QUERY_GID)
		CM(self, QUERY_ROUTE, query, scratch(), self->id[id]);
	else
		CM(self, QUERY, query, scratch(), self->id[id], what);
}

static void ask_for_qp_attributes(int program, int id, int state)
{
	CM(&programs[program], INIT_QP_ATTR, init_qp_attr, scratch(),
	   programs[program].id[id], state);
}

/* @event: 4 says that traffic has come, and 6 that the path has migrated. */
static void notify_user_id(int program, int id, int event)
{
	CM(&programs[program], NOTIFY, notify, programs[program].id[id], event);
}

static void set_user_id_option(int program, int id, int option, int value)
{
	const int size = option == RDMA_OPTION_ID_TOS ||
					 option == RDMA_OPTION_ID_ACK_TIMEOUT ?
				 1 :
				 4;

	CM(&programs[program], SET_OPTION, set_option, lend(&value, 4),
	   programs[program].id[id], RDMA_OPTION_ID, option, size);
}

static void set_user_path(int program, int id)
{
	struct ib_path_rec_data path = { IB_PATH_GMP | IB_PATH_PRIMARY |
					 IB_PATH_BIDIRECTIONAL };

	write_gid((__u8 *)(path.path_rec + 2), 0);
	write_gid((__u8 *)(path.path_rec + 6), 0);
	CM(&programs[program], SET_OPTION, set_option,
	   lend(&path, sizeof(path)), programs[program].id[id], RDMA_OPTION_IB,
	   RDMA_OPTION_IB_PATH, sizeof(path));
}

static void join_user_multicast(int program, int id, int place, int flags,
				int older_form)
{
	struct program *self = &programs[program];
	union socket_address group;
	const int size = write_address(&group, place, 0);

	if (older_form)
		CM(self, JOIN_IP_MCAST, join_ip_mcast, scratch(), 1, group.six,
		   self->id[id]);
	else
		CM(self, JOIN_MCAST, join_mcast, scratch(), 1, self->id[id],
		   size, flags, group.storage);
}

static void leave_user_multicast(int program, int membership)
{
	CM(&programs[program], LEAVE_MCAST, destroy_id, scratch(), membership);
}

/* The id moves to the other program's file. */
static void migrate_user_id(int program, int id)
{
	struct program *self = &programs[program],
		       *other = &programs[1 - program];

	if (!CM(other, MIGRATE_ID, migrate_id, scratch(), self->id[id],
		self->cm - 1))
		other->id[id] = self->id[id];
}
