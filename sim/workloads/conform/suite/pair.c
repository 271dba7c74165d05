// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QPs, and connected pairs of them. */
#include <rdma/ib_cache.h>

#include "conform.h"

static const char *const state_names[] = { "RESET", "INIT", "RTR", "RTS",
					   "SQD",   "SQE",  "ERR" };

static void on_event(struct ib_event *event, void *context)
{
	struct end *end = context;

	if (!end)
		return;
	set_bit(event->event, &end->events);
	if (READ_ONCE(end->on_event))
		end->on_event(end);
}

static void on_completion(struct ib_cq *cq, void *context)
{
	struct end *end = context;

	if (!end)
		return;
	atomic_inc(&end->notifications);
	if (end->on_completion)
		end->on_completion(end, cq);
}

struct ib_pd *make_pd(void)
{
	bool has_keys =
		dut.attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS;
	unsigned int flags = 0;

	if (!has_keys && dut.flags & (RC | UC))
		flags = IB_PD_UNSAFE_GLOBAL_RKEY;
	return keep(KEPT_PD, ib_alloc_pd(dut.device, flags));
}

struct ib_cq *make_cq(struct end *owner, u32 depth)
{
	struct ib_cq_init_attr attr = { .cqe = depth };

	return keep(KEPT_CQ, ib_create_cq(dut.device, on_completion, on_event,
					  owner, &attr));
}

struct end *prepare_end(const struct options *wanted)
{
	struct end *end = allocate(sizeof(*end));
	struct options *options = &end->options;

	spin_lock_init(&end->posting);
	if (wanted)
		*options = *wanted;
	options->depth = options->depth ?: DEPTH;
	options->cq_depth = options->cq_depth ?: 4 * options->depth;
	options->sge = options->sge ?: 1;
	if (options->sge >
	    min(dut.attrs->max_send_sge, dut.attrs->max_recv_sge))
		skip("the device's scatter lists are too short");
	end->peer = end;
	end->pd = options->pd ?: make_pd();
	end->send_cq = options->cq ?: make_cq(end, options->cq_depth);
	end->recv_cq = options->cq ?: make_cq(end, options->cq_depth);
	end->buffer = make_buffer(options->buffer_size ?: BUFFER_SIZE);
	return end;
}

struct ib_qp_init_attr init_attr_of(struct end *end)
{
	const struct options *options = &end->options;

	return (struct ib_qp_init_attr){
		.event_handler = on_event,
		.qp_context = end,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.srq = options->srq,
		.cap.max_send_wr = options->depth,
		.cap.max_recv_wr = options->srq ? 0 : options->depth,
		.cap.max_send_sge = options->sge,
		.cap.max_recv_sge = options->srq ? 0 : options->sge,
		.cap.max_inline_data = options->inline_bytes,
		.sq_sig_type = options->signal_all ? IB_SIGNAL_ALL_WR :
						     IB_SIGNAL_REQ_WR,
		.qp_type = dut.flags & UD ? IB_QPT_UD :
			   dut.flags & UC ? IB_QPT_UC :
					    IB_QPT_RC,
	};
}

int try_create_qp(struct end *end, struct ib_qp_init_attr *init)
{
	struct ib_qp *qp;
	int error;

	qp = end->link ? create_link_qp(end, init) :
			 ib_create_qp(end->pd, init);
	error = try_keep(KEPT_QP, qp);
	if (error)
		return error;
	end->qp = qp;
	end->qp_num = qp->qp_num;
	end->cap = init->cap;
	return 0;
}

/* No attribute lists a device's QP types: it refuses the others. */
void create_qp(struct end *end)
{
	struct ib_qp_init_attr init = init_attr_of(end);
	int error = try_create_qp(end, &init);

	if (error == -EOPNOTSUPP && !(dut.flags & (RC | UC | UD))) {
		dut.flags |= UD;
		init = init_attr_of(end);
		error = try_create_qp(end, &init);
	} else if (error == -EOPNOTSUPP) {
		skip(dut.flags & UD ? "the device has no UD QPs" :
		     dut.flags & UC ? "the device has no UC QPs" :
				      "the device has no RC QPs");
	}
	/* Nor does one give the most inline data. */
	if (error == -EINVAL && end->options.inline_bytes)
		skip("the device has too little inline data");
	CHECK(!error, "ib_create_qp() failed with %d", error);
}

struct end *make_end(const struct options *options)
{
	struct end *end = prepare_end(options);

	create_qp(end);
	return end;
}

void destroy_qp(struct end *end)
{
	release(end->qp);
	end->qp = NULL;
}

bool is_ud(const struct end *end)
{
	return end->qp->qp_type == IB_QPT_UD;
}

u32 mtu_bytes(void)
{
	return ib_mtu_enum_to_int(dut.port_attr.active_mtu);
}

/* Prefers RoCE v2 over IPv4, which is what a routed network carries. */
static const struct ib_gid_attr *find_gid(void)
{
	static const u8 ipv4_prefix[12] = { [10] = 0xff, [11] = 0xff };
	const struct ib_gid_attr *gid;
	int index;

	for (index = 0; index < dut.port_attr.gid_tbl_len; index++) {
		gid = rdma_get_gid_attr(dut.device, dut.port, index);
		if (IS_ERR(gid))
			continue;
		if (gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP &&
		    !memcmp(gid->gid.raw, ipv4_prefix, sizeof(ipv4_prefix)))
			return gid;
		rdma_put_gid_attr(gid);
	}
	return rdma_get_gid_attr(dut.device, dut.port, 0);
}

void own_address(struct rdma_ah_attr *address)
{
	const struct ib_gid_attr *gid = find_gid();
	union ib_gid destination;
	int error = 0;

	CHECK(!IS_ERR(gid), "the port has no GID");
	destination = gid->gid;
	memset(address, 0, sizeof(*address));
	address->type = rdma_ah_find_type(dut.device, dut.port);
	rdma_ah_set_port_num(address, dut.port);
	rdma_ah_set_grh(address, &destination, 0, gid->index, 64, 0);
	if (address->type == RDMA_AH_ATTR_TYPE_ROCE)
		error = rdma_read_gid_l2_fields(gid, NULL, address->roce.dmac);
	else
		rdma_ah_set_dlid(address, dut.port_attr.lid);
	rdma_put_gid_attr(gid);
	CHECK(!error, "the port's GID has no network device");
}

static int access_of(struct end *end)
{
	int access = IB_ACCESS_REMOTE_WRITE;

	if (end->qp->qp_type == IB_QPT_RC)
		access |= IB_ACCESS_REMOTE_READ;
	if (dut.flags & ATOMICS)
		access |= IB_ACCESS_REMOTE_ATOMIC;
	return access & ~end->options.denied_access;
}

int step_attr(struct end *end, enum ib_qp_state state, struct ib_qp_attr *attr)
{
	bool reliable = end->qp->qp_type == IB_QPT_RC;
	const struct options *options = &end->options;
	int mask = IB_QP_STATE;

	memset(attr, 0, sizeof(*attr));
	attr->qp_state = state;
	if (state == IB_QPS_INIT) {
		attr->port_num = dut.port;
		attr->qkey = QKEY;
		attr->qp_access_flags = access_of(end);
		return mask | IB_QP_PKEY_INDEX | IB_QP_PORT |
		       (is_ud(end) ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	}
	if (state == IB_QPS_RTR) {
		if (is_ud(end))
			return mask;
		own_address(&attr->ah_attr);
		attr->path_mtu = options->mtu ?: dut.port_attr.active_mtu;
		attr->dest_qp_num = end->peer->qp_num;
		attr->rq_psn = end->peer->options.psn;
		attr->max_dest_rd_atomic = min(dut.attrs->max_qp_rd_atom, 2);
		attr->min_rnr_timer = IB_RNR_TIMER_010_24;
		mask |= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			IB_QP_RQ_PSN;
		if (reliable)
			mask |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
		return mask;
	}
	attr->sq_psn = options->psn;
	attr->timeout = 15; /* 134 ms */
	attr->retry_cnt = options->impatient ? 1 : 7;
	attr->rnr_retry = options->impatient ? 1 : 7;
	attr->max_rd_atomic = min3(dut.attrs->max_qp_init_rd_atom,
				   dut.attrs->max_qp_rd_atom, 2);
	if (reliable)
		mask |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			IB_QP_MAX_QP_RD_ATOMIC;
	return mask | IB_QP_SQ_PSN;
}

void bring_to(struct end *end, enum ib_qp_state state)
{
	struct rdma_ah_attr address;
	struct ib_qp_attr attr;
	enum ib_qp_state next;
	int mask, error;

	for (next = state_of(end) + 1; next <= state; next++) {
		mask = step_attr(end, next, &attr);
		error = ib_modify_qp(end->qp, &attr, mask);
		CHECK(!error, "ib_modify_qp() to %s failed with %d",
		      state_names[next], error);
	}
	if (is_ud(end) && !end->ah) {
		own_address(&address);
		end->ah =
			keep(KEPT_AH, rdma_create_ah(end->pd, &address,
						     RDMA_CREATE_AH_SLEEPABLE));
	}
}

void connect_ends(struct end *active, struct end *passive)
{
	active->peer = passive;
	passive->peer = active;
	if (dut.iwarp || dut.flags & CM) {
		connect_by_cm(active, passive);
	} else {
		create_qp(active);
		create_qp(passive);
		bring_to(active, IB_QPS_RTS);
		bring_to(passive, IB_QPS_RTS);
	}
	/* iWARP returns what was read as a write, which needs a remote key. */
	if (dut.iwarp && dut.flags & READS)
		active->sink =
			expose(active, 0, active->buffer->size, FULL_ACCESS);
}

struct end *connect_pair(const struct options *options)
{
	struct end *active = prepare_end(options);

	connect_ends(active, prepare_end(options));
	return active;
}

int try_set_state(struct end *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(end->qp, &attr, IB_QP_STATE);
}

void set_state(struct end *end, enum ib_qp_state state)
{
	int error = try_set_state(end, state);

	CHECK(!error, "ib_modify_qp() to %s failed with %d", state_names[state],
	      error);
}

enum ib_qp_state state_of(struct end *end)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR + 1 };
	struct ib_qp_init_attr init;

	CHECK_OK(ib_query_qp(end->qp, &attr, IB_QP_STATE, &init));
	CHECK(attr.qp_state <= IB_QPS_ERR, "ib_query_qp() gives no QP state");
	return attr.qp_state;
}

void expect_state(struct end *end, enum ib_qp_state state)
{
	enum ib_qp_state actual;

	eventually((actual = state_of(end)) == state);
	CHECK(actual == state, "the QP is in %s, not %s", state_names[actual],
	      state_names[state]);
}

void expect_event(struct end *end, enum ib_event_type event)
{
	CHECK(eventually(test_bit(event, &end->events)),
	      "the event \"%s\" did not come", ib_event_msg(event));
}
