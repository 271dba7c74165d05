/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A program's traffic. The rings are rxe's or siw's, where a device has such. */

#include "uverbs.h"

/* What a driver has to check in an entry. rxe keeps its progress there too. */
enum {
	NO_FIELD,
	SGE_COUNT,
	SGE_LENGTH,
	SGE_KEY,
	TOTAL_LENGTH,
	RESIDUE,
	CURRENT_SGE,
	SGE_OFFSET,
	SEND_OPCODE,
	SEND_FLAGS,
	SEND_STATE,
	SEND_MASK,
	REMOTE_KEY,
	BOUND_KEY
};

static struct {
	int field, value;
} bad_entry;

/* The next entry that has the field gets this value in it. A key has those bits flipped, so it may be only stale. */
static void spoil_next_entry(int field, int value)
{
	bad_entry = (typeof(bad_entry)){ field, value };
}

static __u32 unless_spoilt(int field, __u32 value)
{
	if (bad_entry.field != field)
		return value;
	bad_entry.field = NO_FIELD;
	return bad_entry.value;
}

static void spoil_for_rxe(struct rxe_dma_info *dma, struct rxe_sge *sge)
{
	dma->num_sge = unless_spoilt(SGE_COUNT, dma->num_sge);
	dma->length = unless_spoilt(TOTAL_LENGTH, dma->length);
	dma->resid = unless_spoilt(RESIDUE, dma->resid);
	dma->cur_sge = unless_spoilt(CURRENT_SGE, dma->cur_sge);
	dma->sge_offset = unless_spoilt(SGE_OFFSET, dma->sge_offset);
	sge->length = unless_spoilt(SGE_LENGTH, sge->length);
	sge->lkey ^= unless_spoilt(SGE_KEY, 0);
}

static void spoil_for_siw(__u8 *count, struct siw_sge *sge)
{
	*count = unless_spoilt(SGE_COUNT, *count);
	sge->length = unless_spoilt(SGE_LENGTH, sge->length);
	sge->lkey ^= unless_spoilt(SGE_KEY, 0);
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

	spoil_for_siw(&entry.num_sge, entry.sge);
	entry.opcode = unless_spoilt(SEND_OPCODE, entry.opcode);
	entry.flags = unless_spoilt(SEND_FLAGS, entry.flags);
	produce_for_siw(&self->qp[qp].send, &entry, sizeof(entry));
}

/* Through the ring. @target is the remote memory, or the key to invalidate. */
static void send_by_ring(int program, int qp, int opcode, int size, int target)
{
	struct program *self = &programs[program];
	const __u32 key =
		(target == WINDOW ? self->mw.key : self->mr[target].key) ^
		unless_spoilt(REMOTE_KEY, 0);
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
			self->mr[target % 2].key ^ unless_spoilt(BOUND_KEY, 0),
			self->mw.key,
			self->mw.key,
			0xe
		};
	else if (opcode == WR_FLUSH)
		/* Its length, its key and its type, which the oldest headers have no names for. */
		entry.request.wr.wr.atomic =
			(typeof(entry.request.wr.wr.atomic)){
				self->memory + PAGE, length | (__u64)key << 32,
				1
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
	if (self->is_siw) {
		send_for_siw(self, qp, opcode, size, key);
	} else {
		struct rxe_send_wqe *request = &entry.request;

		spoil_for_rxe(&request->dma, &entry.sge);
		request->wr.opcode = unless_spoilt(SEND_OPCODE, opcode);
		request->wr.send_flags =
			unless_spoilt(SEND_FLAGS, request->wr.send_flags);
		request->state = unless_spoilt(SEND_STATE, 0);
		request->mask = unless_spoilt(SEND_MASK, 0);
		produce(self->qp[qp].send, &entry, sizeof(entry));
	}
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
	struct siw_rqe for_siw = { .flags = SIW_WQE_VALID,
				   .num_sge = 1,
				   .sge = { { self->memory + PAGE, size,
					      self->mr[0].key } } };
	struct ring *ring = self->qp[qp].receive.address ?
				    &self->qp[qp].receive :
				    &self->srq_ring;

	if (self->is_siw) {
		spoil_for_siw(&for_siw.num_sge, for_siw.sge);
		produce_for_siw(ring, &for_siw, sizeof(for_siw));
	} else {
		spoil_for_rxe(&entry.request.dma, &entry.sge);
		produce(*ring, &entry, sizeof(entry));
	}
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
