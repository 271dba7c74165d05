/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Linux gives FLUSH, atomic write and window binding to user space only. The
 * mock devices take them from a module under opcodes that are reserved for a
 * driver's own use.
 */

#include "wr.h"

static const enum ib_wr_opcode VERBSIM_WR_FLUSH = IB_WR_RESERVED1;
static const enum ib_wr_opcode VERBSIM_WR_ATOMIC_WRITE = IB_WR_RESERVED2;
static const enum ib_wr_opcode VERBSIM_WR_BIND_MW = IB_WR_RESERVED3;

struct verbsim_flush_wr {
	struct ib_rdma_wr rdma;
	u32 length;
	/* A set of ib_placement_type. */
	u8 placement;
	/* An ib_selectivity_level. */
	u8 selectivity;
};

struct verbsim_atomic_write_wr {
	struct ib_rdma_wr rdma;
	u64 value;
};

struct verbsim_bind_mw_wr {
	struct ib_send_wr wr;
	/* The window's present key, and the one that it gets. */
	u32 mw_rkey;
	u32 rkey;
	u32 mr_lkey;
	int access;
	u64 addr;
	u64 length;
};
