/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* uverbs' objects, from programs that may make any call in any order. */

#include "user_cq.h"

static void allocate_pd(int program)
{
	struct program *self = &programs[program];
	ANSWER(alloc_pd_resp);

	if (ASK(self, ALLOC_PD, alloc_pd))
		return;
	self->old_pd = self->pd;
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
	/* It alone gives its number with a context. */
	self->is_siw = !!got.driver.number;
	set_blocking(self->events, 0);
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
	unmap_ring(&self->cq_ring[0]);
	unmap_ring(&self->cq_ring[1]);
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

/* Sleeps until there is one. */
static void wait_for_event(int program, int which)
{
	const int file = which == EVENT_FILE ? programs[program].events :
					       programs[program].channel;

	set_blocking(file, 1);
	read_file(file, 0, sizeof(struct ib_uverbs_async_event_desc));
	set_blocking(file, 0);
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
	const struct {
		struct ib_uverbs_reg_mr core;
		struct siw_ureq_reg_mr siw;
	} body = { { .start = self->memory + offset,
		     .length = size,
		     .hca_va = self->memory + offset,
		     .pd_handle = self->pd,
		     .access_flags = rights } };
	ANSWER(reg_mr_resp);

	if (!command(self, IB_USER_VERBS_CMD_REG_MR, &body,
		     self->is_siw ? sizeof(body) : sizeof(body.core), &got,
		     sizeof(got.core)))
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
	self->srq_ring = self->is_siw ?
				 map_siw_ring(self, got.driver.siw_srq.srq_key,
					      got.driver.siw_srq.num_rqe,
					      sizeof(struct siw_rqe)) :
				 map_ring(self, got.driver.rings[0]);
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

/* @answer is the driver's part. */
static void keep_qp(struct program *self, int qp, __u32 handle, __u32 number,
		    int type, const void *answer)
{
	typeof(*self->qp) made = { handle, number, 0, type };
	union {
		struct mminfo rxe[2];
		struct siw_uresp_create_qp siw;
	} rings;

	__builtin_memcpy(&rings, answer, sizeof(rings));
	unmap_ring(&self->qp[qp].send);
	unmap_ring(&self->qp[qp].receive);
	if (self->is_siw) {
		made.send =
			map_siw_ring(self, rings.siw.sq_key, rings.siw.num_sqe,
				     sizeof(struct siw_sqe));
		/* With a shared queue it still gives a size, and the key of the first CQ. */
		if (rings.siw.rq_key)
			made.receive = map_siw_ring(self, rings.siw.rq_key,
						    rings.siw.num_rqe,
						    sizeof(struct siw_rqe));
	} else {
		made.send = map_ring(self, rings.rxe[1]);
		made.receive = map_ring(self, rings.rxe[0]);
	}
	self->qp[qp] = made;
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
	keep_qp(self, qp, got.core.base.qp_handle, got.core.base.qpn, type,
		&got.driver);
}

/* The IPv4 address of the device's interface, as a GID. */
static void write_gid(__u8 *gid, int device)
{
	__builtin_memcpy(gid,
			 (__u8[16]){ [10] = 0xff, 0xff, 192, 0, 2, device + 1 },
			 16);
}

enum {
	USUAL,
	MANY_READS,
	ONE_READ,
	NO_READS,
	LARGE_MTU,
	LAST_PSNS,
	PATIENT,
	NO_RETRIES,
	FLUSHES
};

static void modify_user_qp(int program, int qp, int state, int mask,
			   int extended)
{
	struct program *self = &programs[program];
	const int terms = self->qp[qp].terms;
	const int reads = terms == NO_READS   ? 0 :
			  terms == ONE_READ   ? 1 :
			  terms == MANY_READS ? 15 :
						2;
	struct ib_uverbs_ex_modify_qp body = { {
		.dest = { .sgid_index = 1,
			  .hop_limit = 64,
			  .is_global = 1,
			  .port_num = 1 },
		.qp_handle = self->qp[qp].handle,
		.attr_mask = mask,
		.qkey = USER_QKEY,
		.dest_qp_num = self->qp[qp].peer & 0xffffff,
		.qp_access_flags = ALL_RIGHTS | (terms == FLUSHES ? 0x300 : 0),
		.qp_state = state,
		.cur_qp_state = RTS,
		.rq_psn = terms == LAST_PSNS ? 0xfffffe : 0,
		.sq_psn = terms == LAST_PSNS ? 0xfffffe : 0,
		.path_mtu = terms == LARGE_MTU ? 3 : 1,
		.en_sqd_async_notify = 1,
		.max_rd_atomic = reads,
		.max_dest_rd_atomic = reads,
		.min_rnr_timer = terms == PATIENT ? 20 : 1,
		.port_num = 1,
		.timeout = terms == PATIENT ? 0 : 10,
		.retry_cnt = terms == NO_RETRIES ? 0 : 2,
		.rnr_retry = terms == NO_RETRIES ? 0 :
			     terms == PATIENT	 ? 6 :
						   2,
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

enum { ANEW, WHILE_DRAINED, AT_ONCE };

/* Gives a QP other attributes. To connect it anew, QPs 0 and 1 are reset and paired. */
static void change_terms(int program, int qp, int terms, int how)
{
	const int mask = READS_IN | READS_OUT | RNR_TIMER | ACK_TIMEOUT |
			 RETRY | RNR_RETRY;

	programs[program].qp[qp].terms = terms;
	if (how == AT_ONCE) {
		modify_user_qp(program, qp, RTS, mask, 0);
	} else if (how == WHILE_DRAINED) {
		modify_user_qp(program, qp, SQD, STATE, 0);
		sleep_for(100);
		modify_user_qp(program, qp, SQD, STATE | mask, 0);
		modify_user_qp(program, qp, RTS, STATE, 0);
	} else {
		for (int end = 0; end < 2; end++) {
			programs[program].qp[end].terms = terms;
			modify_user_qp(program, end, RESET, STATE, 0);
			connect_user_qp(program, end, program, 1 - end);
		}
	}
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
	/* iWARP's are connected through rdma_cm. */
	if (programs[program].is_siw)
		return;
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

enum { PD, AH, MW, SRQ, MR_0, MR_1, CQ_0, CQ_1, QP_0, QP_1, QP_2, OLD_PD };

static void destroy_user_object(int program, int object)
{
	struct program *self = &programs[program];
	ANSWER(destroy_cq_resp);

	if (object == PD)
		TELL(self, DEALLOC_PD, dealloc_pd, self->pd);
	else if (object == OLD_PD)
		TELL(self, DEALLOC_PD, dealloc_pd, self->old_pd);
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

/* As a tidy program does before it ends. The files stay open. */
static void destroy_user_objects(int program)
{
	static const int order[] = { QP_0, QP_1, QP_2, SRQ,  AH, MW,
				     MR_0, MR_1, CQ_0, CQ_1, PD, OLD_PD };

	for (int i = 0; i < sizeof(order) / sizeof(*order); i++)
		destroy_user_object(program, order[i]);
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
