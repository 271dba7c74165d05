/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Not in Linux: the simulated kernel's primitives for a core that has its own
 * headers, and so its own layouts. Only C's own types are used.
 */

#ifdef __cplusplus
extern "C" {
#endif

struct lock_class_key;
struct lockdep_map;
struct verbsim_lock;

enum verbsim_mask { VERBSIM_MASK_NONE, VERBSIM_MASK_BH, VERBSIM_MASK_IRQ };
enum verbsim_sleep {
	VERBSIM_UNINTERRUPTIBLE,
	VERBSIM_KILLABLE,
	VERBSIM_INTERRUPTIBLE
};

/* One of the lock functions. */
struct verbsim_lock_call {
	/* As a report names it. */
	const char *function;
	unsigned char reads;
	/* A verbsim_mask for a lock that spins, and a verbsim_sleep for one that sleeps. */
	unsigned char manner;
};

void verbsim_lock_init(struct verbsim_lock *lock, struct lockdep_map *map,
		       const char *function, const char *name,
		       const struct lock_class_key *key, int wait_type);
int verbsim_lock_is_locked(struct verbsim_lock *lock, struct lockdep_map *map,
			   const char *function);
int verbsim_lock_is_contended(struct verbsim_lock *lock,
			      struct lockdep_map *map, const char *function);

/* Gives the interrupt flags from before. */
unsigned long verbsim_spinning_lock(struct verbsim_lock *lock,
				    struct lockdep_map *map,
				    const struct verbsim_lock_call *call,
				    unsigned int subclass,
				    const struct lockdep_map *nest_lock);
int verbsim_spinning_trylock(struct verbsim_lock *lock, struct lockdep_map *map,
			     const struct verbsim_lock_call *call);
void verbsim_spinning_unlock(struct verbsim_lock *lock, struct lockdep_map *map,
			     const struct verbsim_lock_call *call,
			     unsigned long flags);

/* Gives 0 or -EINTR. */
int verbsim_sleeping_lock(struct verbsim_lock *lock, struct lockdep_map *map,
			  const struct verbsim_lock_call *call,
			  unsigned int subclass,
			  const struct lockdep_map *nest_lock);
int verbsim_sleeping_trylock(struct verbsim_lock *lock, struct lockdep_map *map,
			     const struct verbsim_lock_call *call);
void verbsim_sleeping_unlock(struct verbsim_lock *lock, struct lockdep_map *map,
			     const struct verbsim_lock_call *call);
void verbsim_mutex_destroy(struct verbsim_lock *lock, struct lockdep_map *map);
void verbsim_downgrade_write(struct verbsim_lock *lock,
			     struct lockdep_map *map);
void verbsim_down_read_non_owner(struct verbsim_lock *lock,
				 struct lockdep_map *map);
void verbsim_up_read_non_owner(struct verbsim_lock *lock,
			       struct lockdep_map *map);

/* Before a second task starts. */
void verbsim_set_cpu_count(int count);
/* Runs @handler once, as a softirq of the caller's CPU. */
void verbsim_raise_softirq(const char *name, void (*handler)(void *argument),
			   void *argument);

/* Zeroed memory for kfree() that is nobody's leak, never sleeps, and that --faults leaves alone. */
void *verbsim_allocate(__SIZE_TYPE__ size);
/* What verbsim_task_extension() holds for the current task, or null. */
void *verbsim_current_extension(void);

/* Before an operation on per-CPU data that no interrupt can split. */
void verbsim_this_cpu_access(const void *address, __SIZE_TYPE__ size,
			     int writes);

/* From now on each frame that leaves the fabric goes to @receive, in a softirq. */
void verbsim_fabric_attach(void (*receive)(const void *frame,
					   unsigned int size));
void verbsim_fabric_send(const void *frame, unsigned int size);

#ifdef __cplusplus
}
#endif
