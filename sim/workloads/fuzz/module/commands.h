/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A program's objects, and the forms of uverbs' commands. */

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/rdma_user_rxe.h>
#include <rdma/siw-abi.h>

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
	/* siw's alone. */
	unsigned int entries, next;
};

struct program {
	int verbs, events, channel, cm, device, is_siw;
	unsigned long memory;
	__u32 pd, old_pd, ah, ah_number, srq, cq[2];
	struct ring srq_ring, cq_ring[2];
	/* The driver's answer, until the ring is mapped. */
	union {
		struct mminfo rxe;
		struct siw_uresp_create_cq siw;
	} cq_answer[2];
	struct {
		__u32 handle, key;
	} mr[2], mw;
	struct {
		__u32 handle, number, peer, type;
		struct ring send, receive;
		int terms;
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
	const unsigned int driver_room = answer ? 64 : 0;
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
#define ANSWER(type)                                         \
	struct __attribute__((packed)) {                     \
		struct ib_uverbs_##type core;                \
		union {                                      \
			struct mminfo rings[2];              \
			struct siw_uresp_create_qp siw_qp;   \
			struct siw_uresp_create_srq siw_srq; \
			__u32 number;                        \
			char room[64];                       \
		} driver;                                    \
	} got = {}

/* Threads that race may overwrite what a program knows of its rings. */
static struct {
	struct ring rings[256];
	unsigned char count;
} mapped;

static struct ring map_ring(struct program *self, struct mminfo where)
{
	struct ring ring = { .size = where.size };

	if (where.size && where.size < 64 * PAGE)
		ring.address = map(where.size, self->verbs - 1, where.offset);
	mapped.rings[mapped.count++] = ring;
	return ring;
}

static struct ring map_siw_ring(struct program *self, __u64 key, __u32 entries,
				unsigned long entry_size)
{
	const __u32 size = (entries * entry_size + PAGE - 1) / PAGE * PAGE;
	struct ring ring = map_ring(self, (struct mminfo){ key, size });

	ring.entries = entries;
	return ring;
}

static void unmap_ring(struct ring *ring)
{
	unsigned long address =
		__atomic_exchange_n(&ring->address, 0, __ATOMIC_RELAXED);

	if (address)
		syscall(__NR_munmap, address, ring->size);
}
