// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reliable and unreliable service over a network that misbehaves. */
#include "conform.h"

/* Fewer faults than retries, or bad luck could fail a correct device. */
#define HOSTILE "drop=10%,duplicate=10%,reorder=10%,limit=6"

/* As in <verbsim/fabric.h>, which a real kernel lacks. */
struct frame_counts {
	unsigned long long sent, others[4];
};

void verbsim_fabric_count(struct frame_counts *counts) __attribute__((weak));

/* A software device may loop its packets back before they reach an interface. */
static void expect_fabric(void)
{
	struct frame_counts before, after;
	struct end *probe;

	if (!verbsim_fabric_set)
		skip("only a simulated fabric can be made to fail");
	probe = connect_pair(NULL);
	CHECK_OK(verbsim_fabric_set("delay=1ns"));
	verbsim_fabric_count(&before);
	exchange(probe, 0, 1);
	verbsim_fabric_count(&after);
	if (after.sent == before.sent)
		skip("the device's packets to itself do not cross the fabric");
}

static void misbehave(const char *faults)
{
	expect_fabric();
	CHECK_OK(verbsim_fabric_set(faults));
}

static struct end *connect_small_packets(void)
{
	return connect_pair(&(struct options){ .mtu = IB_MTU_256 });
}

static void sends(int variant)
{
	struct end *a = connect_small_packets(), *b = a->peer;

	misbehave(HOSTILE);
	post_inboxes(b, 0, 5);
	post_messages(a, 0, 4);
	expect_sent(a, 0, 4);
	expect_messages(b, 0, 4);
	expect_silence(b->recv_cq);
}

static void long_send(int variant)
{
	struct end *a = connect_small_packets();

	misbehave(HOSTILE);
	transfer(a, 0, 0, 1500);
}

static void write_and_read(int variant)
{
	struct end *a = connect_small_packets(), *b = a->peer;
	struct region *region = expose(b, 0, 2000, FULL_ACCESS);
	struct work work;

	misbehave(HOSTILE);
	prepare_rdma(&work, a, IB_WR_RDMA_WRITE, 0, 700, region, 0);
	perform(a, &work);
	prepare_rdma(&work, a, IB_WR_RDMA_READ, 4000, 1200, region, 0);
	perform(a, &work);
	model_copy(b->buffer, 0, a->buffer, 0, 700);
	model_copy(a->buffer, 4000, b->buffer, 0, 1200);
}

/* The request gets through, and its answer does not. */
static void atomic_answer(int variant)
{
	struct end *a = connect_pair(NULL), *b = a->peer;
	u64 word = 41;
	struct work work;

	buffer_write(b->buffer, 0, &word, sizeof(word));
	prepare_atomic(&work, a, IB_WR_ATOMIC_FETCH_AND_ADD, 0,
		       expose(b, 0, 8, FULL_ACCESS | IB_ACCESS_REMOTE_ATOMIC),
		       0);
	misbehave("drop=100%,after=1,limit=1");
	perform(a, &work);
	model_copy(a->buffer, 0, b->buffer, 0, sizeof(word));
	word++;
	memcpy(b->buffer->model, &word, sizeof(word));
}

static void outage(int variant)
{
	struct end *a = connect_pair(&(struct options){ .impatient = true });
	struct work work;

	misbehave("drop=100%");
	prepare_message(&work, a, 0);
	expect_remote_error(a, &work, IB_WC_RETRY_EXC_ERR);
}

static void uc_middle(int variant)
{
	struct end *a = connect_small_packets(), *b = a->peer;
	struct work work;

	post_receive(b, 0, 0, 700);
	model_loosen(b->buffer, MESSAGE_BYTES, 700 - MESSAGE_BYTES);
	misbehave("drop=100%,after=1,limit=1");
	prepare_send(&work, a, 0, 1000, 700);
	perform(a, &work);
	expect_silence(b->recv_cq);
	post_messages(a, 0, 1);
	CHECK_EQ(expect_success(b->recv_cq, 0, IB_WC_RECV).byte_len,
		 MESSAGE_BYTES);
	model_copy(b->buffer, 0, a->buffer, OUTBOX(0), MESSAGE_BYTES);
}

const struct conform_case loss_cases[] = {
	{ "loss.sends", sends, IB | RC | EXPLORED, 0,
	  "RC delivers each message once and in order, though packets are lost, doubled and reordered." },
	{ "loss.long-send", long_send, IB | RC | EXPLORED, 0,
	  "An RC message of many packets arrives whole, though packets are lost, doubled and reordered." },
	{ "loss.write-and-read", write_and_read, IB | RC | READS | EXPLORED, 0,
	  "RDMA WRITE and READ move the right bytes, though packets are lost, doubled and reordered." },
	{ "loss.atomic-answer", atomic_answer, IB | RC | ATOMICS, 0,
	  "An atomic whose answer is lost is not carried out again, and gets its first result." },
	{ "loss.outage", outage, IB | RC, 0,
	  "A request fails once its retries are spent on a network that carries nothing." },
	{ "loss.uc-middle", uc_middle, UC, 0,
	  "A UC message that loses a packet is dropped, and its receive takes the next message." },
	{}
};
