/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Queue pairs. */

#include "../locks.h"
#include "ah.h"
#include "event.h"
#include "restrack.h"
#include "wr.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_qp_type {
	IB_QPT_SMI,
	IB_QPT_GSI,
	IB_QPT_RC,
	IB_QPT_UC,
	IB_QPT_UD,
	IB_QPT_RAW_IPV6,
	IB_QPT_RAW_ETHERTYPE,
	IB_QPT_RAW_PACKET = 8,
	IB_QPT_XRC_INI,
	IB_QPT_XRC_TGT,
	IB_QPT_MAX,
	IB_QPT_DRIVER = 0xff,
	IB_QPT_RESERVED1 = 0x1000,
	IB_QPT_RESERVED2,
	IB_QPT_RESERVED3,
	IB_QPT_RESERVED4,
	IB_QPT_RESERVED5,
	IB_QPT_RESERVED6,
	IB_QPT_RESERVED7,
	IB_QPT_RESERVED8,
	IB_QPT_RESERVED9,
	IB_QPT_RESERVED10,
};

enum ib_qp_state {
	IB_QPS_RESET,
	IB_QPS_INIT,
	IB_QPS_RTR,
	IB_QPS_RTS,
	IB_QPS_SQD,
	IB_QPS_SQE,
	IB_QPS_ERR,
};

enum ib_mig_state { IB_MIG_MIGRATED, IB_MIG_REARM, IB_MIG_ARMED };

enum ib_sig_type { IB_SIGNAL_ALL_WR, IB_SIGNAL_REQ_WR };

enum ib_qp_create_flags {
	IB_QP_CREATE_IPOIB_UD_LSO = 1 << 0,
	IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK = 1 << 1,
	IB_QP_CREATE_CROSS_CHANNEL = 1 << 2,
	IB_QP_CREATE_MANAGED_SEND = 1 << 3,
	IB_QP_CREATE_MANAGED_RECV = 1 << 4,
	IB_QP_CREATE_NETIF_QP = 1 << 5,
	IB_QP_CREATE_INTEGRITY_EN = 1 << 6,
	IB_QP_CREATE_NETDEV_USE = 1 << 7,
	IB_QP_CREATE_SCATTER_FCS = 1 << 8,
	IB_QP_CREATE_CVLAN_STRIPPING = 1 << 9,
	IB_QP_CREATE_SOURCE_QPN = 1 << 10,
	IB_QP_CREATE_PCI_WRITE_END_PADDING = 1 << 11,
	IB_QP_CREATE_RESERVED_START = 1 << 26,
	IB_QP_CREATE_RESERVED_END = -0x7fffffff - 1,
};

enum ib_qp_attr_mask {
	IB_QP_STATE = 1 << 0,
	IB_QP_CUR_STATE = 1 << 1,
	IB_QP_EN_SQD_ASYNC_NOTIFY = 1 << 2,
	IB_QP_ACCESS_FLAGS = 1 << 3,
	IB_QP_PKEY_INDEX = 1 << 4,
	IB_QP_PORT = 1 << 5,
	IB_QP_QKEY = 1 << 6,
	IB_QP_AV = 1 << 7,
	IB_QP_PATH_MTU = 1 << 8,
	IB_QP_TIMEOUT = 1 << 9,
	IB_QP_RETRY_CNT = 1 << 10,
	IB_QP_RNR_RETRY = 1 << 11,
	IB_QP_RQ_PSN = 1 << 12,
	IB_QP_MAX_QP_RD_ATOMIC = 1 << 13,
	IB_QP_ALT_PATH = 1 << 14,
	IB_QP_MIN_RNR_TIMER = 1 << 15,
	IB_QP_SQ_PSN = 1 << 16,
	IB_QP_MAX_DEST_RD_ATOMIC = 1 << 17,
	IB_QP_PATH_MIG_STATE = 1 << 18,
	IB_QP_CAP = 1 << 19,
	IB_QP_DEST_QPN = 1 << 20,
	IB_QP_RESERVED1 = 1 << 21,
	IB_QP_RESERVED2 = 1 << 22,
	IB_QP_RESERVED3 = 1 << 23,
	IB_QP_RESERVED4 = 1 << 24,
	IB_QP_RATE_LIMIT = 1 << 25,
	IB_QP_ATTR_STANDARD_BITS = (1 << 21) - 1,
};

/* Named by their delay in milliseconds. */
enum ib_rnr_timeout {
	IB_RNR_TIMER_655_36,
	IB_RNR_TIMER_000_01,
	IB_RNR_TIMER_000_02,
	IB_RNR_TIMER_000_03,
	IB_RNR_TIMER_000_04,
	IB_RNR_TIMER_000_06,
	IB_RNR_TIMER_000_08,
	IB_RNR_TIMER_000_12,
	IB_RNR_TIMER_000_16,
	IB_RNR_TIMER_000_24,
	IB_RNR_TIMER_000_32,
	IB_RNR_TIMER_000_48,
	IB_RNR_TIMER_000_64,
	IB_RNR_TIMER_000_96,
	IB_RNR_TIMER_001_28,
	IB_RNR_TIMER_001_92,
	IB_RNR_TIMER_002_56,
	IB_RNR_TIMER_003_84,
	IB_RNR_TIMER_005_12,
	IB_RNR_TIMER_007_68,
	IB_RNR_TIMER_010_24,
	IB_RNR_TIMER_015_36,
	IB_RNR_TIMER_020_48,
	IB_RNR_TIMER_030_72,
	IB_RNR_TIMER_040_96,
	IB_RNR_TIMER_061_44,
	IB_RNR_TIMER_081_92,
	IB_RNR_TIMER_122_88,
	IB_RNR_TIMER_163_84,
	IB_RNR_TIMER_245_76,
	IB_RNR_TIMER_327_68,
	IB_RNR_TIMER_491_52,
};

struct ib_qp_cap {
	u32 max_send_wr;
	u32 max_recv_wr;
	u32 max_send_sge;
	u32 max_recv_sge;
	u32 max_inline_data;
	u32 max_rdma_ctxs;
};

struct ib_qp_init_attr {
	void (*event_handler)(struct ib_event *event, void *qp_context);
	void *qp_context;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_srq *srq;
	struct ib_xrcd *xrcd;
	struct ib_qp_cap cap;
	enum ib_sig_type sq_sig_type;
	enum ib_qp_type qp_type;
	u32 create_flags;
	u32 port_num;
	struct ib_rwq_ind_table *rwq_ind_tbl;
	u32 source_qpn;
};

struct ib_qp_attr {
	enum ib_qp_state qp_state;
	enum ib_qp_state cur_qp_state;
	enum ib_mtu path_mtu;
	enum ib_mig_state path_mig_state;
	u32 qkey;
	u32 rq_psn;
	u32 sq_psn;
	u32 dest_qp_num;
	int qp_access_flags;
	struct ib_qp_cap cap;
	struct rdma_ah_attr ah_attr;
	struct rdma_ah_attr alt_ah_attr;
	u16 pkey_index;
	u16 alt_pkey_index;
	u8 en_sqd_async_notify;
	u8 sq_draining;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	u8 min_rnr_timer;
	u32 port_num;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u32 alt_port_num;
	u8 alt_timeout;
	u32 rate_limit;
	struct net_device *xmit_slave;
};

struct ib_qp {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	spinlock_t mr_lock;
	int mrs_used;
	struct list_head rdma_mrs;
	struct list_head sig_mrs;
	struct ib_srq *srq;
	struct completion srq_completion;
	struct ib_xrcd *xrcd;
	struct list_head xrcd_list;
	atomic_t usecnt;
	struct list_head open_list;
	struct ib_qp *real_qp;
	struct ib_uqp_object *uobject;
	void (*event_handler)(struct ib_event *event, void *qp_context);
	void (*registered_event_handler)(struct ib_event *event,
					 void *qp_context);
	void *qp_context;
	const struct ib_gid_attr *av_sgid_attr;
	const struct ib_gid_attr *alt_path_sgid_attr;
	u32 qp_num;
	u32 max_write_sge;
	u32 max_read_sge;
	enum ib_qp_type qp_type;
	struct ib_rwq_ind_table *rwq_ind_tbl;
	u32 port;
	bool integrity_en;
	struct rdma_restrack_entry res;
	struct rdma_counter *counter;
};

struct ib_qp *ib_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr,
			   const char *module_name);
int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask);
int ib_modify_qp_with_udata(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata);
/* To C, this mask is an enum ib_qp_attr_mask, so a patch may declare it as Linux does. */
bool ib_modify_qp_is_ok(enum ib_qp_state cur_state, enum ib_qp_state next_state,
			enum ib_qp_type type, unsigned int mask);
int ib_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
		struct ib_qp_init_attr *init_attr);
int ib_destroy_qp(struct ib_qp *qp);
int ib_destroy_qp_user(struct ib_qp *qp, struct ib_udata *udata);

int ib_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		 const struct ib_send_wr **bad_wr);
int ib_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
		 const struct ib_recv_wr **bad_wr);

void ib_drain_sq(struct ib_qp *qp);
void ib_drain_rq(struct ib_qp *qp);
void ib_drain_qp(struct ib_qp *qp);

int ib_attach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid);
int ib_detach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid);

#ifdef __cplusplus
}
#endif
