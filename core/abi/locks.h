/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Spinlocks, rwlocks, mutexes and rwsems. */

#include "lockdep.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What every kind of lock keeps. All zeroes is unlocked. */
struct verbsim_lock {
	struct verbsim_waiters waiters;
	/* The id of the task that holds it exclusively, or 0. */
	unsigned int owner;
	unsigned int readers;
	/* Recursive readers in the queue, who may pass writers there. */
	unsigned int readers_queued;
	/* Set by mutex_destroy(). */
	bool destroyed;
};

typedef struct raw_spinlock {
	struct verbsim_lock state;
	struct lockdep_map dep_map;
} raw_spinlock_t;

typedef struct spinlock {
	struct verbsim_lock state;
	struct lockdep_map dep_map;
} spinlock_t;

typedef struct rwlock {
	struct verbsim_lock state;
	struct lockdep_map dep_map;
} rwlock_t;

struct mutex {
	struct verbsim_lock state;
	struct lockdep_map dep_map;
};

struct rw_semaphore {
	struct verbsim_lock state;
	struct lockdep_map dep_map;
};

void __raw_spin_lock_init(raw_spinlock_t *lock, const char *name,
			  const struct lock_class_key *key);
void raw_spin_lock(raw_spinlock_t *lock);
void raw_spin_lock_nested(raw_spinlock_t *lock, int subclass);
void raw_spin_lock_bh(raw_spinlock_t *lock);
void raw_spin_lock_irq(raw_spinlock_t *lock);
unsigned long _raw_spin_lock_irqsave(raw_spinlock_t *lock, int subclass);
int raw_spin_trylock(raw_spinlock_t *lock);
bool _raw_spin_trylock_irqsave(raw_spinlock_t *lock, unsigned long *flags);
void raw_spin_unlock(raw_spinlock_t *lock);
void raw_spin_unlock_bh(raw_spinlock_t *lock);
void raw_spin_unlock_irq(raw_spinlock_t *lock);
void raw_spin_unlock_irqrestore(raw_spinlock_t *lock, unsigned long flags);
int raw_spin_is_locked(raw_spinlock_t *lock);

void __spin_lock_init(spinlock_t *lock, const char *name,
		      const struct lock_class_key *key);
void spin_lock(spinlock_t *lock);
void spin_lock_nested(spinlock_t *lock, int subclass);
void _spin_lock_nest_lock(spinlock_t *lock, struct lockdep_map *nest_lock);
void spin_lock_bh(spinlock_t *lock);
void spin_lock_irq(spinlock_t *lock);
unsigned long _spin_lock_irqsave(spinlock_t *lock, int subclass);
int spin_trylock(spinlock_t *lock);
int spin_trylock_bh(spinlock_t *lock);
int spin_trylock_irq(spinlock_t *lock);
bool _spin_trylock_irqsave(spinlock_t *lock, unsigned long *flags);
void spin_unlock(spinlock_t *lock);
void spin_unlock_bh(spinlock_t *lock);
void spin_unlock_irq(spinlock_t *lock);
void spin_unlock_irqrestore(spinlock_t *lock, unsigned long flags);
int spin_is_locked(spinlock_t *lock);
int spin_is_contended(spinlock_t *lock);

void __rwlock_init(rwlock_t *lock, const char *name,
		   const struct lock_class_key *key);
void read_lock(rwlock_t *lock);
void read_lock_bh(rwlock_t *lock);
void read_lock_irq(rwlock_t *lock);
unsigned long _read_lock_irqsave(rwlock_t *lock);
int read_trylock(rwlock_t *lock);
void read_unlock(rwlock_t *lock);
void read_unlock_bh(rwlock_t *lock);
void read_unlock_irq(rwlock_t *lock);
void read_unlock_irqrestore(rwlock_t *lock, unsigned long flags);
void write_lock(rwlock_t *lock);
void write_lock_nested(rwlock_t *lock, int subclass);
void write_lock_bh(rwlock_t *lock);
void write_lock_irq(rwlock_t *lock);
unsigned long _write_lock_irqsave(rwlock_t *lock);
int write_trylock(rwlock_t *lock);
void write_unlock(rwlock_t *lock);
void write_unlock_bh(rwlock_t *lock);
void write_unlock_irq(rwlock_t *lock);
void write_unlock_irqrestore(rwlock_t *lock, unsigned long flags);

void __mutex_init(struct mutex *lock, const char *name,
		  const struct lock_class_key *key);
void mutex_destroy(struct mutex *lock);
void mutex_lock(struct mutex *lock);
void mutex_lock_nested(struct mutex *lock, unsigned int subclass);
void _mutex_lock_nest_lock(struct mutex *lock, struct lockdep_map *nest_lock);
int mutex_lock_interruptible(struct mutex *lock);
int mutex_lock_interruptible_nested(struct mutex *lock, unsigned int subclass);
int mutex_lock_killable(struct mutex *lock);
int mutex_lock_killable_nested(struct mutex *lock, unsigned int subclass);
int mutex_trylock(struct mutex *lock);
void mutex_unlock(struct mutex *lock);
bool mutex_is_locked(struct mutex *lock);

void __init_rwsem(struct rw_semaphore *sem, const char *name,
		  const struct lock_class_key *key);
void down_read(struct rw_semaphore *sem);
void down_read_nested(struct rw_semaphore *sem, int subclass);
int down_read_interruptible(struct rw_semaphore *sem);
int down_read_killable(struct rw_semaphore *sem);
int down_read_killable_nested(struct rw_semaphore *sem, int subclass);
int down_read_trylock(struct rw_semaphore *sem);
void down_read_non_owner(struct rw_semaphore *sem);
void up_read(struct rw_semaphore *sem);
void up_read_non_owner(struct rw_semaphore *sem);
void down_write(struct rw_semaphore *sem);
void down_write_nested(struct rw_semaphore *sem, int subclass);
void _down_write_nest_lock(struct rw_semaphore *sem,
			   struct lockdep_map *nest_lock);
int down_write_killable(struct rw_semaphore *sem);
int down_write_killable_nested(struct rw_semaphore *sem, int subclass);
int down_write_trylock(struct rw_semaphore *sem);
void up_write(struct rw_semaphore *sem);
void downgrade_write(struct rw_semaphore *sem);
int rwsem_is_locked(struct rw_semaphore *sem);
int rwsem_is_contended(struct rw_semaphore *sem);

#ifdef __cplusplus
}
#endif
