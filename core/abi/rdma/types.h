/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What every verbs object refers to. */

#include "../types.h"

struct attribute_group;
struct cpumask;
struct device;
struct ib_ah;
struct ib_counters;
struct ib_cq;
struct ib_device;
struct ib_dm;
struct ib_mr;
struct ib_mw;
struct ib_pd;
struct ib_qp;
struct ib_rwq_ind_table;
struct ib_srq;
struct ib_ucontext;
struct ib_ucq_object;
struct ib_uobject;
struct ib_uqp_object;
struct ib_usrq_object;
struct ib_uverbs_file;
struct ib_wc;
struct ib_wq;
struct ib_xrcd;
struct module;
struct net;
struct net_device;
struct rdma_counter;
struct scatterlist;
struct sk_buff;
struct sockaddr;
struct task_struct;
struct uverbs_attr_bundle;
struct vm_area_struct;

union ib_gid {
	u8 raw[16];
	struct {
		__be64 subnet_prefix;
		__be64 interface_id;
	} global;
};

enum ib_gid_type {
	IB_GID_TYPE_IB,
	IB_GID_TYPE_ROCE,
	IB_GID_TYPE_ROCE_UDP_ENCAP,
	IB_GID_TYPE_SIZE,
};

struct ib_gid_attr {
	struct net_device *ndev;
	struct ib_device *device;
	union ib_gid gid;
	enum ib_gid_type gid_type;
	u16 index;
	u32 port_num;
};

enum rdma_node_type {
	RDMA_NODE_IB_CA = 1,
	RDMA_NODE_IB_SWITCH,
	RDMA_NODE_IB_ROUTER,
	RDMA_NODE_RNIC,
	RDMA_NODE_USNIC,
	RDMA_NODE_USNIC_UDP,
	RDMA_NODE_UNSPECIFIED,
};

enum rdma_transport_type {
	RDMA_TRANSPORT_IB,
	RDMA_TRANSPORT_IWARP,
	RDMA_TRANSPORT_USNIC,
	RDMA_TRANSPORT_USNIC_UDP,
	RDMA_TRANSPORT_UNSPECIFIED,
};

enum rdma_protocol_type {
	RDMA_PROTOCOL_IB,
	RDMA_PROTOCOL_IBOE,
	RDMA_PROTOCOL_IWARP,
	RDMA_PROTOCOL_USNIC_UDP,
};

enum rdma_network_type {
	RDMA_NETWORK_IB,
	RDMA_NETWORK_ROCE_V1,
	RDMA_NETWORK_IPV4,
	RDMA_NETWORK_IPV6,
};

enum rdma_link_layer {
	IB_LINK_LAYER_UNSPECIFIED,
	IB_LINK_LAYER_INFINIBAND,
	IB_LINK_LAYER_ETHERNET,
};

enum ib_mtu {
	IB_MTU_256 = 1,
	IB_MTU_512,
	IB_MTU_1024,
	IB_MTU_2048,
	IB_MTU_4096,
};

enum {
	ROCE_V2_UDP_DPORT = 4791,
	IB_ROCE_UDP_ENCAP_VALID_PORT_MIN = 0xc000,
	IB_ROCE_UDP_ENCAP_VALID_PORT_MAX = 0xffff,
	IB_GRH_FLOWLABEL_MASK = 0xfffff,
	IB_QPN_MASK = 0xffffff,
	IB_MULTICAST_QPN = 0xffffff,
};

/* The driver's private part of a user's command. A kernel consumer has none. */
struct ib_udata {
	const void *inbuf;
	void *outbuf;
	size_t inlen;
	size_t outlen;
};

static inline __attribute__((always_inline)) int
ib_mtu_enum_to_int(enum ib_mtu mtu)
{
	return mtu >= IB_MTU_256 && mtu <= IB_MTU_4096 ? 128 << mtu : -1;
}

static inline __attribute__((always_inline)) enum ib_mtu
ib_mtu_int_to_enum(int bytes)
{
	int mtu = IB_MTU_4096;

	while (mtu > IB_MTU_256 && bytes < 128 << mtu)
		mtu--;
	return (enum ib_mtu)mtu;
}

static inline __attribute__((always_inline)) enum ib_gid_type
ib_network_to_gid_type(enum rdma_network_type network)
{
	switch (network) {
	case RDMA_NETWORK_IPV4:
	case RDMA_NETWORK_IPV6:
		return IB_GID_TYPE_ROCE_UDP_ENCAP;
	case RDMA_NETWORK_ROCE_V1:
		return IB_GID_TYPE_ROCE;
	default:
		return IB_GID_TYPE_IB;
	}
}

/* Whether the GID is ::ffff:a.b.c.d. */
static inline __attribute__((always_inline)) bool
verbsim_gid_is_ipv4(const union ib_gid *gid)
{
	return !gid->global.subnet_prefix &&
	       (u32)gid->global.interface_id == 0xffff0000U;
}

static inline __attribute__((always_inline)) enum rdma_network_type
rdma_gid_attr_network_type(const struct ib_gid_attr *attr)
{
	switch (attr->gid_type) {
	case IB_GID_TYPE_IB:
		return RDMA_NETWORK_IB;
	case IB_GID_TYPE_ROCE:
		return RDMA_NETWORK_ROCE_V1;
	default:
		return verbsim_gid_is_ipv4(&attr->gid) ? RDMA_NETWORK_IPV4 :
							 RDMA_NETWORK_IPV6;
	}
}
