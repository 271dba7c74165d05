/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A driver's counters. */

#include "../locks.h"

#ifdef __cplusplus
extern "C" {
#endif

enum ib_stat_flag { IB_STAT_FLAG_OPTIONAL = 1 << 0 };

enum { RDMA_HW_STATS_DEFAULT_LIFESPAN = 10 };

struct rdma_stat_desc {
	const char *name;
	unsigned int flags;
	const void *priv;
};

struct rdma_hw_stats {
	struct mutex lock;
	unsigned long timestamp;
	unsigned long lifespan;
	const struct rdma_stat_desc *descs;
	unsigned long *is_disabled;
	int num_counters;
	__extension__ u64 value[0];
};

struct rdma_hw_stats *
rdma_alloc_hw_stats_struct(const struct rdma_stat_desc *descs, int num_counters,
			   unsigned long lifespan);
void rdma_free_hw_stats_struct(struct rdma_hw_stats *stats);

#ifdef __cplusplus
}
#endif
