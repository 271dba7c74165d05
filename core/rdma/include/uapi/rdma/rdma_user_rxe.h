/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * What rxe shares with its provider in user space, laid out as in Linux 6.12.
 * A driver that lies in a kernel tree gets that tree's version instead.
 */

#if __has_include(<tree/rdma/rdma_user_rxe.h>)
#include <tree/rdma/rdma_user_rxe.h>
#else

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/types.h>

enum { RXE_NETWORK_TYPE_IPV4 = 1, RXE_NETWORK_TYPE_IPV6 };

union rxe_gid {
	__u8 raw[16];
	struct {
		__be64 subnet_prefix, interface_id;
	} global;
};

struct rxe_global_route {
	union rxe_gid dgid;
	__u32 flow_label;
	__u8 sgid_index, hop_limit, traffic_class;
};

struct rxe_av {
	__u8 port_num, network_type, dmac[6];
	struct rxe_global_route grh;
	union {
		struct sockaddr_in _sockaddr_in;
		struct sockaddr_in6 _sockaddr_in6;
	} sgid_addr, dgid_addr;
};

struct rxe_send_wr {
	__u64 wr_id;
	__u32 reserved, opcode, send_flags;
	union {
		__be32 imm_data;
		__u32 invalidate_rkey;
	} ex;
	union {
		struct {
			__u64 remote_addr;
			__u32 rkey, reserved;
		} rdma;
		struct {
			__u64 remote_addr, compare_add, swap;
			__u32 rkey, reserved;
		} atomic;
		struct {
			__u64 remote_addr;
			__u32 length, rkey;
			__u8 type, level;
		} flush;
		struct {
			__u32 remote_qpn, remote_qkey;
			__u16 pkey_index, reserved;
			__u32 ah_num, pad[4];
			struct rxe_av av;
		} ud;
		struct {
			__u64 addr, length;
			__u32 mr_lkey, mw_rkey, rkey, access;
		} mw;
		/* For the kernel's own QPs. */
		struct {
			struct ib_mr *mr;
			__u32 key, access;
		} reg;
	} wr;
};

struct rxe_sge {
	__u64 addr;
	__u32 length, lkey;
};

struct rxe_dma_info {
	__u32 length, resid, cur_sge, num_sge, sge_offset, reserved;
	union {
		__DECLARE_FLEX_ARRAY(struct rxe_sge, sge);
		__DECLARE_FLEX_ARRAY(__u8, inline_data);
		__DECLARE_FLEX_ARRAY(__u8, atomic_wr);
	};
};

struct rxe_send_wqe {
	struct rxe_send_wr wr;
	__u32 status, state;
	__u64 iova;
	__u32 mask, first_psn, last_psn, ack_length, ssn, has_rd_atomic;
	struct rxe_dma_info dma;
};

struct rxe_recv_wqe {
	__u64 wr_id;
	__u32 reserved, padding;
	struct rxe_dma_info dma;
};

/* A ring. Each index has cache lines of its own. */
struct rxe_queue_buf {
	__u32 log2_elem_size, index_mask, pad_1[30];
	__u32 producer_index, pad_2[31];
	__u32 consumer_index, pad_3[31];
	__u8 data[];
};

/* What to give mmap() for a ring. */
struct mminfo {
	__u64 offset;
	__u32 size, pad;
};

struct rxe_create_ah_resp {
	__u32 ah_num, reserved;
};

struct rxe_create_cq_resp {
	struct mminfo mi;
};

struct rxe_resize_cq_resp {
	struct mminfo mi;
};

struct rxe_create_qp_resp {
	struct mminfo rq_mi, sq_mi;
};

struct rxe_create_srq_resp {
	struct mminfo mi;
	__u32 srq_num, reserved;
};

struct rxe_modify_srq_cmd {
	__u64 mmap_info_addr;
};

#endif
