// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * edges SEED COUNT prints what the first device does with generated regions and
 * requests at the edges of what is allowed, so that two devices can be compared.
 */
#include <sys/mman.h>
#include <time.h>

#include "loop.h"

enum { PAGE = 4096, ROOM = 4 * PAGE, QKEY = 7, GRH = 40 };

static struct ibv_context *context;
static struct ibv_pd *pd, *other_pd;
static char *near, *far;

#define PICK(...)                                                         \
	({                                                                \
		const long choices[] = { __VA_ARGS__ };                   \
		choices[random() % (sizeof(choices) / sizeof(*choices))]; \
	})

/* A range of a region, usually a good one. */
struct use {
	struct ibv_mr *region;
	struct ibv_sge range;
};

static struct use use_of(const char *side, char *memory, uint32_t bytes,
			 int needed)
{
	static const char *const faults[] = { "key",  "pd",    "rights",
					      "over", "under", "fine" };
	const long fault = PICK(0, 1, 2, 3, 4, 5, 5, 5, 5, 5, 5, 5);
	struct use use = { ibv_reg_mr(fault == 1 ? other_pd : pd, memory + PAGE,
				      2 * PAGE, fault == 2 ? 0 : needed) };

	CHECK(use.region);
	use.range = (struct ibv_sge){
		(uintptr_t)memory + 3 * PAGE - bytes + (fault == 3 ? 8 : 0),
		bytes, use.region->lkey ^ (fault == 0 ? 0xff : 0)
	};
	if (fault == 4)
		use.range.addr = (uintptr_t)memory + PAGE - 8;
	printf(" %s=%s", side, faults[fault]);
	return use;
}

static struct ibv_qp *new_qp(struct ibv_cq *sends, struct ibv_cq *receives,
			     enum ibv_qp_type type)
{
	struct ibv_qp_init_attr attr = { .send_cq = sends,
					 .recv_cq = receives,
					 .cap = { 2, 2, 1, 1 },
					 .qp_type = type,
					 .sq_sig_all = 1 };
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);

	CHECK(qp);
	return qp;
}

static struct ibv_ah *ready_for_datagrams(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.ah_attr = { .is_global = 1,
			     .port_num = 1,
			     .grh = { .sgid_index = 1, .hop_limit = 1 } },
	};

	CHECK(!ibv_query_gid(context, 1, 1, &attr.ah_attr.grh.dgid));
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				     IBV_QP_QKEY));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
	return ibv_create_ah(pd, &attr.ah_attr);
}

static void show_completion(const char *queue, struct ibv_cq *cq, int wait_ms)
{
	const struct timespec millisecond = { 0, 1000000 };
	struct ibv_wc completion;

	while (!ibv_poll_cq(cq, 1, &completion)) {
		if (!wait_ms--) {
			printf(" %s=none", queue);
			return;
		}
		nanosleep(&millisecond, NULL);
	}
	printf(" %s=\"%s\"", queue, ibv_wc_status_str(completion.status));
}

static void try_request(void)
{
	const bool is_datagram = PICK(0, 0, 0, 1);
	const enum ibv_wr_opcode opcode =
		is_datagram ?
			IBV_WR_SEND :
			PICK(IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
			     IBV_WR_ATOMIC_FETCH_AND_ADD);
	const bool is_atomic = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	const uint32_t bytes = is_atomic ? 8 : PICK(0, 1, 1024, 1025, 4097);
	struct ibv_cq *sends = ibv_create_cq(context, 4, NULL, NULL, 0);
	struct ibv_cq *receives = ibv_create_cq(context, 4, NULL, NULL, 0);
	struct ibv_qp *qp =
		new_qp(sends, receives, is_datagram ? IBV_QPT_UD : IBV_QPT_RC);
	struct ibv_ah *address = is_datagram ? ready_for_datagrams(qp) : NULL;
	struct ibv_send_wr send = { .num_sge = 1, .opcode = opcode }, *bad_send;
	struct ibv_recv_wr receive = { .num_sge = 1 }, *bad_receive;
	struct use local, remote;
	struct ibv_qp *peer = NULL;

	printf("%s opcode=%d bytes=%u", is_datagram ? "ud" : "rc", opcode,
	       bytes);
	local = use_of("local", near, bytes, IBV_ACCESS_LOCAL_WRITE);
	remote = use_of("remote", far, bytes + (is_datagram ? GRH : 0),
			ALL_ACCESS);
	send.sg_list = &local.range;
	receive.sg_list = &remote.range;
	if (is_datagram) {
		send.wr.ud.ah = address;
		send.wr.ud.remote_qpn = qp->qp_num;
		send.wr.ud.remote_qkey = QKEY;
	} else {
		const uint32_t key = remote.region->rkey ^ remote.region->lkey ^
				     remote.range.lkey;

		peer = new_qp(sends, receives, IBV_QPT_RC);
		connect_to(qp, peer);
		connect_to(peer, qp);
		send.wr.rdma.remote_addr = remote.range.addr;
		*(is_atomic ? &send.wr.atomic.rkey : &send.wr.rdma.rkey) = key;
	}
	if (opcode == IBV_WR_SEND)
		CHECK(!ibv_post_recv(peer ?: qp, &receive, &bad_receive));
	printf(" post=%d", ibv_post_send(qp, &send, &bad_send));
	show_completion("send", sends, 5000);
	if (opcode == IBV_WR_SEND)
		show_completion("receive", receives, 100);
	putchar('\n');
	CHECK(!ibv_destroy_qp(qp) && (!peer || !ibv_destroy_qp(peer)));
	CHECK(!ibv_destroy_cq(sends) && !ibv_destroy_cq(receives));
	CHECK(!ibv_dereg_mr(local.region) && !ibv_dereg_mr(remote.region));
	CHECK(!address || !ibv_destroy_ah(address));
}

static void try_region(void)
{
	const long offset = PICK(0, 1, PAGE - 1, ROOM - 1, ROOM);
	const long bytes = PICK(0, 0, 1, PAGE, ROOM, -1);
	const int access = PICK(0, IBV_ACCESS_LOCAL_WRITE, ALL_ACCESS,
				IBV_ACCESS_REMOTE_WRITE);
	struct ibv_mr *region = ibv_reg_mr(pd, near + offset, bytes, access);

	printf("region offset=%ld bytes=%ld access=%d: %s\n", offset, bytes,
	       access, region ? "made" : strerror(errno));
	CHECK(!region || !ibv_dereg_mr(region));
}

static char *map_with_gap(void)
{
	char *memory = mmap(NULL, 3 * ROOM, PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(!mprotect(memory, ROOM, PROT_READ | PROT_WRITE));
	return memory;
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	srandom(strtoul(argv[1], NULL, 10));
	context = open_first_device();
	CHECK((pd = ibv_alloc_pd(context)) &&
	      (other_pd = ibv_alloc_pd(context)));
	near = map_with_gap();
	far = map_with_gap();
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		PICK(0, 0, 0, 1) ? try_region() : try_request();
	return 0;
}
