/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A program's traffic. The rings are rxe's or siw's, where a device has such. */

#include "uverbs.h"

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

/* siw's rings have no head: an entry's flags say that it is there. */
static void produce_for_siw(struct ring *ring, const void *entry,
			    unsigned long size)
{
	if (ring->address && ring->entries)
		store(ring->address + ring->next++ % ring->entries * size,
		      entry, size);
}

enum { REGION_0, REGION_1, WINDOW };

/* Opcodes that the oldest headers lack. */
enum { WR_FLUSH = 14, WR_ATOMIC_WRITE };

static void send_for_siw(struct program *self, int qp, int opcode, int size,
			 __u32 key)
{
	struct siw_sqe entry = {
		.flags = SIW_WQE_VALID | SIW_WQE_SIGNALLED |
			 (size == 8 ? SIW_WQE_INLINE : 0),
		.num_sge = 1,
		.opcode = opcode == IB_UVERBS_WR_RDMA_WRITE ?
				  SIW_OP_WRITE :
			  opcode == IB_UVERBS_WR_RDMA_READ ?
				  SIW_OP_READ :
			  opcode == IB_UVERBS_WR_SEND_WITH_INV ?
				  SIW_OP_SEND_REMOTE_INV :
			  opcode == IB_UVERBS_WR_SEND ? SIW_OP_SEND :
							opcode,
		.rkey = key,
		.raddr = self->memory + PAGE,
		.sge = { { self->memory, size, self->mr[0].key } }
	};

	produce_for_siw(&self->qp[qp].send, &entry, sizeof(entry));
}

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
			self->memory,
			size ? MEMORY_SIZE : 0,
			self->mr[target % 2].key,
			self->mw.key,
			self->mw.key,
			0xe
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
	if (self->is_siw)
		send_for_siw(self, qp, opcode, size, key);
	else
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
	const struct siw_rqe for_siw = { .flags = SIW_WQE_VALID,
					 .num_sge = 1,
					 .sge = { { self->memory + PAGE, size,
						    self->mr[0].key } } };
	struct ring *ring = self->qp[qp].receive.address ?
				    &self->qp[qp].receive :
				    &self->srq_ring;

	if (self->is_siw)
		produce_for_siw(ring, &for_siw, sizeof(for_siw));
	else
		produce(*ring, &entry, sizeof(entry));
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
