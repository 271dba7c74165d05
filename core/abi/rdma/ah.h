/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Address handles and address vectors. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_rate {
	IB_RATE_PORT_CURRENT = 0,
	IB_RATE_2_5_GBPS = 2,
	IB_RATE_10_GBPS,
	IB_RATE_30_GBPS,
	IB_RATE_5_GBPS,
	IB_RATE_20_GBPS,
	IB_RATE_40_GBPS,
	IB_RATE_60_GBPS,
	IB_RATE_80_GBPS,
	IB_RATE_120_GBPS,
	IB_RATE_14_GBPS,
	IB_RATE_56_GBPS,
	IB_RATE_112_GBPS,
	IB_RATE_168_GBPS,
	IB_RATE_25_GBPS,
	IB_RATE_100_GBPS,
	IB_RATE_200_GBPS,
	IB_RATE_300_GBPS,
	IB_RATE_28_GBPS,
	IB_RATE_50_GBPS,
	IB_RATE_400_GBPS,
	IB_RATE_600_GBPS,
	IB_RATE_800_GBPS,
};

enum ib_ah_flags { IB_AH_GRH = 1 };
enum rdma_create_ah_flags { RDMA_CREATE_AH_SLEEPABLE = 1 };
enum rdma_destroy_ah_flags { RDMA_DESTROY_AH_SLEEPABLE = 1 };

enum rdma_ah_attr_type {
	RDMA_AH_ATTR_TYPE_UNDEFINED,
	RDMA_AH_ATTR_TYPE_IB,
	RDMA_AH_ATTR_TYPE_ROCE,
	RDMA_AH_ATTR_TYPE_OPA,
};

struct ib_global_route {
	const struct ib_gid_attr *sgid_attr;
	union ib_gid dgid;
	u32 flow_label;
	u8 sgid_index;
	u8 hop_limit;
	u8 traffic_class;
};

struct ib_grh {
	__be32 version_tclass_flow;
	__be16 paylen;
	u8 next_hdr;
	u8 hop_limit;
	union ib_gid sgid;
	union ib_gid dgid;
};

/* The 40 bytes before a UD message: a GRH, or an IPv4 header in the last 20. */
union rdma_network_hdr;

struct ib_ah_attr {
	u16 dlid;
	u8 src_path_bits;
};

struct roce_ah_attr {
	u8 dmac[6];
};

struct opa_ah_attr {
	u32 dlid;
	u8 src_path_bits;
	bool make_grd;
};

struct rdma_ah_attr {
	struct ib_global_route grh;
	u8 sl;
	u8 static_rate;
	u32 port_num;
	u8 ah_flags;
	enum rdma_ah_attr_type type;
	union {
		struct ib_ah_attr ib;
		struct roce_ah_attr roce;
		struct opa_ah_attr opa;
	};
};

struct rdma_ah_init_attr {
	struct rdma_ah_attr *ah_attr;
	u32 flags;
	struct net_device *xmit_slave;
};

struct ib_ah {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_uobject *uobject;
	const struct ib_gid_attr *sgid_attr;
	enum rdma_ah_attr_type type;
};

struct ib_ah *rdma_create_ah(struct ib_pd *pd, struct rdma_ah_attr *attr,
			     u32 flags);
struct ib_ah *rdma_create_user_ah(struct ib_pd *pd, struct rdma_ah_attr *attr,
				  struct ib_udata *udata);
int rdma_modify_ah(struct ib_ah *ah, struct rdma_ah_attr *attr);
int rdma_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr);
void rdma_destroy_ah(struct ib_ah *ah, u32 flags);
int rdma_destroy_ah_user(struct ib_ah *ah, u32 flags, struct ib_udata *udata);

int ib_get_rdma_header_version(const union rdma_network_hdr *header);
int ib_get_gids_from_rdma_hdr(const union rdma_network_hdr *header,
			      enum rdma_network_type network,
			      union ib_gid *sgid, union ib_gid *dgid);
int ib_init_ah_attr_from_wc(struct ib_device *device, u32 port,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    struct rdma_ah_attr *attr);
struct ib_ah *ib_create_ah_from_wc(struct ib_pd *pd, const struct ib_wc *wc,
				   const struct ib_grh *grh, u32 port);

/* An address vector holds a reference to its sgid_attr, which these keep right. */
void rdma_destroy_ah_attr(struct rdma_ah_attr *attr);
void rdma_copy_ah_attr(struct rdma_ah_attr *to,
		       const struct rdma_ah_attr *from);
void rdma_replace_ah_attr(struct rdma_ah_attr *to,
			  const struct rdma_ah_attr *from);
void rdma_move_ah_attr(struct rdma_ah_attr *to, struct rdma_ah_attr *from);
void rdma_move_grh_sgid_attr(struct rdma_ah_attr *attr, union ib_gid *dgid,
			     u32 flow_label, u8 hop_limit, u8 traffic_class,
			     const struct ib_gid_attr *sgid_attr);

int ib_rate_to_mult(enum ib_rate rate);
int ib_rate_to_mbps(enum ib_rate rate);
enum ib_rate mult_to_ib_rate(int multiple);

static inline __attribute__((always_inline)) void
rdma_ah_set_grh(struct rdma_ah_attr *attr, const union ib_gid *dgid,
		u32 flow_label, u8 sgid_index, u8 hop_limit, u8 traffic_class)
{
	attr->grh.sgid_attr = 0;
	attr->grh.sgid_index = sgid_index;
	attr->grh.traffic_class = traffic_class;
	attr->grh.hop_limit = hop_limit;
	attr->grh.flow_label = flow_label;
	if (dgid)
		attr->grh.dgid = *dgid;
	attr->ah_flags = IB_AH_GRH;
}

static inline __attribute__((always_inline)) u32
rdma_ah_get_dlid(const struct rdma_ah_attr *attr)
{
	return attr->type == RDMA_AH_ATTR_TYPE_IB  ? attr->ib.dlid :
	       attr->type == RDMA_AH_ATTR_TYPE_OPA ? attr->opa.dlid :
						     0;
}

static inline __attribute__((always_inline)) void
rdma_ah_set_dlid(struct rdma_ah_attr *attr, u32 dlid)
{
	if (attr->type == RDMA_AH_ATTR_TYPE_OPA)
		attr->opa.dlid = dlid;
	if (attr->type == RDMA_AH_ATTR_TYPE_IB)
		attr->ib.dlid = (u16)dlid;
}

static inline __attribute__((always_inline)) void
rdma_ah_set_path_bits(struct rdma_ah_attr *attr, u8 bits)
{
	if (attr->type == RDMA_AH_ATTR_TYPE_OPA)
		attr->opa.src_path_bits = bits;
	if (attr->type == RDMA_AH_ATTR_TYPE_IB)
		attr->ib.src_path_bits = bits;
}

/* RoCE v2 spreads flows over UDP source ports by folding the flow label. */
static inline __attribute__((always_inline)) u16
rdma_flow_label_to_udp_sport(u32 label)
{
	return (u16)(IB_ROCE_UDP_ENCAP_VALID_PORT_MIN |
		     ((label ^ (label >> 14 & 0x3f)) & 0x3fff));
}

static inline __attribute__((always_inline)) u32
rdma_calc_flow_label(u32 local_qpn, u32 remote_qpn)
{
	const u64 product = (u64)local_qpn * remote_qpn;

	return (u32)(product ^ product >> 20 ^ product >> 40 ^ product >> 60) &
	       IB_GRH_FLOWLABEL_MASK;
}

static inline __attribute__((always_inline)) u16
rdma_get_udp_sport(u32 label, u32 local_qpn, u32 remote_qpn)
{
	return rdma_flow_label_to_udp_sport(
		label ? label : rdma_calc_flow_label(local_qpn, remote_qpn));
}

#ifdef __cplusplus
}
#endif
