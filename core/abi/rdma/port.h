/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Ports: their attributes, and what protocol each speaks. */

#include "../locks.h"
#include "types.h"

enum ib_port_state {
	IB_PORT_NOP,
	IB_PORT_DOWN,
	IB_PORT_INIT,
	IB_PORT_ARMED,
	IB_PORT_ACTIVE,
	IB_PORT_ACTIVE_DEFER,
};

enum ib_port_phys_state {
	IB_PORT_PHYS_STATE_SLEEP = 1,
	IB_PORT_PHYS_STATE_POLLING,
	IB_PORT_PHYS_STATE_DISABLED,
	IB_PORT_PHYS_STATE_PORT_CONFIGURATION_TRAINING,
	IB_PORT_PHYS_STATE_LINK_UP,
	IB_PORT_PHYS_STATE_LINK_ERROR_RECOVERY,
	IB_PORT_PHYS_STATE_PHY_TEST,
};

enum ib_port_width {
	IB_WIDTH_1X = 1,
	IB_WIDTH_4X = 2,
	IB_WIDTH_8X = 4,
	IB_WIDTH_12X = 8,
	IB_WIDTH_2X = 16,
};

enum ib_port_speed {
	IB_SPEED_SDR = 1 << 0,
	IB_SPEED_DDR = 1 << 1,
	IB_SPEED_QDR = 1 << 2,
	IB_SPEED_FDR10 = 1 << 3,
	IB_SPEED_FDR = 1 << 4,
	IB_SPEED_EDR = 1 << 5,
	IB_SPEED_HDR = 1 << 6,
	IB_SPEED_NDR = 1 << 7,
	IB_SPEED_XDR = 1 << 8,
};

enum ib_port_capability_mask_bits {
	IB_PORT_SM = 1 << 1,
	IB_PORT_NOTICE_SUP = 1 << 2,
	IB_PORT_TRAP_SUP = 1 << 3,
	IB_PORT_OPT_IPD_SUP = 1 << 4,
	IB_PORT_AUTO_MIGR_SUP = 1 << 5,
	IB_PORT_SL_MAP_SUP = 1 << 6,
	IB_PORT_SYS_IMAGE_GUID_SUP = 1 << 11,
	IB_PORT_EXTENDED_SPEEDS_SUP = 1 << 14,
	IB_PORT_CM_SUP = 1 << 16,
	IB_PORT_SNMP_TUNNEL_SUP = 1 << 17,
	IB_PORT_REINIT_SUP = 1 << 18,
	IB_PORT_DEVICE_MGMT_SUP = 1 << 19,
	IB_PORT_VENDOR_CLASS_SUP = 1 << 20,
	IB_PORT_DR_NOTICE_SUP = 1 << 21,
	IB_PORT_CAP_MASK_NOTICE_SUP = 1 << 22,
	IB_PORT_BOOT_MGMT_SUP = 1 << 23,
	IB_PORT_LINK_LATENCY_SUP = 1 << 24,
	IB_PORT_CLIENT_REG_SUP = 1 << 25,
};

/* Bits of ib_port_immutable's core_cap_flags, and the usual sets of them. */
enum {
	RDMA_CORE_CAP_IB_MAD = 1 << 0,
	RDMA_CORE_CAP_IB_SMI = 1 << 1,
	RDMA_CORE_CAP_IB_CM = 1 << 2,
	RDMA_CORE_CAP_IW_CM = 1 << 3,
	RDMA_CORE_CAP_IB_SA = 1 << 4,
	RDMA_CORE_CAP_OPA_MAD = 1 << 5,
	RDMA_CORE_CAP_AF_IB = 1 << 12,
	RDMA_CORE_CAP_ETH_AH = 1 << 13,
	RDMA_CORE_CAP_OPA_AH = 1 << 14,
	RDMA_CORE_CAP_IB_GRH_REQUIRED = 1 << 15,
	RDMA_CORE_CAP_PROT_IB = 1 << 20,
	RDMA_CORE_CAP_PROT_ROCE = 1 << 21,
	RDMA_CORE_CAP_PROT_IWARP = 1 << 22,
	RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP = 1 << 23,
	RDMA_CORE_CAP_PROT_RAW_PACKET = 1 << 24,
	RDMA_CORE_CAP_PROT_USNIC = 1 << 25,

	RDMA_CORE_PORT_IB_GRH_REQUIRED = RDMA_CORE_CAP_IB_GRH_REQUIRED |
					 RDMA_CORE_CAP_PROT_ROCE |
					 RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP,
	RDMA_CORE_PORT_IBA_IB = RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD |
				RDMA_CORE_CAP_IB_SMI | RDMA_CORE_CAP_IB_CM |
				RDMA_CORE_CAP_IB_SA | RDMA_CORE_CAP_AF_IB,
	RDMA_CORE_PORT_IBA_ROCE = RDMA_CORE_CAP_PROT_ROCE |
				  RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_CM |
				  RDMA_CORE_CAP_AF_IB | RDMA_CORE_CAP_ETH_AH,
	RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP =
		(RDMA_CORE_PORT_IBA_ROCE & ~RDMA_CORE_CAP_PROT_ROCE) |
		RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP,
	RDMA_CORE_PORT_IWARP = RDMA_CORE_CAP_PROT_IWARP | RDMA_CORE_CAP_IW_CM,
	RDMA_CORE_PORT_INTEL_OPA =
		RDMA_CORE_PORT_IBA_IB | RDMA_CORE_CAP_OPA_MAD,
	RDMA_CORE_PORT_RAW_PACKET = RDMA_CORE_CAP_PROT_RAW_PACKET,
	RDMA_CORE_PORT_USNIC = RDMA_CORE_CAP_PROT_USNIC,
};

enum {
	IB_MGMT_MAD_SIZE = 256,
	OPA_MGMT_MAD_SIZE = 2048,
	IB_DEFAULT_PKEY_PARTIAL = 0x7fff,
	IB_DEFAULT_PKEY_FULL = 0xffff,
};

struct ib_port_attr {
	u64 subnet_prefix;
	enum ib_port_state state;
	enum ib_mtu max_mtu;
	enum ib_mtu active_mtu;
	u32 phys_mtu;
	int gid_tbl_len;
	unsigned int ip_gids : 1;
	u32 port_cap_flags;
	u32 max_msg_sz;
	u32 bad_pkey_cntr;
	u32 qkey_viol_cntr;
	u16 pkey_tbl_len;
	u32 sm_lid;
	u32 lid;
	u8 lmc;
	u8 max_vl_num;
	u8 sm_sl;
	u8 subnet_timeout;
	u8 init_type_reply;
	u8 active_width;
	u16 active_speed;
	u8 phys_state;
	u16 port_cap_flags2;
};

enum ib_port_modify_flags {
	IB_PORT_SHUTDOWN = 1 << 0,
	IB_PORT_INIT_TYPE = 1 << 2,
	IB_PORT_RESET_QKEY_CNTR = 1 << 3,
	IB_PORT_OPA_MASK_CHG = 1 << 4,
};

struct ib_port_modify {
	u32 set_port_cap_mask;
	u32 clr_port_cap_mask;
	u8 init_type;
};

struct ib_port_immutable {
	int pkey_tbl_len;
	int gid_tbl_len;
	u32 core_cap_flags;
	u32 max_mad_size;
};

struct ib_port_cache {
	u64 subnet_prefix;
	struct ib_pkey_cache *pkey;
	struct ib_gid_table *gid;
	u8 lmc;
	enum ib_port_state port_state;
};

struct ib_port_data {
	struct ib_device *ib_dev;
	struct ib_port_immutable immutable;
	spinlock_t pkey_list_lock;
	/* Guards changes of netdev, which readers reach under RCU. */
	spinlock_t netdev_lock;
	struct list_head pkey_list;
	struct ib_port_cache cache;
	struct net_device *netdev;
	struct hlist_node ndev_hash_link;
};

static inline __attribute__((always_inline)) int
ib_width_enum_to_int(enum ib_port_width width)
{
	return width == IB_WIDTH_1X  ? 1 :
	       width == IB_WIDTH_2X  ? 2 :
	       width == IB_WIDTH_4X  ? 4 :
	       width == IB_WIDTH_8X  ? 8 :
	       width == IB_WIDTH_12X ? 12 :
				       -1;
}
