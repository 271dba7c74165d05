/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Path records. */

#include "ah.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_sa_selector { IB_SA_GT, IB_SA_LT, IB_SA_EQ, IB_SA_BEST };

/* The numbers of the bits in a join state. */
enum ib_sa_mc_join_states {
	FULLMEMBER_JOIN,
	NONMEMBER_JOIN,
	SENDONLY_NONMEBER_JOIN,
	SENDONLY_FULLMEMBER_JOIN,
	NUM_JOIN_MEMBERSHIP_TYPES,
};

enum sa_path_rec_type {
	SA_PATH_REC_TYPE_IB,
	SA_PATH_REC_TYPE_ROCE_V1,
	SA_PATH_REC_TYPE_ROCE_V2,
	SA_PATH_REC_TYPE_OPA,
};

struct sa_path_rec_ib {
	__be16 dlid;
	__be16 slid;
	u8 raw_traffic;
};

struct sa_path_rec_roce {
	bool route_resolved;
	u8 dmac[6];
};

struct sa_path_rec {
	union ib_gid dgid;
	union ib_gid sgid;
	__be64 service_id;
	__be32 flow_label;
	u8 hop_limit;
	u8 traffic_class;
	u8 reversible;
	u8 numb_path;
	__be16 pkey;
	__be16 qos_class;
	u8 sl;
	u8 mtu_selector;
	u8 mtu;
	u8 rate_selector;
	u8 rate;
	u8 packet_life_time_selector;
	u8 packet_life_time;
	u8 preference;
	union {
		struct sa_path_rec_ib ib;
		struct sa_path_rec_roce roce;
	};
	enum sa_path_rec_type rec_type;
	u32 flags;
};

/* @attr gets a reference, for rdma_destroy_ah_attr(). @sgid_attr may be NULL. */
int ib_init_ah_attr_from_path(struct ib_device *device, u32 port,
			      struct sa_path_rec *path,
			      struct rdma_ah_attr *attr,
			      const struct ib_gid_attr *sgid_attr);

#ifdef __cplusplus
}
#endif
