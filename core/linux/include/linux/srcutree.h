/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>

/* The simulated kernel's layout. Nothing outside Linux's own SRCU looks at the members that it lacks. */
struct srcu_struct {
	void *domain;
	struct lockdep_map dep_map;
};

struct srcu_usage {
};
struct srcu_data {
};
struct srcu_ctr;

#define __SRCU_USAGE_INIT(usage) \
	{                        \
	}
#define __SRCU_STRUCT_INIT(domain, ...)       \
	{                                     \
		.dep_map = {.name = #domain } \
	}
#define DEFINE_SRCU(name) struct srcu_struct name = __SRCU_STRUCT_INIT(name)
#define DEFINE_STATIC_SRCU(name) static DEFINE_SRCU(name)
#define DEFINE_SRCU_FAST DEFINE_SRCU
#define DEFINE_SRCU_FAST_UPDOWN DEFINE_SRCU
#define DEFINE_STATIC_SRCU_FAST DEFINE_STATIC_SRCU
#define DEFINE_STATIC_SRCU_FAST_UPDOWN DEFINE_STATIC_SRCU

int __srcu_read_lock(struct srcu_struct *ssp);
void synchronize_srcu_expedited(struct srcu_struct *ssp);
void srcu_barrier(struct srcu_struct *ssp);
void srcu_expedite_current(struct srcu_struct *ssp);

struct srcu_ctr *__srcu_read_lock_fast(struct srcu_struct *ssp);
struct srcu_ctr *__srcu_read_lock_fast_updown(struct srcu_struct *ssp);
void __srcu_read_unlock_fast(struct srcu_struct *ssp, struct srcu_ctr *counter);
void __srcu_read_unlock_fast_updown(struct srcu_struct *ssp,
				    struct srcu_ctr *counter);

#define srcu_check_read_flavor(ssp, flavor) ((void)0)
