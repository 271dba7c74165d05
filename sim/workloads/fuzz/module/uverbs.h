/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* uverbs, from programs that may make any call in any order. The rings are rxe's, where a device has such. */

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/rdma_user_rxe.h>

#include "calls.h"

enum { RC = 2, UC, UD };

enum { RESET, INIT, RTR, RTS, SQD, SQE, ERR };

/* The bits of a QP's attribute mask. */
enum {
	STATE = 1 << 0,
	CUR_STATE = 1 << 1,
	SQD_NOTIFY = 1 << 2,
	ACCESS = 1 << 3,
	PKEY = 1 << 4,
	PORT = 1 << 5,
	QP_KEY = 1 << 6,
	PATH = 1 << 7,
	MTU = 1 << 8,
	ACK_TIMEOUT = 1 << 9,
	RETRY = 1 << 10,
	RNR_RETRY = 1 << 11,
	RQ_PSN = 1 << 12,
	READS_OUT = 1 << 13,
	ALTERNATE_PATH = 1 << 14,
	RNR_TIMER = 1 << 15,
	SQ_PSN = 1 << 16,
	READS_IN = 1 << 17,
	MIGRATION = 1 << 18,
	DESTINATION = 1 << 20,
};

enum { MEMORY_SIZE = 2 * PAGE, ALL_RIGHTS = 0x1f, USER_QKEY = 0x1234 };

struct ring {
	unsigned long address, size;
};

struct program {
	int verbs, events, channel, cm, device;
	unsigned long memory;
	__u32 pd, ah, ah_number, srq, cq[2];
	struct ring srq_ring;
	struct {
		__u32 handle, key;
	} mr[2], mw;
	struct {
		__u32 handle, number, peer, type;
		struct ring send, receive;
	} qp[3];
	__u32 id[4];
};

static struct program programs[2];

/* What any command gives back: the core's answer and then the driver's. */
struct answer {
	__u64 words[64];
};

/* A command of the older form, which has the address of its answer first if it has one. */
static long command(struct program *self, __u32 number, const void *body,
		    unsigned int size, void *answer, unsigned int answer_size)
{
	const unsigned int driver_room = 64;
	const __u64 place = scratch();
	struct {
		struct ib_uverbs_cmd_hdr header;
		__u64 body[40];
	} request = { { number, (sizeof(request.header) + size) / 4,
			answer_size ? (answer_size + driver_room) / 4 : 0 } };
	long result;

	__builtin_memcpy(request.body, body, size);
	if (answer_size) {
		store(place, &(struct answer){}, sizeof(struct answer));
		request.body[0] = place;
	}
	result = write_file(self->verbs, &request,
			    sizeof(request.header) + size);
	if (answer)
		load(answer, place, answer_size + driver_room);
	return result < 0;
}

static long extended_command(struct program *self, __u32 number,
			     const void *body, unsigned int size, void *answer,
			     unsigned int answer_size)
{
	const unsigned int driver_room = 64;
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr extension;
		__u64 body[40];
	} request = { { number | IB_USER_VERBS_CMD_FLAG_EXTENDED, size / 8,
			answer_size / 8 },
		      { answer_size ? scratch() : 0, 0,
			answer_size ? driver_room / 8 : 0 } };
	long result;

	__builtin_memcpy(request.body, body, size);
	result = write_file(self->verbs, &request,
			    sizeof(request.header) + sizeof(request.extension) +
				    size);
	if (answer)
		load(answer, request.extension.response,
		     answer_size + driver_room);
	return result < 0;
}

/* These two give 0 if it went well. ASK leaves the answer in `got`, and the driver's part in `got.driver`. */
#define TELL(self, number, type, fields...)           \
	command(self, IB_USER_VERBS_CMD_##number,     \
		&(struct ib_uverbs_##type){ fields }, \
		sizeof(struct ib_uverbs_##type), 0, 0)
#define ASK(self, number, type, fields...)            \
	command(self, IB_USER_VERBS_CMD_##number,     \
		&(struct ib_uverbs_##type){ fields }, \
		sizeof(struct ib_uverbs_##type), &got, sizeof(got.core))
#define ANSWER(type)                            \
	struct __attribute__((packed)) {        \
		struct ib_uverbs_##type core;   \
		union {                         \
			struct mminfo rings[2]; \
			__u32 number;           \
			char room[64];          \
		} driver;                       \
	} got = {}

static struct ring map_ring(struct program *self, struct mminfo where)
{
	return (struct ring){ where.size && where.size < 64 * PAGE ?
				      map(where.size, self->verbs - 1,
					  where.offset) :
				      0,
			      where.size };
}

static void unmap_ring(struct ring *ring)
{
	unsigned long address =
		__atomic_exchange_n(&ring->address, 0, __ATOMIC_RELAXED);

	if (address)
		syscall(__NR_munmap, address, ring->size);
}

static void produce(struct ring ring, const void *entry, unsigned long size)
{
	struct rxe_queue_buf head = {};

	if (!ring.address)
		return;
	load(&head, ring.address, sizeof(head));
	if (head.log2_elem_size > 12 ||
	    sizeof(head) + ((head.producer_index + 1UL)
			    << head.log2_elem_size) >
		    ring.size)
		return;
	store(ring.address + sizeof(head) +
		      (head.producer_index << head.log2_elem_size),
	      entry, size);
	head.producer_index = (head.producer_index + 1) & head.index_mask;
	store(ring.address +
		      __builtin_offsetof(struct rxe_queue_buf, producer_index),
	      &head.producer_index, 4);
}

static void allocate_pd(int program)
{
	struct program *self = &programs[program];
	ANSWER(alloc_pd_resp);

	if (!ASK(self, ALLOC_PD, alloc_pd))
		self->pd = got.core.pd_handle;
}

/* Opens the device, and makes a context and a PD. */
static void open_device(int program, int device)
{
	struct program *self = &programs[program];
	ANSWER(get_context_resp);
	char path[32];

	if (self->verbs)
		return;
	snprintf(path, sizeof(path), "/dev/infiniband/uverbs%d", device);
	self->verbs = open_file(path, O_RDWR);
	self->device = device;
	self->memory = self->memory ?: map(MEMORY_SIZE, -1, 0);
	if (!ASK(self, GET_CONTEXT, get_context))
		self->events = got.core.async_fd + 1;
	syscall(__NR_fcntl, self->events - 1L, (long)F_SETFL, (long)O_NONBLOCK);
	allocate_pd(program);
}

/* What exit() does. */
static void end_program(int program)
{
	struct program *self = &programs[program];

	for (int qp = 0; qp < 3; qp++) {
		unmap_ring(&self->qp[qp].send);
		unmap_ring(&self->qp[qp].receive);
	}
	unmap_ring(&self->srq_ring);
	close_file(&self->verbs);
	close_file(&self->events);
	close_file(&self->channel);
	close_file(&self->cm);
}

enum { VERBS_FILE, EVENT_FILE, CHANNEL_FILE, CM_FILE };

static void close_one_file(int program, int which)
{
	struct program *self = &programs[program];

	close_file(which == VERBS_FILE ? &self->verbs :
		   which == EVENT_FILE ? &self->events :
		   which == CM_FILE    ? &self->cm :
					 &self->channel);
}

static void read_events(int program)
{
	read_file(programs[program].events, 0,
		  sizeof(struct ib_uverbs_async_event_desc));
	read_file(programs[program].channel, 0,
		  sizeof(struct ib_uverbs_comp_event_desc));
}

static void query_user_device(int program, int port)
{
	struct program *self = &programs[program];

	command(self, IB_USER_VERBS_CMD_QUERY_DEVICE, &(__u64){ 0 }, 8, 0,
		sizeof(struct ib_uverbs_query_device_resp));
	command(self, IB_USER_VERBS_CMD_QUERY_PORT,
		&(struct ib_uverbs_query_port){ .port_num = port },
		sizeof(struct ib_uverbs_query_port), 0,
		sizeof(struct ib_uverbs_query_port_resp));
	extended_command(self, IB_USER_VERBS_EX_CMD_QUERY_DEVICE, &(__u64){ 0 },
			 8, 0, sizeof(struct ib_uverbs_ex_query_device_resp));
}

static void register_memory(int program, int mr, int offset, int size,
			    int rights)
{
	struct program *self = &programs[program];
	ANSWER(reg_mr_resp);

	if (!ASK(self, REG_MR, reg_mr, .start = self->memory + offset,
		 .length = size, .hca_va = self->memory + offset,
		 .pd_handle = self->pd, .access_flags = rights))
		self->mr[mr] = (typeof(self->mr[mr])){ got.core.mr_handle,
						       got.core.lkey };
}

/* @change: 1 for the addresses, 2 for the PD, 4 for the rights. */
static void register_again(int program, int mr, int change, int rights)
{
	struct program *self = &programs[program];
	ANSWER(rereg_mr_resp);

	ASK(self, REREG_MR, rereg_mr, .mr_handle = self->mr[mr].handle,
	    .flags = change, .start = self->memory, .length = PAGE,
	    .hca_va = self->memory, .pd_handle = self->pd,
	    .access_flags = rights);
}

static void allocate_window(int program, int type)
{
	struct program *self = &programs[program];
	ANSWER(alloc_mw_resp);

	if (!ASK(self, ALLOC_MW, alloc_mw, .pd_handle = self->pd,
		 .mw_type = type))
		self->mw =
			(typeof(self->mw)){ got.core.mw_handle, got.core.rkey };
}

static void create_channel(int program)
{
	struct program *self = &programs[program];
	ANSWER(create_comp_channel_resp);

	if (!self->channel &&
	    !ASK(self, CREATE_COMP_CHANNEL, create_comp_channel))
		self->channel = got.core.fd + 1;
	syscall(__NR_fcntl, self->channel - 1L, (long)F_SETFL,
		(long)O_NONBLOCK);
}

static void create_user_cq(int program, int cq, int entries, int extended)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_create_cq body = { .cqe = entries,
					       .comp_channel =
						       self->channel - 1 };
	ANSWER(ex_create_cq_resp);

	if (extended ? !extended_command(self, IB_USER_VERBS_EX_CMD_CREATE_CQ,
					 &body, sizeof(body), &got,
					 sizeof(got.core)) :
		       !ASK(self, CREATE_CQ, create_cq, .cqe = entries,
			    .comp_channel = self->channel - 1))
		self->cq[cq] = got.core.base.cq_handle;
}

enum { ARM, ARM_SOLICITED, POLL, SHRINK, GROW, MODERATE };

static void use_user_cq(int program, int cq, int use)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_modify_cq moderation = { self->cq[cq],
						     1,
						     { 1, 1 } };
	ANSWER(resize_cq_resp);

	if (use == ARM || use == ARM_SOLICITED)
		TELL(self, REQ_NOTIFY_CQ, req_notify_cq, self->cq[cq],
		     use == ARM_SOLICITED);
	else if (use == POLL)
		ASK(self, POLL_CQ, poll_cq, .cq_handle = self->cq[cq], .ne = 1);
	else if (use == MODERATE)
		extended_command(self, IB_USER_VERBS_EX_CMD_MODIFY_CQ,
				 &moderation, sizeof(moderation), 0, 0);
	else
		ASK(self, RESIZE_CQ, resize_cq, .cq_handle = self->cq[cq],
		    .cqe = use == GROW ? 100 : 1);
}

static void create_user_srq(int program, int extended)
{
	struct program *self = &programs[program];
	ANSWER(create_srq_resp);

	if (extended ?
		    ASK(self, CREATE_XSRQ, create_xsrq, .pd_handle = self->pd,
			.max_wr = 8, .max_sge = 1, .cq_handle = self->cq[0]) :
		    ASK(self, CREATE_SRQ, create_srq, .pd_handle = self->pd,
			.max_wr = 8, .max_sge = 1))
		return;
	self->srq = got.core.srq_handle;
	unmap_ring(&self->srq_ring);
	self->srq_ring = map_ring(self, got.driver.rings[0]);
}

/* @mask: 1 for the size, 2 for the limit. */
static void modify_user_srq(int program, int mask, int value)
{
	struct program *self = &programs[program];
	__u64 body[] = { self->srq | (__u64)mask << 32,
			 value | (__u64)value << 32, scratch() };
	ANSWER(query_srq_resp);

	command(self, IB_USER_VERBS_CMD_MODIFY_SRQ, body, sizeof(body), 0, 0);
	ASK(self, QUERY_SRQ, query_srq, .srq_handle = self->srq);
}

static void create_user_qp(int program, int qp, int type, int shares_queue,
			   int extended)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_create_qp body = {
		.pd_handle = self->pd,
		.send_cq_handle = self->cq[0],
		.recv_cq_handle = self->cq[qp % 2],
		.srq_handle = self->srq,
		.max_send_wr = 8,
		.max_recv_wr = 8,
		.max_send_sge = 1,
		.max_recv_sge = 1,
		.max_inline_data = 16,
		.qp_type = type,
		.is_srq = shares_queue,
	};
	__u64 older[sizeof(struct ib_uverbs_create_qp) / 8];
	ANSWER(ex_create_qp_resp);

	__builtin_memcpy(older + 1, &body, sizeof(older) - 8);
	if (extended) {
		if (extended_command(self, IB_USER_VERBS_EX_CMD_CREATE_QP,
				     &body, sizeof(body), &got,
				     sizeof(got.core)))
			return;
	} else {
		if (command(self, IB_USER_VERBS_CMD_CREATE_QP, older,
			    sizeof(older), &got, sizeof(got.core.base)))
			return;
		__builtin_memmove(&got.driver,
				  (char *)&got + sizeof(got.core.base),
				  sizeof(got.driver));
	}
	unmap_ring(&self->qp[qp].send);
	unmap_ring(&self->qp[qp].receive);
	self->qp[qp] =
		(typeof(self->qp[qp])){ got.core.base.qp_handle,
					got.core.base.qpn,
					0,
					type,
					map_ring(self, got.driver.rings[1]),
					map_ring(self, got.driver.rings[0]) };
}

/* The IPv4 address of the device's interface, as a GID. */
static void write_gid(__u8 *gid, int device)
{
	__builtin_memcpy(gid,
			 (__u8[16]){ [10] = 0xff, 0xff, 192, 0, 2, device + 1 },
			 16);
}

static void modify_user_qp(int program, int qp, int state, int mask,
			   int extended)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_modify_qp body = { {
		.dest = { .sgid_index = 1,
			  .hop_limit = 64,
			  .is_global = 1,
			  .port_num = 1 },
		.qp_handle = self->qp[qp].handle,
		.attr_mask = mask,
		.qkey = USER_QKEY,
		.dest_qp_num = self->qp[qp].peer & 0xffffff,
		.qp_access_flags = ALL_RIGHTS,
		.qp_state = state,
		.cur_qp_state = RTS,
		.path_mtu = 1,
		.en_sqd_async_notify = 1,
		.max_rd_atomic = 2,
		.max_dest_rd_atomic = 2,
		.min_rnr_timer = 1,
		.port_num = 1,
		.timeout = 10,
		.retry_cnt = 2,
		.rnr_retry = 2,
		.alt_port_num = 1,
	} };

	write_gid(body.base.dest.dgid, self->qp[qp].peer >> 24);
	body.base.alt_dest = body.base.dest;
	if (extended)
		extended_command(self, IB_USER_VERBS_EX_CMD_MODIFY_QP, &body,
				 sizeof(body), 0, 0);
	else
		command(self, IB_USER_VERBS_CMD_MODIFY_QP, &body.base,
			sizeof(body.base), 0, 0);
}

static void connect_user_qp(int program, int qp, int peer_program, int peer)
{
	const int type = programs[program].qp[qp].type;

	programs[program].qp[qp].peer = programs[peer_program].qp[peer].number |
					programs[peer_program].device << 24;
	modify_user_qp(program, qp, INIT,
		       STATE | PKEY | PORT | (type == UD ? QP_KEY : ACCESS), 0);
	modify_user_qp(
		program, qp, RTR,
		STATE | (type == UD ? 0 : PATH | MTU | DESTINATION | RQ_PSN) |
			(type == RC ? READS_IN | RNR_TIMER : 0),
		0);
	modify_user_qp(program, qp, RTS,
		       STATE | SQ_PSN |
			       (type == RC ? ACK_TIMEOUT | RETRY | RNR_RETRY |
						     READS_OUT :
					     0),
		       0);
}

static void create_user_ah(int program, int device)
{
	struct program *self = &programs[program];
	struct ib_uverbs_create_ah body = {
		.pd_handle = self->pd,
		.attr = { .grh = { .sgid_index = 1, .hop_limit = 64 },
			  .is_global = 1,
			  .port_num = 1 }
	};
	ANSWER(create_ah_resp);

	write_gid(body.attr.grh.dgid, device);
	if (command(self, IB_USER_VERBS_CMD_CREATE_AH, &body, sizeof(body),
		    &got, sizeof(got.core)))
		return;
	self->ah = got.core.ah_handle;
	self->ah_number = got.driver.number;
}

/* A context with all that traffic needs, and QPs 0 and 1 connected to each other. */
static void open_user_pair(int program, int device, int type, int shares_queue)
{
	open_device(program, device);
	create_channel(program);
	create_user_cq(program, 0, 16, 0);
	create_user_cq(program, 1, 16, 0);
	register_memory(program, 0, 0, MEMORY_SIZE, ALL_RIGHTS);
	if (shares_queue)
		create_user_srq(program, 0);
	if (type == UD)
		create_user_ah(program, device);
	create_user_qp(program, 0, type, 0, 0);
	create_user_qp(program, 1, type, shares_queue, 0);
	connect_user_qp(program, 0, program, 1);
	connect_user_qp(program, 1, program, 0);
}

static void query_user_qp(int program, int qp)
{
	struct program *self = &programs[program];
	ANSWER(query_qp_resp);

	ASK(self, QUERY_QP, query_qp, .qp_handle = self->qp[qp].handle,
	    .attr_mask = STATE | PATH);
}

static void join_user_group(int program, int qp, int joins)
{
	struct program *self = &programs[program];

	command(self,
		joins ? IB_USER_VERBS_CMD_ATTACH_MCAST :
			IB_USER_VERBS_CMD_DETACH_MCAST,
		&(struct ib_uverbs_attach_mcast){
			{ 0xff, 2, [15] = 1 }, self->qp[qp].handle, 0xc000 },
		sizeof(struct ib_uverbs_attach_mcast), 0, 0);
}

enum { REGION_0, REGION_1, WINDOW };

/* Opcodes that the oldest headers lack. */
enum { WR_FLUSH = 14, WR_ATOMIC_WRITE };

/* Through the ring. @target is the remote memory, or the key to invalidate. */
static void send_by_ring(int program, int qp, int opcode, int size, int target)
{
	struct program *self = &programs[program];
	const __u32 key =
		target == WINDOW ? self->mw.key : self->mr[target].key;
	const int is_atomic = opcode == IB_UVERBS_WR_ATOMIC_CMP_AND_SWP ||
			      opcode == IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD;
	const __u32 length = is_atomic || opcode == WR_ATOMIC_WRITE ? 8 : size;
	struct {
		struct rxe_send_wqe request;
		struct rxe_sge sge;
	} entry = {
		{ .wr = { .opcode = opcode,
			  .send_flags =
				  length == 8 && opcode == IB_UVERBS_WR_SEND ?
					  2 | 8 :
					  2,
			  .ex.invalidate_rkey = key },
		  .iova = self->memory + PAGE,
		  .dma = { .length = length, .resid = length, .num_sge = 1 } },
		{ self->memory, length, self->mr[0].key }
	};
	ANSWER(post_send_resp);

	if (self->qp[qp].type == UD)
		entry.request.wr.wr.ud = (typeof(entry.request.wr.wr.ud)){
			self->qp[qp].peer & 0xffffff, USER_QKEY,
			.ah_num = self->ah_number
		};
	else if (opcode == IB_UVERBS_WR_BIND_MW)
		entry.request.wr.wr.mw = (typeof(entry.request.wr.wr.mw)){
			self->memory, MEMORY_SIZE,  self->mr[target % 2].key,
			self->mw.key, self->mw.key, 0xe
		};
	else if (is_atomic)
		entry.request.wr.wr.atomic =
			(typeof(entry.request.wr.wr.atomic)){
				self->memory + PAGE, 1, 2, key
			};
	else
		entry.request.wr.wr.rdma =
			(typeof(entry.request.wr.wr.rdma)){ self->memory + PAGE,
							    key, length };
	produce(self->qp[qp].send, &entry, sizeof(entry));
	ASK(self, POST_SEND, post_send, .qp_handle = self->qp[qp].handle,
	    .wqe_size = sizeof(struct ib_uverbs_send_wr));
}

static void receive_by_ring(int program, int qp, int size)
{
	struct program *self = &programs[program];
	struct {
		struct rxe_recv_wqe request;
		struct rxe_sge sge;
	} entry = { { .dma = { .length = size, .resid = size, .num_sge = 1 } },
		    { self->memory + PAGE, size, self->mr[0].key } };

	produce(self->qp[qp].receive.address ? self->qp[qp].receive :
					       self->srq_ring,
		&entry, sizeof(entry));
}

static void send_by_call(int program, int qp, int opcode, int size)
{
	struct program *self = &programs[program];
	struct {
		struct ib_uverbs_post_send head;
		struct ib_uverbs_send_wr request;
		struct ib_uverbs_sge sge;
	} body = { { 0, self->qp[qp].handle, 1, 1, sizeof(body.request) },
		   { .num_sge = 1,
		     .opcode = opcode,
		     .wr.rdma = { self->memory, self->mr[0].key } },
		   { self->memory, size, self->mr[0].key } };

	if (self->qp[qp].type == UD)
		body.request.wr.ud = (typeof(body.request.wr.ud)){
			self->ah, self->qp[qp].peer & 0xffffff, USER_QKEY
		};
	command(self, IB_USER_VERBS_CMD_POST_SEND, &body, sizeof(body), 0,
		sizeof(struct ib_uverbs_post_send_resp));
}

static void receive_by_call(int program, int qp, int to_shared_queue)
{
	struct program *self = &programs[program];
	struct {
		struct ib_uverbs_post_recv head;
		struct ib_uverbs_recv_wr request;
		struct ib_uverbs_sge sge;
	} body = { { 0, to_shared_queue ? self->srq : self->qp[qp].handle, 1, 1,
		     sizeof(body.request) },
		   { .num_sge = 1 },
		   { self->memory, PAGE, self->mr[0].key } };

	command(self,
		to_shared_queue ? IB_USER_VERBS_CMD_POST_SRQ_RECV :
				  IB_USER_VERBS_CMD_POST_RECV,
		&body, sizeof(body), 0,
		sizeof(struct ib_uverbs_post_recv_resp));
}

/* Attributes 0 to 3 of a method: a handle, or room for a value or an answer, as the bits of @handles say. */
static void call_method(struct program *self, int object, int method,
			__u32 handle, int handles, int count)
{
	struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attributes[4];
	} request = { { sizeof(request.header) +
				count * sizeof(*request.attributes),
			object, method, count, .driver_id = RDMA_DRIVER_RXE } };

	for (int i = 0; i < count; i++)
		request.attributes[i] =
			handles >> i & 1 ?
				(struct ib_uverbs_attr){ i, .data = handle } :
				(struct ib_uverbs_attr){ i,
							 handle > 8 ? handle :
								      8,
							 .data = scratch() };
	syscall(__NR_ioctl, self->verbs - 1L, (long)RDMA_VERBS_IOCTL,
		lend(&request, sizeof(request)));
}

static void call_any_method(int program, int object, int method, int handle,
			    int shape)
{
	call_method(&programs[program], object, method, handle, shape >> 3,
		    shape & 7);
}

enum { PD, AH, MW, SRQ, MR_0, MR_1, CQ_0, CQ_1, QP_0, QP_1, QP_2 };

static void destroy_user_object(int program, int object)
{
	struct program *self = &programs[program];
	ANSWER(destroy_cq_resp);

	if (object == PD)
		TELL(self, DEALLOC_PD, dealloc_pd, self->pd);
	else if (object == AH)
		TELL(self, DESTROY_AH, destroy_ah, self->ah);
	else if (object == MW)
		TELL(self, DEALLOC_MW, dealloc_mw, self->mw.handle);
	else if (object == SRQ)
		ASK(self, DESTROY_SRQ, destroy_srq, .srq_handle = self->srq);
	else if (object < CQ_0)
		TELL(self, DEREG_MR, dereg_mr, self->mr[object - MR_0].handle);
	else if (object < QP_0)
		ASK(self, DESTROY_CQ, destroy_cq,
		    .cq_handle = self->cq[object - CQ_0]);
	else
		ASK(self, DESTROY_QP, destroy_qp,
		    .qp_handle = self->qp[object - QP_0].handle);
}

/* Any command, with @word in each field. */
static void send_any_command(int program, int number, int word, int extended)
{
	__u32 body[32];

	for (int i = 0; i < 32; i++)
		body[i] = word;
	(extended ? extended_command :
		    command)(&programs[program], number, body,
			     extended ? 32 : sizeof(body), 0, 256);
}
