// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What it costs to make, change and destroy each kind of object. */
#include "bench.h"

#define CQ_DEPTH 256
#define MR_PAGES 16

/* Times the making of an object, which @destroy knows as `object`. */
#define MAKE_AND_DESTROY(make_label, make, destroy_label, destroy)      \
	do {                                                            \
		struct timing *making = make_timing(make_label);        \
		struct timing *destroying = make_timing(destroy_label); \
		until_deadline()                                        \
		{                                                       \
			typeof(make) object = TIMED(making, make);      \
			if (PTR_ERR(object) == -EOPNOTSUPP)             \
				skip("the device has no such object");  \
			CHECK(!IS_ERR(object), "%s() failed with %ld",  \
			      make_label, PTR_ERR(object));             \
			CHECK_OK(TIMED(destroying, destroy));           \
		}                                                       \
		report(making);                                         \
		report(destroying);                                     \
	} while (0)

static void pd(int variant)
{
	MAKE_AND_DESTROY("ib_alloc_pd", ib_alloc_pd(dut.device, 0),
			 "ib_dealloc_pd", ib_dealloc_pd_user(object, NULL));
}

static void cq(int variant)
{
	struct ib_cq_init_attr attr = { .cqe = min(dut.attrs->max_cqe,
						   CQ_DEPTH) };

	MAKE_AND_DESTROY("ib_create_cq",
			 ib_create_cq(dut.device, NULL, NULL, NULL, &attr),
			 "ib_destroy_cq", ib_destroy_cq_user(object, NULL));
}

static struct ib_qp *create_like(struct end *end)
{
	struct ib_qp_init_attr init = init_attr_of(end);

	return ib_create_qp(end->pd, &init);
}

static void qp(int variant)
{
	struct end *end = make_end(NULL);

	MAKE_AND_DESTROY("ib_create_qp", create_like(end), "ib_destroy_qp",
			 ib_destroy_qp(object));
}

static void modify(int variant)
{
	static const char *const labels[] = {
		[IB_QPS_RESET] = "ib_modify_qp to RESET",
		[IB_QPS_INIT] = "ib_modify_qp to INIT",
		[IB_QPS_RTR] = "ib_modify_qp to RTR",
		[IB_QPS_RTS] = "ib_modify_qp to RTS",
	};
	struct timing *timings[ARRAY_SIZE(labels)];
	struct end *end = make_end(NULL);
	struct ib_qp_attr attr;
	int state, mask;

	for (state = IB_QPS_RESET; state <= IB_QPS_RTS; state++)
		timings[state] = make_timing(labels[state]);
	until_deadline()
	{
		for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
			mask = step_attr(end, state, &attr);
			CHECK_OK(TIMED(timings[state],
				       ib_modify_qp(end->qp, &attr, mask)));
		}
		CHECK_OK(TIMED(timings[IB_QPS_RESET],
			       try_set_state(end, IB_QPS_RESET)));
	}
	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		report(timings[state]);
	report(timings[IB_QPS_RESET]);
}

static void query(int variant)
{
	struct timing *of_port = make_timing("ib_query_port");
	struct timing *of_qp = make_timing("ib_query_qp");
	struct end *end = make_end(NULL);
	struct ib_port_attr port_attr;
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	until_deadline()
	{
		CHECK_OK(TIMED(of_port, ib_query_port(dut.device, dut.port,
						      &port_attr)));
		CHECK_OK(TIMED(of_qp, ib_query_qp(end->qp, &attr, IB_QP_STATE,
						  &init)));
	}
	report(of_port);
	report(of_qp);
}

static void ah(int variant)
{
	struct ib_pd *domain = make_pd();
	struct rdma_ah_attr address;

	own_address(&address);
	MAKE_AND_DESTROY(
		"rdma_create_ah",
		rdma_create_ah(domain, &address, RDMA_CREATE_AH_SLEEPABLE),
		"rdma_destroy_ah",
		rdma_destroy_ah_user(object, RDMA_DESTROY_AH_SLEEPABLE, NULL));
}

static struct ib_srq *create_srq(struct ib_pd *domain)
{
	struct ib_srq_init_attr init = { .attr.max_wr = DEPTH,
					 .attr.max_sge = 1 };

	return ib_create_srq(domain, &init);
}

static void srq(int variant)
{
	struct ib_pd *domain = make_pd();

	MAKE_AND_DESTROY("ib_create_srq", create_srq(domain), "ib_destroy_srq",
			 ib_destroy_srq_user(object, NULL));
}

static u32 mr_pages(void)
{
	return min_t(u32, dut.attrs->max_fast_reg_page_list_len, MR_PAGES);
}

static void mr(int variant)
{
	struct ib_pd *domain = make_pd();

	MAKE_AND_DESTROY("ib_alloc_mr",
			 ib_alloc_mr(domain, IB_MR_TYPE_MEM_REG, mr_pages()),
			 "ib_dereg_mr", ib_dereg_mr(object));
}

static void time_request(struct timing *timing, struct end *end,
			 struct work *work)
{
	ktime_t start = ktime_get();

	post(end, work);
	reap(end->send_cq);
	add_sample(timing, start);
}

static void registration(int variant)
{
	struct timing *mapping = make_timing("ib_map_mr_sg");
	struct timing *registering = make_timing("IB_WR_REG_MR");
	struct timing *invalidating = make_timing("IB_WR_LOCAL_INV");
	/* A page less, as the buffer need not start at one. */
	u32 bytes = max(mr_pages() - 1, 1U) * PAGE_SIZE;
	struct end *end =
		connect_pair(&(struct options){ .buffer_size = bytes });
	struct ib_mr *region = make_mr(end->pd, mr_pages());
	struct work work;
	ktime_t start;

	until_deadline()
	{
		start = ktime_get();
		map_mr(region, end->buffer, 0, bytes);
		add_sample(mapping, start);
		prepare_registration(&work, region, FULL_ACCESS);
		time_request(registering, end, &work);
		prepare_invalidation(&work, end, region->rkey);
		time_request(invalidating, end, &work);
	}
	report(mapping);
	report(registering);
	report(invalidating);
}

const struct conform_case control_cases[] = {
	{ "control.pd", pd, 0, 0, "Protection domains" },
	{ "control.cq", cq, 0, 0, "Completion queues" },
	{ "control.qp", qp, 0, 0, "Queue pairs" },
	{ "control.modify", modify, IB, 0, "A QP's way to RTS and back" },
	{ "control.query", query, 0, 0, "Queries" },
	{ "control.ah", ah, IB, 0, "Address handles" },
	{ "control.srq", srq, SRQ, 0, "Shared receive queues" },
	{ "control.mr", mr, FAST_REG, 0, "Memory regions" },
	{ "control.register", registration, RC | FAST_REG, 0,
	  "Fast registration and invalidation" },
	{}
};
