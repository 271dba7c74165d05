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
	/* 0 for a writer, 1 for a reader, 2 for a reader that is recursive in any context. */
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

/* What a wary waiter makes of its wait. To rouse is to make the other wary waiters think again. */
enum verbsim_resolve { VERBSIM_WAIT, VERBSIM_WAIT_AND_ROUSE, VERBSIM_BACK_OFF };

/* Calls @think, which may pass no switch point, before each sleep. Gives -EDEADLK if that backs off. */
int verbsim_wary_lock(struct verbsim_lock *lock, struct lockdep_map *map,
		      const struct verbsim_lock_call *call,
		      const struct lockdep_map *nest_lock,
		      enum verbsim_resolve (*think)(void *argument),
		      void *argument);
void verbsim_rouse_wary_waiters(void);

void verbsim_mutex_destroy(struct verbsim_lock *lock, struct lockdep_map *map);
void verbsim_downgrade_write(struct verbsim_lock *lock,
			     struct lockdep_map *map);
void verbsim_down_read_non_owner(struct verbsim_lock *lock,
				 struct lockdep_map *map);
void verbsim_up_read_non_owner(struct verbsim_lock *lock,
			       struct lockdep_map *map);

/* Static locks in @copy are of the same classes as in @original. */
void verbsim_note_static_copy(const void *original, const void *copy,
			      __SIZE_TYPE__ size);

/* For a test of the validator. The current task's lock warnings then only clear *@debug_locks; null ends that. */
void verbsim_divert_lock_warnings(int *debug_locks);
void verbsim_forget_held_locks(void);

/* Makes a task pass for a handler, or for a task again. */
enum verbsim_context {
	VERBSIM_IN_TASK,
	VERBSIM_IN_SOFTIRQ,
	VERBSIM_IN_HARDIRQ
};
void verbsim_set_context(enum verbsim_context context);

int verbsim_is_deterministic(void);
/* Before a second task starts. */
void verbsim_set_cpu_count(int count);
/* Runs @handler once, as a softirq of the caller's CPU. */
void verbsim_raise_softirq(const char *name, void (*handler)(void *argument),
			   void *argument);
/* Runs @handler once, as a hardirq of @cpu. */
void verbsim_interrupt_cpu(int cpu, const char *name,
			   void (*handler)(void *argument), void *argument);

/* Zeroed memory for kfree() that is nobody's leak, never sleeps, and that --faults leaves alone. */
void *verbsim_allocate(__SIZE_TYPE__ size);
/* What verbsim_extend_task() has given the current task, or null. */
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
