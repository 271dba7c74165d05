// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * traffic serve|drive PORT SECONDS
 *
 * WRITEs, READs and SENDs of random lengths between two processes, with every
 * byte verified. The status is 0 when the time is up, 1 if the peer is lost,
 * and 3, after the line "wrong byte", if a byte is wrong.
 */
#include <rdma/rdma_verbs.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { MOST_BYTES = 70000 };

struct message {
	/* Both 0 in the first message; the length alone in the last. */
	uint32_t seed, length;
	/* In an answer: where the server may be written. */
	uint64_t address;
	uint32_t key;
	uint8_t bytes[MOST_BYTES];
};

static struct {
	struct message in, out;
	uint8_t target[MOST_BYTES];
} memory;

static struct rdma_cm_id *id;
static struct ibv_mr *region;

static uint8_t byte_of(uint32_t seed, uint32_t index)
{
	return ((seed + index) * 2654435761U) >> 24;
}

static void verify(const uint8_t *bytes, const struct message *header)
{
	for (uint32_t index = 0; index < header->length; index++) {
		if (index == MOST_BYTES ||
		    bytes[index] != byte_of(header->seed, index)) {
			printf("wrong byte at %u of %u\n", index,
			       header->length);
			exit(3);
		}
	}
}

static void await_send(void)
{
	struct ibv_wc done;

	CHECK(rdma_get_send_comp(id, &done) == 1 && !done.status);
}

static void await_message(void)
{
	struct ibv_wc done;

	CHECK(rdma_get_recv_comp(id, &done) == 1 && !done.status);
}

static void expect_message(void)
{
	CHECK(!rdma_post_recv(id, NULL, &memory.in, sizeof(memory.in), region));
}

static void send_message(void)
{
	CHECK(!rdma_post_send(id, NULL, &memory.out,
			      offsetof(struct message, bytes) +
				      memory.out.length,
			      region, 0));
	await_send();
}

static void serve(void)
{
	memory.out.address = (uintptr_t)memory.target;
	memory.out.key = region->rkey;
	CHECK(!rdma_accept(id, NULL));
	for (await_message(); memory.in.length || !memory.in.seed;
	     await_message()) {
		verify(memory.in.bytes, &memory.in);
		verify(memory.target, &memory.in);
		expect_message();
		send_message();
	}
}

static void drive(long seconds)
{
	struct message *out = &memory.out;
	const time_t end = time(NULL) + seconds;
	unsigned long rounds = 0;

	CHECK(!rdma_connect(id, NULL));
	send_message();
	for (await_message(); time(NULL) < end; await_message(), rounds++) {
		out->seed = random() | 1;
		out->length = 1 + random() % (rounds % 2 ? MOST_BYTES : 300);
		for (uint32_t index = 0; index < out->length; index++)
			out->bytes[index] = byte_of(out->seed, index);
		CHECK(!rdma_post_write(id, NULL, out->bytes, out->length,
				       region, 0, memory.in.address,
				       memory.in.key));
		await_send();
		CHECK(!rdma_post_read(id, NULL, memory.target, out->length,
				      region, 0, memory.in.address,
				      memory.in.key));
		await_send();
		verify(memory.target, out);
		expect_message();
		send_message();
	}
	printf("%lu rounds\n", rounds);
	out->seed = 1;
	out->length = 0;
	CHECK(!rdma_post_send(id, NULL, out, offsetof(struct message, bytes),
			      region, 0));
	/* The server may be gone before it has acknowledged this. */
	rdma_get_send_comp(id, &(struct ibv_wc){ 0 });
}

int main(int argc, char **argv)
{
	const bool serves = argc == 4 && !strcmp(argv[1], "serve");
	struct rdma_addrinfo *found,
		hints = { .ai_flags = serves ? RAI_PASSIVE : 0,
			  .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr attr = { .cap = { 2, 2, 1, 1 },
					 .sq_sig_all = 1 };

	CHECK(argc == 4);
	srandom(getpid());
	CHECK(!rdma_getaddrinfo("192.0.2.1", argv[2], &hints, &found));
	CHECK(!rdma_create_ep(&id, found, NULL, &attr));
	if (serves)
		CHECK(!rdma_listen(id, 1) && !rdma_get_request(id, &id));
	CHECK(region = ibv_reg_mr(id->pd, &memory, sizeof(memory),
				  IBV_ACCESS_LOCAL_WRITE |
					  IBV_ACCESS_REMOTE_READ |
					  IBV_ACCESS_REMOTE_WRITE));
	expect_message();
	if (serves)
		serve();
	else
		drive(strtol(argv[3], NULL, 10));
	return 0;
}
