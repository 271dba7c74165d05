/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the driver and a provider library agree on. In the kernel's tree this
 * belongs in include/uapi/rdma.
 *
 * The library keeps its queues in zeroed memory of its own that starts on a
 * page. A queue's depth is the size that it asks for, rounded up to a power of
 * two.
 */
#ifndef SKELETON_ABI_H
#define SKELETON_ABI_H

#include <linux/types.h>

#define SKELETON_ABI_VERSION 1

struct skeleton_ucontext_resp {
	/* For mmap(), to reach the context's doorbell page. */
	__aligned_u64 db_offset;
};

struct skeleton_ah_resp {
	__u8 dmac[6];
	__u8 reserved[2];
};

struct skeleton_queue_req {
	__aligned_u64 addr;
};

struct skeleton_cq_resp {
	__u32 cqn;
	__u32 reserved;
};

#endif /* SKELETON_ABI_H */
