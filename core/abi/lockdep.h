/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Only its address matters: one byte for each subclass. */
struct lock_class_key {
	char subkeys[8];
};

/*
 * How a lock waits, from the most restrictive. As without
 * PROVE_RAW_LOCK_NESTING, spinlock_t and raw_spinlock_t rank alike.
 */
enum lockdep_wait_type {
	LD_WAIT_INV = 0,
	LD_WAIT_FREE,
	LD_WAIT_SPIN,
	LD_WAIT_CONFIG = LD_WAIT_SPIN,
	LD_WAIT_SLEEP,
	LD_WAIT_MAX,
};

enum lockdep_lock_type {
	LD_LOCK_NORMAL = 0,
	/* A local lock. Another CPU never waits for it. */
	LD_LOCK_PERCPU,
	/* While it is held, its wait type stands for the context's and for those under it. */
	LD_LOCK_WAIT_OVERRIDE,
};

enum { LOCK_STATE_UNKNOWN = -1, LOCK_STATE_NOT_HELD = 0, LOCK_STATE_HELD = 1 };

/*
 * With no key, a static lock is a class of its own. The layout is Linux's, as
 * are those of work items, timers, tasklets and irq_work, so that code built
 * against a tree's headers can hand them over as they are.
 */
struct lockdep_map {
	const struct lock_class_key *key;
	void *class_cache;
	void *unused;
	const char *name;
	u8 wait_type_outer;
	u8 wait_type_inner;
	u8 lock_type;
};

extern const struct lock_class_key __lockdep_no_validate__;
extern const struct lock_class_key __lockdep_no_track__;

void lockdep_init_map_waits(struct lockdep_map *map, const char *name,
			    const struct lock_class_key *key, int subclass,
			    u8 inner, u8 outer);
void lockdep_register_key(struct lock_class_key *key);
void lockdep_unregister_key(struct lock_class_key *key);

/* @read: 0 for a writer, 1 for a reader, 2 for a recursive reader. */
void lock_acquire(struct lockdep_map *map, unsigned int subclass, int trylock,
		  int read, int check, struct lockdep_map *nest_lock,
		  unsigned long ip);
void lock_release(struct lockdep_map *map, unsigned long ip);
void lock_sync(struct lockdep_map *map, unsigned int subclass, int read,
	       int check, struct lockdep_map *nest_lock, unsigned long ip);
void lock_set_subclass(struct lockdep_map *map, unsigned int subclass,
		       unsigned long ip);
/* @read: -1 for any mode, 0 for a writer, 1 for a reader. */
int lock_is_held_type(const struct lockdep_map *map, int read);
int verbsim_lockdep_depth(void);
void lockdep_off(void);
void lockdep_on(void);

/* The lockdep_assert_*() family. @read is as for lock_is_held_type(). */
void verbsim_assert_held(const struct lockdep_map *map, int read);
void verbsim_assert_not_held(const struct lockdep_map *map);
void verbsim_assert_failed(const char *condition);
void lockdep_rcu_suspicious(const char *file, int line, const char *message);

void might_sleep(void);

#ifdef __cplusplus
}
#endif
