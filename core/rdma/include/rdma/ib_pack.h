/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Header sizes and opcodes of the InfiniBand transport. */

#include <rdma/ib_verbs.h>

enum {
	IB_LRH_BYTES = 8,
	IB_ETH_BYTES = 14,
	IB_VLAN_BYTES = 4,
	IB_GRH_BYTES = 40,
	IB_IP4_BYTES = 20,
	IB_UDP_BYTES = 8,
	IB_BTH_BYTES = 12,
	IB_DETH_BYTES = 8,
	IB_EXT_ATOMICETH_BYTES = 28,
	IB_EXT_XRC_BYTES = 4,
	IB_ICRC_BYTES = 4,
};

enum { IB_LNH_RAW, IB_LNH_IP, IB_LNH_IBA_LOCAL, IB_LNH_IBA_GLOBAL };

/* An opcode is a transport in its top three bits, and an operation. */
enum {
	IB_OPCODE_RC = 0 << 5,
	IB_OPCODE_UC = 1 << 5,
	IB_OPCODE_RD = 2 << 5,
	IB_OPCODE_UD = 3 << 5,
	IB_OPCODE_CNP = 4 << 5,
	IB_OPCODE_MSP = 7 << 5,
};

/* clang-format off */
#define __IB_UNRELIABLE_OPCODES(prefix, base) \
	prefix##SEND_FIRST = (base), \
	prefix##SEND_MIDDLE, \
	prefix##SEND_LAST, \
	prefix##SEND_LAST_WITH_IMMEDIATE, \
	prefix##SEND_ONLY, \
	prefix##SEND_ONLY_WITH_IMMEDIATE, \
	prefix##RDMA_WRITE_FIRST, \
	prefix##RDMA_WRITE_MIDDLE, \
	prefix##RDMA_WRITE_LAST, \
	prefix##RDMA_WRITE_LAST_WITH_IMMEDIATE, \
	prefix##RDMA_WRITE_ONLY, \
	prefix##RDMA_WRITE_ONLY_WITH_IMMEDIATE

#define __IB_RELIABLE_OPCODES(prefix, base) \
	__IB_UNRELIABLE_OPCODES(prefix, base), \
	prefix##RDMA_READ_REQUEST, \
	prefix##RDMA_READ_RESPONSE_FIRST, \
	prefix##RDMA_READ_RESPONSE_MIDDLE, \
	prefix##RDMA_READ_RESPONSE_LAST, \
	prefix##RDMA_READ_RESPONSE_ONLY, \
	prefix##ACKNOWLEDGE, \
	prefix##ATOMIC_ACKNOWLEDGE, \
	prefix##COMPARE_SWAP, \
	prefix##FETCH_ADD, \
	prefix##FLUSH = (base) + 0x1c

#define __IB_CONNECTED_OPCODES(prefix, base) \
	__IB_RELIABLE_OPCODES(prefix, base), \
	prefix##ATOMIC_WRITE, \
	prefix##SEND_LAST_WITH_INVALIDATE = (base) + 0x16, \
	prefix##SEND_ONLY_WITH_INVALIDATE
/* clang-format on */

enum {
	__IB_CONNECTED_OPCODES(IB_OPCODE_, 0),
	__IB_CONNECTED_OPCODES(IB_OPCODE_RC_, IB_OPCODE_RC),
	__IB_UNRELIABLE_OPCODES(IB_OPCODE_UC_, IB_OPCODE_UC),
	__IB_RELIABLE_OPCODES(IB_OPCODE_RD_, IB_OPCODE_RD),
	IB_OPCODE_UD_SEND_ONLY = IB_OPCODE_UD + IB_OPCODE_SEND_ONLY,
	IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE,
};
