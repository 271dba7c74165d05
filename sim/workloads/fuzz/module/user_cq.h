/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A program's completion queues, and their channel. */

#include "commands.h"

static void create_channel(int program)
{
	struct program *self = &programs[program];
	ANSWER(create_comp_channel_resp);

	if (!self->channel &&
	    !ASK(self, CREATE_COMP_CHANNEL, create_comp_channel))
		self->channel = got.core.fd + 1;
	set_blocking(self->channel, 0);
}

/* @answer is the driver's part. */
static void keep_cq_answer(struct program *self, int cq, const void *answer)
{
	unmap_ring(&self->cq_ring[cq]);
	__builtin_memcpy(&self->cq_answer[cq], answer,
			 sizeof(*self->cq_answer));
}

static void create_user_cq(int program, int cq, int entries, int extended)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_create_cq body = { .cqe = entries,
					       .comp_channel =
						       self->channel - 1 };
	ANSWER(ex_create_cq_resp);

	if (extended ? extended_command(self, IB_USER_VERBS_EX_CMD_CREATE_CQ,
					&body, sizeof(body), &got,
					sizeof(got.core)) :
		       ASK(self, CREATE_CQ, create_cq, .cqe = entries,
			   .comp_channel = self->channel - 1))
		return;
	self->cq[cq] = got.core.base.cq_handle;
	keep_cq_answer(self, cq,
		       (char *)&got + (extended ? sizeof(got.core) :
						  sizeof(got.core.base)));
}

enum { ARM, ARM_SOLICITED, POLL, SHRINK, GROW, MODERATE, TAKE, SCRIBBLE };

/* Arms or empties it as siw's provider does, or else writes nonsense where the next entry goes. */
static void use_siw_cq_ring(struct program *self, int cq, int use)
{
	const struct siw_uresp_create_cq answer = self->cq_answer[cq].siw;
	const __u32 notify = use == ARM ? SIW_NOTIFY_ALL : SIW_NOTIFY_SOLICITED;
	const struct siw_cqe entry = { .flags = use == SCRIBBLE ?
							SIW_WQE_VALID :
							0,
				       .opcode = 200,
				       .status = 200 };
	struct ring ring = self->cq_ring[cq];

	if (!answer.num_cqe)
		return;
	/* The word that arms it follows the entries. */
	if (!ring.address)
		self->cq_ring[cq] = ring = map_siw_ring(
			self, answer.cq_key, answer.num_cqe + 1, sizeof(entry));
	if (!ring.address || ring.entries < 2)
		return;
	if (use == ARM || use == ARM_SOLICITED)
		store(ring.address + (ring.entries - 1) * sizeof(entry),
		      &notify, sizeof(notify));
	else
		store(ring.address + self->cq_ring[cq].next++ %
					     (ring.entries - 1) * sizeof(entry),
		      &entry, sizeof(entry));
}

/* Takes all that it holds, or else gives it an index that is out of range. */
static void use_rxe_cq_ring(struct program *self, int cq, int use)
{
	struct ring ring = self->cq_ring[cq];
	struct rxe_queue_buf head = {};

	if (!ring.address)
		self->cq_ring[cq] = ring =
			map_ring(self, self->cq_answer[cq].rxe);
	if (!ring.address)
		return;
	load(&head, ring.address, sizeof(head));
	head.consumer_index = use == TAKE ? head.producer_index : 0x7fffffff;
	store(ring.address +
		      __builtin_offsetof(struct rxe_queue_buf, consumer_index),
	      &head.consumer_index, 4);
}

static void use_user_cq(int program, int cq, int use)
{
	struct program *self = &programs[program];
	struct ib_uverbs_ex_modify_cq moderation = { self->cq[cq],
						     1,
						     { 1, 1 } };
	ANSWER(resize_cq_resp);

	if (self->is_siw && (use <= ARM_SOLICITED || use >= TAKE))
		use_siw_cq_ring(self, cq, use);
	else if (use >= TAKE)
		use_rxe_cq_ring(self, cq, use);
	else if (use == ARM || use == ARM_SOLICITED)
		TELL(self, REQ_NOTIFY_CQ, req_notify_cq, self->cq[cq],
		     use == ARM_SOLICITED);
	else if (use == POLL)
		ASK(self, POLL_CQ, poll_cq, .cq_handle = self->cq[cq], .ne = 1);
	else if (use == MODERATE)
		extended_command(self, IB_USER_VERBS_EX_CMD_MODIFY_CQ,
				 &moderation, sizeof(moderation), 0, 0);
	else if (!ASK(self, RESIZE_CQ, resize_cq, .cq_handle = self->cq[cq],
		      .cqe = use == GROW ? 100 : 1))
		keep_cq_answer(self, cq, &got.driver);
}
