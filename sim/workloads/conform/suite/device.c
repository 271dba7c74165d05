// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a device says of itself. */
#include <rdma/ib_cache.h>

#include "conform.h"

static void loads(int variant)
{
	CHECK_GE(dut.device->phys_port_cnt, 1);
	CHECK_GE(dut.device->num_comp_vectors, 1);
	CHECK(dut.device->node_guid, "the node GUID is 0");
}

static void limits(int variant)
{
	CHECK_GE(dut.attrs->max_pd, 1);
	CHECK_GE(dut.attrs->max_mr, 1);
	CHECK_GE(dut.attrs->max_cq, 1);
	CHECK_GE(dut.attrs->max_cqe, 1);
	CHECK_GE(dut.attrs->max_qp, 1);
	CHECK_GE(dut.attrs->max_qp_wr, 1);
	CHECK_GE(dut.attrs->max_send_sge, 1);
	CHECK_GE(dut.attrs->max_recv_sge, 1);
	CHECK(dut.attrs->max_mr_size, "max_mr_size is 0");
	CHECK(dut.attrs->page_size_cap & (2 * PAGE_SIZE - 1),
	      "page_size_cap has no size up to the kernel's");
}

static void capabilities(int variant)
{
	const struct ib_device_ops *ops = &dut.device->ops;
	const struct ib_device_attr *attrs = dut.attrs;

	if (attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) {
		CHECK(ops->alloc_mr && ops->map_mr_sg,
		      "fast registration lacks alloc_mr or map_mr_sg");
		CHECK_GE(attrs->max_fast_reg_page_list_len, 1);
	}
	if (attrs->max_srq) {
		CHECK(ops->create_srq && ops->destroy_srq && ops->post_srq_recv,
		      "max_srq is set, and an SRQ op is missing");
		CHECK_GE(attrs->max_srq_wr, 1);
		CHECK_GE(attrs->max_srq_sge, 1);
	}
	if (attrs->max_mcast_grp)
		CHECK(ops->attach_mcast && ops->detach_mcast,
		      "max_mcast_grp is set, and a multicast op is missing");
	if (attrs->device_cap_flags & IB_DEVICE_MEM_WINDOW)
		CHECK(ops->alloc_mw && ops->dealloc_mw,
		      "memory windows lack alloc_mw or dealloc_mw");
	if (attrs->atomic_cap != IB_ATOMIC_NONE)
		CHECK_GE(attrs->max_qp_rd_atom, 1);
}

static void port_attributes(int variant)
{
	struct ib_port_attr attr;
	u32 port;

	rdma_for_each_port(dut.device, port) {
		CHECK_OK(ib_query_port(dut.device, port, &attr));
		CHECK_GE(attr.active_mtu, IB_MTU_256);
		CHECK_GE(attr.max_mtu, attr.active_mtu);
		CHECK_GE(IB_MTU_4096, attr.max_mtu);
		CHECK_GE(attr.gid_tbl_len, 1);
		CHECK_GE(attr.max_msg_sz, ib_mtu_enum_to_int(attr.active_mtu));
	}
	CHECK_EQ(dut.port_attr.phys_state, IB_PORT_PHYS_STATE_LINK_UP);
}

static void immutable(int variant)
{
	const struct ib_port_immutable *fixed =
		&dut.device->port_data[dut.port].immutable;

	CHECK_EQ(fixed->gid_tbl_len, dut.port_attr.gid_tbl_len);
	CHECK_EQ(fixed->pkey_tbl_len, dut.port_attr.pkey_tbl_len);
}

static void link_layer(int variant)
{
	bool ethernet = dut.iwarp || rdma_protocol_roce(dut.device, dut.port);

	CHECK_EQ(rdma_port_get_link_layer(dut.device, dut.port),
		 ethernet ? IB_LINK_LAYER_ETHERNET : IB_LINK_LAYER_INFINIBAND);
	CHECK_EQ(dut.device->node_type,
		 dut.iwarp ? RDMA_NODE_RNIC : RDMA_NODE_IB_CA);
}

static void first_gid(int variant)
{
	static const union ib_gid zero;
	union ib_gid gid;

	CHECK_OK(rdma_query_gid(dut.device, dut.port, 0, &gid));
	CHECK(memcmp(&gid, &zero, sizeof(gid)), "GID 0 is all zeroes");
}

static void default_pkey(int variant)
{
	u16 pkey;

	CHECK_GE(dut.port_attr.pkey_tbl_len, 1);
	CHECK_OK(ib_query_pkey(dut.device, dut.port, 0, &pkey));
	CHECK_EQ(pkey & 0x7fff, 0x7fff);
}

static void pkey_range(int variant)
{
	u16 pkey;

	CHECK_REFUSED(ib_query_pkey(dut.device, dut.port,
				    dut.port_attr.pkey_tbl_len, &pkey));
}

static void many_pds(int variant)
{
	struct ib_pd *pds[8];
	int count = min_t(int, dut.attrs->max_pd / 2, ARRAY_SIZE(pds));
	int round, i;

	for (round = 0; round < 2; round++) {
		for (i = 0; i < count; i++)
			pds[i] = make_pd();
		for (i = 0; i < count; i++)
			release(pds[i]);
	}
}

const struct conform_case device_cases[] = {
	{ "device.load", loads, 0, 0,
	  "The driver registers a device with a GUID, a completion vector and an active port, and unloads cleanly." },
	{ "device.limits", limits, 0, 0,
	  "query_device reports a limit above zero for each object that every device has." },
	{ "device.capabilities", capabilities, 0, 0,
	  "Each capability that the device claims comes with its ops and limits." },
	{ "device.port-attributes", port_attributes, 0, 0,
	  "query_port reports valid MTUs, a GID table and a message size, and an active port's link is up." },
	{ "device.port-immutable", immutable, IB, 0,
	  "get_port_immutable and query_port agree on the lengths of the GID and P_Key tables." },
	{ "device.link-layer", link_layer, 0, 0,
	  "The link layer and node type are those of the port's protocol." },
	{ "device.first-gid", first_gid, 0, 0,
	  "An active port has a GID at index 0." },
	{ "device.default-pkey", default_pkey, IB, 0,
	  "The P_Key at index 0 is the default partition's." },
	{ "device.pkey-range", pkey_range, IB, 0,
	  "query_pkey refuses an index beyond the table." },
	{ "device.many-pds", many_pds, 0, 0,
	  "Several PDs can exist at once, and be freed and allocated again." },
	{}
};
