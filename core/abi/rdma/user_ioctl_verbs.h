/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The values and structures in the attributes of uverbs methods. C++ takes them from here too, since the host's
 * <rdma/ib_user_ioctl_verbs.h> repeats two of our enumerations.
 */

#include "../types.h"

enum ib_uverbs_core_support {
	IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS = 1 << 0,
};

enum ib_uverbs_access_flags {
	IB_UVERBS_ACCESS_LOCAL_WRITE = 1 << 0,
	IB_UVERBS_ACCESS_REMOTE_WRITE = 1 << 1,
	IB_UVERBS_ACCESS_REMOTE_READ = 1 << 2,
	IB_UVERBS_ACCESS_REMOTE_ATOMIC = 1 << 3,
	IB_UVERBS_ACCESS_MW_BIND = 1 << 4,
	IB_UVERBS_ACCESS_ZERO_BASED = 1 << 5,
	IB_UVERBS_ACCESS_ON_DEMAND = 1 << 6,
	IB_UVERBS_ACCESS_HUGETLB = 1 << 7,
	IB_UVERBS_ACCESS_FLUSH_GLOBAL = 1 << 8,
	IB_UVERBS_ACCESS_FLUSH_PERSISTENT = 1 << 9,
	IB_UVERBS_ACCESS_RELAXED_ORDERING = 1 << 20,
	IB_UVERBS_ACCESS_OPTIONAL_FIRST = 1 << 20,
	IB_UVERBS_ACCESS_OPTIONAL_LAST = 1 << 29,
	IB_UVERBS_ACCESS_OPTIONAL_RANGE = 0x3ff << 20,
};

enum ib_uverbs_advise_mr_flag { IB_UVERBS_ADVISE_MR_FLAG_FLUSH = 1 << 0 };

enum ib_uverbs_srq_type {
	IB_UVERBS_SRQT_BASIC,
	IB_UVERBS_SRQT_XRC,
	IB_UVERBS_SRQT_TM,
};

enum ib_uverbs_qp_type {
	IB_UVERBS_QPT_RC = 2,
	IB_UVERBS_QPT_UC = 3,
	IB_UVERBS_QPT_UD = 4,
	IB_UVERBS_QPT_RAW_PACKET = 8,
	IB_UVERBS_QPT_XRC_INI = 9,
	IB_UVERBS_QPT_XRC_TGT = 10,
	IB_UVERBS_QPT_DRIVER = 0xff,
};

enum ib_uverbs_qp_create_flags {
	IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK = 0x2,
	IB_UVERBS_QP_CREATE_SCATTER_FCS = 0x100,
	IB_UVERBS_QP_CREATE_CVLAN_STRIPPING = 0x200,
	IB_UVERBS_QP_CREATE_PCI_WRITE_END_PADDING = 0x800,
	IB_UVERBS_QP_CREATE_SQ_SIG_ALL = 0x1000,
};

struct ib_uverbs_qp_cap {
	u32 max_send_wr, max_recv_wr;
	u32 max_send_sge, max_recv_sge;
	u32 max_inline_data;
};

enum { IB_UVERBS_PCF_IP_BASED_GIDS = 1 << 26 };
enum ib_uverbs_query_port_flags { IB_UVERBS_QPF_GRH_REQUIRED = 1 << 0 };

enum ib_uverbs_gid_type {
	IB_UVERBS_GID_TYPE_IB,
	IB_UVERBS_GID_TYPE_ROCE_V1,
	IB_UVERBS_GID_TYPE_ROCE_V2,
};

struct ib_uverbs_gid_entry {
	u64 gid[2];
	u32 gid_index, port_num, gid_type;
	/* 0 for a GID that belongs to no interface. */
	u32 netdev_ifindex;
};
