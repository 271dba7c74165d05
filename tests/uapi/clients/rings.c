// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock devices' shared queues: what the stock tools do not try, and what no sane program would. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define BYTES 4096
#define RIGHTS                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

/* Two connected QPs. Only the middle third of the memory is registered. */
struct pair {
	struct rdma_cm_id *id[2];
	struct ibv_pd *pd;
	struct ibv_cq *cq[2];
	struct ibv_srq *srq;
	struct ibv_mr *mr;
	char memory[3][BYTES];
};

static struct rdma_event_channel *channel;
static struct rdma_cm_id *listener;

/* The provider's latest mappings of its queues. */
static struct {
	unsigned char *bytes;
	size_t size;
} rings[8];
static int ring_count;

void *mmap(void *address, size_t size, int protection, int flags, int file,
	   off_t offset)
{
	typeof(mmap) *next = dlsym(RTLD_NEXT, "mmap");
	void *mapped = next(address, size, protection, flags, file, offset);

	if (listener && file == listener->verbs->cmd_fd && ring_count < 8) {
		rings[ring_count].bytes = mapped;
		rings[ring_count++].size = size;
	}
	return mapped;
}

static struct rdma_cm_id *await(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event, seen;

	do {
		CHECK(!rdma_get_cm_event(channel, &event));
		seen = *event;
		rdma_ack_cm_event(event);
	} while (seen.event == RDMA_CM_EVENT_DISCONNECTED ||
		 seen.event == RDMA_CM_EVENT_TIMEWAIT_EXIT);
	CHECK(seen.event == type);
	return seen.id;
}

static void start_listening(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	struct rdma_cm_id *id;

	address.sin_addr.s_addr = inet_addr("192.0.2.1");
	CHECK(channel = rdma_create_event_channel());
	CHECK(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	CHECK(!rdma_bind_addr(id, (void *)&address) && !rdma_listen(id, 4));
	listener = id;
}

static void make_qp(struct pair *pair, int side, uint64_t operations)
{
	struct ibv_qp_init_attr_ex init = {
		.send_cq = pair->cq[side],
		.recv_cq = pair->cq[side],
		.srq = pair->srq,
		.cap = { 7, 7, 2, 2, 32 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (operations ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = pair->pd,
		.send_ops_flags = operations,
	};

	CHECK(!rdma_create_qp_ex(pair->id[side], &init));
}

static struct pair *open_pair(int with_srq, uint64_t operations)
{
	struct rdma_conn_param param = { .responder_resources = 1,
					 .initiator_depth = 1,
					 .retry_count = 7 };
	struct ibv_srq_init_attr srq = { .attr = { 3, 1 } };
	struct pair *pair = calloc(1, sizeof(*pair));

	if (!listener)
		start_listening();
	ring_count = 0;
	CHECK(pair->pd = ibv_alloc_pd(listener->verbs));
	CHECK(pair->mr = ibv_reg_mr(pair->pd, pair->memory[1], BYTES, RIGHTS));
	CHECK(!with_srq || (pair->srq = ibv_create_srq(pair->pd, &srq)));
	for (int side = 0; side < 2; side++)
		CHECK(pair->cq[side] =
			      ibv_create_cq(listener->verbs, 7, NULL, NULL, 0));
	CHECK(!rdma_create_id(channel, &pair->id[0], NULL, RDMA_PS_TCP));
	CHECK(!rdma_resolve_addr(pair->id[0], NULL,
				 rdma_get_local_addr(listener), 5000));
	await(RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK(!rdma_resolve_route(pair->id[0], 5000));
	await(RDMA_CM_EVENT_ROUTE_RESOLVED);
	make_qp(pair, 0, operations);
	CHECK(!rdma_connect(pair->id[0], &param));
	pair->id[1] = await(RDMA_CM_EVENT_CONNECT_REQUEST);
	make_qp(pair, 1, 0);
	CHECK(!rdma_accept(pair->id[1], &param));
	await(RDMA_CM_EVENT_ESTABLISHED);
	await(RDMA_CM_EVENT_ESTABLISHED);
	return pair;
}

static void close_pair(struct pair *pair)
{
	for (int side = 0; side < 2; side++) {
		rdma_destroy_qp(pair->id[side]);
		CHECK(!rdma_destroy_id(pair->id[side]));
		CHECK(!ibv_destroy_cq(pair->cq[side]));
	}
	CHECK(!ibv_dereg_mr(pair->mr));
	CHECK(!ibv_dealloc_pd(pair->pd));
}

static struct ibv_wc next(struct ibv_cq *cq)
{
	const time_t deadline = time(NULL) + 30;
	struct ibv_wc wc;

	while (ibv_poll_cq(cq, 1, &wc) == 0) {
		CHECK(time(NULL) < deadline);
		usleep(200);
	}
	return wc;
}

static int receive(struct pair *pair, int id)
{
	struct ibv_sge sge = { (uintptr_t)pair->memory[1] + 2048, 2048,
			       pair->mr->lkey };
	struct ibv_recv_wr wr = { id, NULL, &sge, 1 }, *bad;

	return pair->srq ? ibv_post_srq_recv(pair->srq, &wr, &bad) :
			   ibv_post_recv(pair->id[1]->qp, &wr, &bad);
}

static void post(struct pair *pair, enum ibv_wr_opcode opcode, int length)
{
	struct ibv_sge sge = { (uintptr_t)pair->memory[1], length,
			       pair->mr->lkey };
	struct ibv_send_wr wr = { .sg_list = &sge,
				  .num_sge = 1,
				  .opcode = opcode },
			   *bad;

	wr.wr.rdma.remote_addr = (uintptr_t)pair->memory[1] + 2048;
	wr.wr.rdma.rkey = pair->mr->rkey;
	CHECK(!ibv_post_send(pair->id[0]->qp, &wr, &bad));
}

static void transfer(struct pair *pair, enum ibv_wr_opcode opcode, int length)
{
	post(pair, opcode, length);
	CHECK(next(pair->cq[0]).status == IBV_WC_SUCCESS);
}

static void check_works(struct pair *pair)
{
	memset(pair->memory[1], 1 + rand() % 200, 2000);
	CHECK(!receive(pair, 5));
	transfer(pair, IBV_WR_SEND, 2000);
	CHECK(next(pair->cq[1]).byte_len == 2000);
	CHECK(!memcmp(pair->memory[1], pair->memory[1] + 2048, 2000));
}

/* Both queues have wrapped around, and hold entries, when they change size. */
static void try_resize(void)
{
	struct pair *pair = open_pair(1, 0);
	struct ibv_srq_attr size = { .max_wr = 1 };

	for (int i = 0; i < 6; i++)
		check_works(pair);
	for (int id = 0; id < 3; id++)
		CHECK(!receive(pair, id));
	CHECK(receive(pair, 3));
	CHECK(ibv_modify_srq(pair->srq, &size, IBV_SRQ_MAX_WR) == EINVAL);
	size.max_wr = 20;
	CHECK(!ibv_modify_srq(pair->srq, &size, IBV_SRQ_MAX_WR));
	for (int id = 3; id < 20; id++)
		CHECK(!receive(pair, id));

	for (int i = 0; i < 20; i++) {
		if (i == 5) {
			CHECK(ibv_resize_cq(pair->cq[1], 4) == EINVAL);
			CHECK(!ibv_resize_cq(pair->cq[1], 20));
		}
		transfer(pair, IBV_WR_SEND, i);
	}
	for (unsigned int id = 0; id < 20; id++) {
		const struct ibv_wc wc = next(pair->cq[1]);

		CHECK(!wc.status && wc.wr_id == id && wc.byte_len == id);
	}
}

static void try_limit(void)
{
	struct pair *pair = open_pair(1, 0);
	struct ibv_srq_attr attr = { .srq_limit = 2 };
	struct ibv_async_event event;

	for (int id = 0; id < 3; id++)
		CHECK(!receive(pair, id));
	CHECK(!ibv_modify_srq(pair->srq, &attr, IBV_SRQ_LIMIT));
	transfer(pair, IBV_WR_SEND, 1);
	transfer(pair, IBV_WR_SEND, 1);
	do {
		CHECK(!ibv_get_async_event(listener->verbs, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_COMM_EST);
	CHECK(event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED);
	CHECK(event.element.srq == pair->srq);
}

static void try_inline(void)
{
	struct pair *pair = open_pair(0, IBV_QP_EX_WITH_SEND);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair->id[0]->qp);
	char text[] = "in no region";

	CHECK(!receive(pair, 1));
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, text, sizeof(text));
	CHECK(!ibv_wr_complete(qp));
	CHECK(next(pair->cq[1]).byte_len == sizeof(text));
	CHECK(!strcmp(pair->memory[1] + 2048, text));
}

/* Debian 12's libibverbs is too old for this case: build it by hand against a later one, with -DHAS_FLUSH. */
#ifdef HAS_FLUSH
static enum ibv_wc_status flush(int access, int placement)
{
	struct pair *pair = open_pair(0, IBV_QP_EX_WITH_FLUSH);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair->id[0]->qp);
	struct ibv_mr *mr = ibv_reg_mr(pair->pd, pair->memory[0], 64, access);
	struct ibv_wc wc;

	CHECK(mr);
	ibv_wr_start(qp);
	ibv_wr_flush(qp, mr->rkey, (uintptr_t)mr->addr, 64, placement,
		     IBV_FLUSH_RANGE);
	CHECK(!ibv_wr_complete(qp));
	wc = next(pair->cq[0]);
	CHECK(wc.status || wc.opcode == IBV_WC_FLUSH);
	return wc.status;
}

static void try_flush(void)
{
	const int global = RIGHTS | IBV_ACCESS_FLUSH_GLOBAL;
	const int persistent = RIGHTS | IBV_ACCESS_FLUSH_PERSISTENT;

	CHECK(flush(global, IBV_FLUSH_GLOBAL) == IBV_WC_SUCCESS);
	CHECK(flush(persistent, IBV_FLUSH_PERSISTENT) == IBV_WC_SUCCESS);
	CHECK(flush(RIGHTS, IBV_FLUSH_GLOBAL) == IBV_WC_REM_ACCESS_ERR);
	CHECK(flush(global, IBV_FLUSH_PERSISTENT) == IBV_WC_REM_ACCESS_ERR);
}
#endif

/* Without the provider, which would trust its own ring. */
static void ring_doorbell(struct ibv_qp *qp)
{
	struct ib_uverbs_post_send_resp answer;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t response;
		uint32_t handle, wr_count, sge_count, wqe_size;
	} command = { { IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, 1 },
		      (uintptr_t)&answer,
		      qp->handle,
		      .wqe_size = sizeof(struct ibv_send_wr) };

	CHECK(write(qp->context->cmd_fd, &command, sizeof(command)) > 0 ||
	      errno == ENOTCONN);
}

/* No provider of these devices sends this command. Gives an errno. */
static int change_rights(struct ibv_mr *mr, int access)
{
	struct ib_uverbs_rereg_mr_resp answer;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t response;
		uint32_t handle, flags;
		uint64_t start, length, iova;
		uint32_t pd, access;
	} command = { { IB_USER_VERBS_CMD_REREG_MR, sizeof(command) / 4, 2 },
		      (uintptr_t)&answer,
		      mr->handle,
		      IBV_REREG_MR_CHANGE_ACCESS,
		      .access = access };

	return write(mr->context->cmd_fd, &command, sizeof(command)) > 0 ?
		       0 :
		       errno;
}

static void try_rereg(void)
{
	struct pair *pair = open_pair(0, 0);
	struct ibv_mr *readable = ibv_reg_mr(pair->pd, pair->memory[0], 1, 0);

	CHECK(change_rights(readable, RIGHTS) == EACCES);
	transfer(pair, IBV_WR_RDMA_WRITE, 8);
	CHECK(!change_rights(pair->mr, RIGHTS & ~IBV_ACCESS_REMOTE_WRITE));
	transfer(pair, IBV_WR_RDMA_READ, 8);
	post(pair, IBV_WR_RDMA_WRITE, 8);
	CHECK(next(pair->cq[0]).status == IBV_WC_REM_ACCESS_ERR);
}

/* Mostly words that mean something, so that requests get past the first check. */
static void scribble(struct pair *pair, struct pair *victim)
{
	const uint32_t words[] = { rand() % 16,
				   rand() % 8 << 16 | 1,
				   rand(),
				   -1,
				   BYTES,
				   pair->mr->lkey,
				   victim->mr->lkey,
				   (uintptr_t)pair->memory[0] +
					   rand() % (3 * BYTES),
				   (uintptr_t)victim->memory[1] };
	const int ring = rand() % ring_count;
	const size_t size = rings[ring].size < 3000 ? rings[ring].size : 3000;
	/* One in four hits a word where rxe has an index. */
	const size_t at =
		rand() % 4 ? rand() % (size / 4) * 4 : 128U << rand() % 2;

	if (at + 4 <= size)
		memcpy(rings[ring].bytes + at, &words[rand() % 9], 4);
}

static enum ibv_qp_state state_of(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK(!ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

static void try_scribble(void)
{
	static const char zeroes[BYTES];
	struct pair *victim = open_pair(0, 0);
	char before[BYTES];
	int broken = 0;

	for (int round = 0; round < 40; round++) {
		struct pair *pair = open_pair(0, 0);

		/* Every slot is left with a request that once worked. */
		memset(pair->memory[1], 0x55, BYTES);
		for (int i = 0; i < 8; i++) {
			check_works(pair);
			transfer(pair,
				 i % 2 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
				 100);
		}
		memcpy(before, victim->memory[1], BYTES);
		CHECK(ring_count == 6);
		for (int i = 0; i < 30; i++) {
			for (int j = 0; j <= round; j++)
				scribble(pair, victim);
			ring_doorbell(pair->id[i % 3 == 0]->qp);
		}
		broken += state_of(pair->id[0]->qp) == IBV_QPS_ERR;
		close_pair(pair);
		CHECK(!memcmp(pair->memory[0], zeroes, BYTES));
		CHECK(!memcmp(pair->memory[2], zeroes, BYTES));
		CHECK(!memcmp(before, victim->memory[1], BYTES));
		check_works(victim);
	}
	CHECK(broken >= 5);
}

/* Each child is killed in the midst of its traffic. */
static void try_dying(void)
{
	for (int round = 0; round < 5; round++) {
		int ready[2], status;
		pid_t child;
		char byte;

		CHECK(!pipe(ready) && (child = fork()) >= 0);
		if (child == 0) {
			struct pair *pair = open_pair(0, 0);

			CHECK(write(ready[1], "", 1) == 1);
			for (;;)
				check_works(pair);
		}
		close(ready[1]);
		CHECK(read(ready[0], &byte, 1) == 1);
		usleep(700 * round);
		kill(child, SIGKILL);
		CHECK(waitpid(child, &status, 0) == child &&
		      WIFSIGNALED(status));
	}
	check_works(open_pair(0, 0));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "resize", try_resize },
		{ "limit", try_limit },
		{ "inline", try_inline },
		{ "rereg", try_rereg },
		{ "scribble", try_scribble },
		{ "die", try_dying },
#ifdef HAS_FLUSH
		{ "flush", try_flush },
#endif
		{},
	};

	return run_case(cases, argc, argv);
}
