/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the device and its driver agree on: registers, commands and queues. */
#ifndef SKELETON_HW_H
#define SKELETON_HW_H

#include <linux/types.h>

/* Placeholders: use the IDs that your device is assigned. */
#define SKELETON_PCI_VENDOR 0x1234
#define SKELETON_PCI_DEVICE 0x7e57

#define SKELETON_REG_BAR 0
#define SKELETON_DB_BAR 2

#define SKELETON_MAX_EQ 3
#define SKELETON_MAX_GID 16
#define SKELETON_MAX_SGE 4
#define SKELETON_MAX_INLINE 64
#define SKELETON_MAX_WR 4096
#define SKELETON_MAX_CQE 16384
#define SKELETON_MAX_RD_ATOMIC 16
#define SKELETON_MAX_PAGES 0x40000
#define SKELETON_MIN_PAGE_SHIFT 12
#define SKELETON_MAX_PAGE_SHIFT 30

/* Registers. All are 32 bits wide, and an address takes two: low, high. */

enum {
	SKELETON_REG_STATUS = 0x00,
	SKELETON_REG_CONTROL = 0x04,
	/* Of the Ethernet function, with the first byte lowest. */
	SKELETON_REG_MAC_LOW = 0x08,
	SKELETON_REG_MAC_HIGH = 0x0c,
	SKELETON_REG_CMDQ_BASE = 0x10,
	/* Takes a slot's number, and hands that slot to the firmware. */
	SKELETON_REG_CMD_DOORBELL = 0x18,
	/* EQ n has a block of registers from here on, and MSI-X vector n. */
	SKELETON_REG_EQS = 0x100,
};

enum {
	SKELETON_EQ_BASE = 0x0,
	/*
	 * Takes the count of consumed entries, and asks for one interrupt when
	 * there are more than that. An EQ starts out armed.
	 */
	SKELETON_EQ_ARM = 0x8,
	/* Repeats the last interrupt, unless the EQ has been armed since. */
	SKELETON_EQ_RESEND = 0xc,
	SKELETON_EQ_STRIDE = 0x10,
};

enum {
	/* No DMA and no interrupts. The base registers can be written. */
	SKELETON_STATUS_IDLE = 1,
	SKELETON_STATUS_RUNNING = 2,
	SKELETON_STATUS_RESETTING = 3,
};

enum {
	SKELETON_CONTROL_START = 1,
	/* Forgets every object and base address, and ends in IDLE. */
	SKELETON_CONTROL_RESET = 2,
};

/*
 * Doorbells. Page 0 is the kernel's, and a page reaches only the queues that
 * were created with it. A doorbell takes the number of a QP or CQ in its upper
 * half, and a running count of entries in its lower half.
 */

#define SKELETON_DB_PAGE_SIZE 0x10000
#define SKELETON_DB_NUMBER_SHIFT 16

enum {
	/* These count posted WQEs. */
	SKELETON_DB_SEND = 0x00,
	SKELETON_DB_RECV = 0x04,
	/*
	 * These count consumed CQEs. Arming asks for one event, as soon as the
	 * CQ holds an entry beyond those, or a solicited or failed one.
	 */
	SKELETON_DB_CQ_CONSUMED = 0x08,
	SKELETON_DB_CQ_ARM = 0x0c,
	SKELETON_DB_CQ_ARM_SOLICITED = 0x10,
};

/* Parts of commands and WQEs */

enum {
	SKELETON_ACCESS_LOCAL_WRITE = 0x01,
	SKELETON_ACCESS_REMOTE_WRITE = 0x02,
	SKELETON_ACCESS_REMOTE_READ = 0x04,
	SKELETON_ACCESS_REMOTE_ATOMIC = 0x08,
};

/*
 * With no pages, the memory itself is at @dma. Otherwise a list of their
 * addresses is there, and the low bits of @iova are an offset in the first.
 */
struct skeleton_span {
	__le64 dma;
	__le64 iova;
	__le64 length;
	__le32 pages;
	__u8 page_shift;
	__u8 reserved[3];
};

struct skeleton_av {
	__u8 dgid[16];
	__u8 dmac[6];
	__le16 udp_sport;
	__le32 flow_label;
	__u8 sgid_index;
	__u8 hop_limit;
	__u8 traffic_class;
	__u8 sl;
};

/* States, MTUs and timers are encoded as enum ib_qp_state and so on. */
struct skeleton_qp_context {
	struct skeleton_av av;
	__le32 dest_qpn;
	__le32 qkey;
	/* The device takes these on the way to RTR, and from there to RTS. */
	__le32 rq_psn;
	__le32 sq_psn;
	__u8 state;
	__u8 access;
	__u8 mtu;
	__u8 timeout;
	__u8 retry_count;
	__u8 rnr_retry;
	__u8 min_rnr_timer;
	__u8 max_rd_atomic;
	__u8 max_dest_rd_atomic;
	__u8 notify_drained;
	__u8 draining;
	__u8 reserved[5];
};

/* Commands. The firmware answers in the slot, and then raises an event. */

#define SKELETON_CMDQ_SLOTS 16

enum {
	SKELETON_CMD_QUERY_CAPS = 1,
	SKELETON_CMD_ADD_GID,
	SKELETON_CMD_DEL_GID,
	SKELETON_CMD_CREATE_MR,
	SKELETON_CMD_DESTROY_MR,
	SKELETON_CMD_CREATE_CQ,
	SKELETON_CMD_DESTROY_CQ,
	SKELETON_CMD_CREATE_QP,
	SKELETON_CMD_MODIFY_QP,
	SKELETON_CMD_QUERY_QP,
	SKELETON_CMD_DESTROY_QP,
};

/* A command that fails changes nothing. */
enum {
	SKELETON_RESULT_PENDING,
	SKELETON_RESULT_OK,
	SKELETON_RESULT_INVALID,
	SKELETON_RESULT_NO_RESOURCES,
	SKELETON_RESULT_INTERNAL_ERROR,
};

struct skeleton_cmd_caps {
	__le16 fw_major;
	__le16 fw_minor;
	__le32 max_pd;
	__le32 max_mr;
	__le32 max_cq;
	__le32 max_qp;
	__le32 db_pages;
};

struct skeleton_cmd_gid {
	__u8 gid[16];
	__u8 smac[6];
};

enum {
	/* Addresses are bus addresses. */
	SKELETON_MR_DMA,
	SKELETON_MR_FIXED,
	/* Not valid until a WQE registers it. */
	SKELETON_MR_FAST,
};

struct skeleton_cmd_mr {
	struct skeleton_span span;
	__le32 pdn;
	__u8 type;
	__u8 access;
};

struct skeleton_cmd_cq {
	struct skeleton_span span;
	__le32 depth;
	__le16 db_page;
	__le16 eqn;
};

/* The QP of this number is a UD QP that carries management datagrams. */
#define SKELETON_GSI_QPN 1

enum {
	SKELETON_QP_RC,
	SKELETON_QP_UD,
};

/* The send queue comes first in @span, and the receive queue follows it. */
struct skeleton_cmd_qp {
	struct skeleton_span span;
	__le32 pdn;
	__le32 send_cqn;
	__le32 recv_cqn;
	__le32 sq_depth;
	__le32 rq_depth;
	__le16 db_page;
	__u8 type;
	__u8 signal_all;
};

/* Unless it leads to RESET or ERR, it fails if the QP is not in @from. */
struct skeleton_cmd_modify {
	struct skeleton_qp_context context;
	__u8 from;
};

struct skeleton_cmd {
	__u8 opcode;
	__u8 result;
	__u8 reserved[2];
	/* A GID index, key, CQN or QPN. CREATE_MR answers with the key. */
	__le32 object;
	union {
		struct skeleton_cmd_caps caps;
		struct skeleton_cmd_gid gid;
		struct skeleton_cmd_mr mr;
		struct skeleton_cmd_cq cq;
		struct skeleton_cmd_qp qp;
		struct skeleton_cmd_modify modify;
		struct skeleton_qp_context query;
		__u8 raw[120];
	};
};

/*
 * Queues are rings of a power of two entries. In those that the device writes,
 * @phase is written last: 1 on the first lap, 0 on the second, and so on.
 */

#define SKELETON_EQ_DEPTH 256

/* Gets all events but completions, which go to the EQ that their CQ names. */
#define SKELETON_ASYNC_EQN 0

enum {
	SKELETON_EVENT_CMD_DONE,
	SKELETON_EVENT_COMPLETION,
	SKELETON_EVENT_CQ_OVERRUN,
	SKELETON_EVENT_QP_FATAL,
	SKELETON_EVENT_QP_REQUEST_ERROR,
	SKELETON_EVENT_QP_ACCESS_ERROR,
	SKELETON_EVENT_QP_ESTABLISHED,
	SKELETON_EVENT_QP_DRAINED,
};

struct skeleton_eqe {
	__le32 object;
	__u8 type;
	__u8 reserved[2];
	__u8 phase;
};

enum {
	SKELETON_OP_SEND,
	SKELETON_OP_SEND_IMM,
	SKELETON_OP_SEND_INV,
	SKELETON_OP_WRITE,
	SKELETON_OP_WRITE_IMM,
	SKELETON_OP_READ,
	SKELETON_OP_COMPARE_SWAP,
	SKELETON_OP_FETCH_ADD,
	SKELETON_OP_REG_MR,
	SKELETON_OP_LOCAL_INV,
	/* These two are for CQEs alone. */
	SKELETON_OP_RECV,
	SKELETON_OP_RECV_WRITE_IMM,
};

enum {
	SKELETON_WQE_SIGNALED = 0x01,
	SKELETON_WQE_SOLICITED = 0x02,
	SKELETON_WQE_FENCE = 0x04,
	SKELETON_WQE_INLINE = 0x08,
};

struct skeleton_sge {
	__le64 addr;
	__le32 length;
	__le32 lkey;
};

struct skeleton_wqe_remote {
	__le64 addr;
	__le64 compare_add;
	__le64 swap;
	__le32 rkey;
};

struct skeleton_wqe_ud {
	struct skeleton_av av;
	__le32 qpn;
	__le32 qkey;
};

struct skeleton_wqe_reg {
	struct skeleton_span span;
	__u8 access;
};

struct skeleton_send_wqe {
	__u8 opcode;
	__u8 flags;
	/* Of SGEs, or of inline bytes. */
	__u8 count;
	__u8 reserved;
	union {
		__be32 imm;
		/* To register or invalidate. */
		__le32 key;
	};
	union {
		struct skeleton_wqe_remote remote;
		struct skeleton_wqe_ud ud;
		struct skeleton_wqe_reg reg;
		__u8 raw[56];
	};
	union {
		struct skeleton_sge sge[SKELETON_MAX_SGE];
		__u8 data[SKELETON_MAX_INLINE];
	};
};

/* SGEs of length 0 are passed over. */
struct skeleton_recv_wqe {
	struct skeleton_sge sge[SKELETON_MAX_SGE];
};

enum {
	SKELETON_WC_SUCCESS,
	SKELETON_WC_FLUSHED,
	SKELETON_WC_LOCAL_LENGTH,
	SKELETON_WC_LOCAL_OPERATION,
	SKELETON_WC_LOCAL_PROTECTION,
	SKELETON_WC_LOCAL_ACCESS,
	SKELETON_WC_MEMORY_MANAGEMENT,
	SKELETON_WC_BAD_RESPONSE,
	SKELETON_WC_REMOTE_REQUEST,
	SKELETON_WC_REMOTE_ACCESS,
	SKELETON_WC_REMOTE_OPERATION,
	SKELETON_WC_RETRY_EXCEEDED,
	SKELETON_WC_RNR_EXCEEDED,
	SKELETON_WC_OTHER,
};

enum {
	SKELETON_CQE_RECV = 0x01,
	SKELETON_CQE_IMM = 0x02,
	SKELETON_CQE_INV = 0x04,
	SKELETON_CQE_IPV4 = 0x08,
};

struct skeleton_cqe {
	__le32 qpn;
	__le32 length;
	union {
		__be32 imm;
		__le32 key;
	};
	__le32 src_qpn;
	__u8 smac[6];
	/* The count of WQEs before this one's, all of which are done too. */
	__le16 index;
	__u8 opcode;
	__u8 status;
	__u8 flags;
	__u8 reserved[4];
	__u8 phase;
};

#endif /* SKELETON_HW_H */
