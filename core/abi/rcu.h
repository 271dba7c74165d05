/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* RCU and sleepable RCU. */

#include "lockdep.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*rcu_callback_t)(struct rcu_head *head);

void rcu_read_lock(void);
void rcu_read_unlock(void);
void rcu_read_lock_bh(void);
void rcu_read_unlock_bh(void);
void rcu_read_lock_sched(void);
void rcu_read_unlock_sched(void);
int rcu_read_lock_held(void);
int rcu_read_lock_bh_held(void);
int rcu_read_lock_sched_held(void);
int rcu_read_lock_any_held(void);

void synchronize_rcu(void);
void synchronize_rcu_expedited(void);
unsigned long get_state_synchronize_rcu(void);
unsigned long start_poll_synchronize_rcu(void);
bool poll_state_synchronize_rcu(unsigned long cookie);
void cond_synchronize_rcu(unsigned long cookie);
void call_rcu(struct rcu_head *head, rcu_callback_t func);
/* Frees @memory after a grace period. With no @head, it may sleep. */
void kvfree_call_rcu(struct rcu_head *head, void *memory);
void rcu_barrier(void);

struct srcu_struct {
	/* Null in a statically defined one until its first use. */
	void *domain;
	struct lockdep_map dep_map;
};

int __init_srcu_struct(struct srcu_struct *srcu, const char *name,
		       struct lock_class_key *key);
void cleanup_srcu_struct(struct srcu_struct *srcu);
int srcu_read_lock(struct srcu_struct *srcu);
void srcu_read_unlock(struct srcu_struct *srcu, int index);
int srcu_down_read(struct srcu_struct *srcu);
void srcu_up_read(struct srcu_struct *srcu, int index);
void synchronize_srcu(struct srcu_struct *srcu);
void synchronize_srcu_expedited(struct srcu_struct *srcu);
void call_srcu(struct srcu_struct *srcu, struct rcu_head *head,
	       rcu_callback_t func);
void srcu_barrier(struct srcu_struct *srcu);

#ifdef __cplusplus
}
#endif
