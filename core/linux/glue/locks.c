// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Spinlocks, rwlocks, mutexes and rwsems. */
#include <linux/device.h>
#include <linux/interrupt.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>

#include "locks.h"

#define SPINNING_CALL(function, reads, mask)                          \
	(reads && readers_are_recursive() ? CALL(function, 2, mask) : \
					    CALL(function, reads, mask))

/* @kind is spin, read or write. */
#define DEFINE_SPINNING(kind, type, reads)                                     \
	void _raw_##kind##_lock(type *lock)                                    \
	{                                                                      \
		verbsim_spinning_lock(                                         \
			SPINNING(lock),                                        \
			SPINNING_CALL(#kind "_lock", reads, MASK_NONE), 0,     \
			NULL);                                                 \
	}                                                                      \
	void _raw_##kind##_lock_bh(type *lock)                                 \
	{                                                                      \
		verbsim_spinning_lock(                                         \
			SPINNING(lock),                                        \
			SPINNING_CALL(#kind "_lock_bh", reads, MASK_BH), 0,    \
			NULL);                                                 \
	}                                                                      \
	void _raw_##kind##_lock_irq(type *lock)                                \
	{                                                                      \
		verbsim_spinning_lock(                                         \
			SPINNING(lock),                                        \
			SPINNING_CALL(#kind "_lock_irq", reads, MASK_IRQ), 0,  \
			NULL);                                                 \
	}                                                                      \
	unsigned long _raw_##kind##_lock_irqsave(type *lock)                   \
	{                                                                      \
		return verbsim_spinning_lock(                                  \
			SPINNING(lock),                                        \
			SPINNING_CALL(#kind "_lock_irqsave", reads, MASK_IRQ), \
			0, NULL);                                              \
	}                                                                      \
	int _raw_##kind##_trylock(type *lock)                                  \
	{                                                                      \
		return verbsim_spinning_trylock(                               \
			SPINNING(lock),                                        \
			SPINNING_CALL(#kind "_trylock", reads, MASK_NONE));    \
	}                                                                      \
	void _raw_##kind##_unlock(type *lock)                                  \
	{                                                                      \
		verbsim_spinning_unlock(                                       \
			SPINNING(lock),                                        \
			CALL(#kind "_unlock", reads, MASK_NONE), 0);           \
	}                                                                      \
	void _raw_##kind##_unlock_bh(type *lock)                               \
	{                                                                      \
		verbsim_spinning_unlock(                                       \
			SPINNING(lock),                                        \
			CALL(#kind "_unlock_bh", reads, MASK_BH), 0);          \
	}                                                                      \
	void _raw_##kind##_unlock_irq(type *lock)                              \
	{                                                                      \
		verbsim_spinning_unlock(                                       \
			SPINNING(lock),                                        \
			CALL(#kind "_unlock_irq", reads, MASK_IRQ),            \
			X86_EFLAGS_IF);                                        \
	}                                                                      \
	void _raw_##kind##_unlock_irqrestore(type *lock, unsigned long flags)  \
	{                                                                      \
		verbsim_spinning_unlock(                                       \
			SPINNING(lock),                                        \
			CALL(#kind "_unlock_irqrestore", reads, MASK_IRQ),     \
			flags);                                                \
	}

DEFINE_SPINNING(spin, raw_spinlock_t, false)
DEFINE_SPINNING(read, rwlock_t, true)
DEFINE_SPINNING(write, rwlock_t, false)

void __raw_spin_lock_init(raw_spinlock_t *lock, const char *name,
			  struct lock_class_key *key, short inner)
{
	verbsim_lock_init(SPINNING(lock), "spin_lock_init", name, key, inner);
}

void __rwlock_init(rwlock_t *lock, const char *name, struct lock_class_key *key)
{
	verbsim_lock_init(SPINNING(lock), "rwlock_init", name, key,
			  LD_WAIT_CONFIG);
}

void _raw_spin_lock_nested(raw_spinlock_t *lock, int subclass)
{
	verbsim_spinning_lock(SPINNING(lock),
			      CALL("spin_lock_nested", false, MASK_NONE),
			      subclass, NULL);
}

void _raw_write_lock_nested(rwlock_t *lock, int subclass)
{
	verbsim_spinning_lock(SPINNING(lock),
			      CALL("write_lock_nested", false, MASK_NONE),
			      subclass, NULL);
}

void _raw_spin_lock_nest_lock(raw_spinlock_t *lock, struct lockdep_map *map)
{
	verbsim_spinning_lock(SPINNING(lock),
			      CALL("spin_lock_nest_lock", false, MASK_NONE), 0,
			      map);
}

unsigned long _raw_spin_lock_irqsave_nested(raw_spinlock_t *lock, int subclass)
{
	return verbsim_spinning_lock(
		SPINNING(lock),
		CALL("spin_lock_irqsave_nested", false, MASK_IRQ), subclass,
		NULL);
}

int _raw_spin_trylock_bh(raw_spinlock_t *lock)
{
	return verbsim_spinning_trylock(
		SPINNING(lock), CALL("spin_trylock_bh", false, MASK_BH));
}

#ifdef HARDIRQ_DISABLE_OFFSET
void _raw_spin_lock_irq_disable(raw_spinlock_t *lock)
{
	local_interrupt_disable();
	_raw_spin_lock(lock);
}

void _raw_spin_unlock_irq_enable(raw_spinlock_t *lock)
{
	_raw_spin_unlock(lock);
	local_interrupt_enable();
}
#endif

int arch_spin_is_locked(arch_spinlock_t *lock)
{
	return verbsim_lock_is_locked(
		SPINNING(container_of(lock, raw_spinlock_t, raw_lock)),
		"spin_is_locked");
}

int arch_spin_is_contended(arch_spinlock_t *lock)
{
	return verbsim_lock_is_contended(
		SPINNING(container_of(lock, raw_spinlock_t, raw_lock)),
		"spin_is_contended");
}

static __used void init_mutex(struct mutex *lock, const char *name,
			      struct lock_class_key *key)
{
	verbsim_lock_init(SLEEPING(lock), "mutex_init", name, key,
			  LD_WAIT_SLEEP);
}
ALIAS(__mutex_init, init_mutex);
ALIAS(mutex_init_lockdep, init_mutex);
ALIAS(mutex_init_lockep, init_mutex);

void mutex_destroy(struct mutex *lock)
{
	/* ib_core destroys zeroed ones on its error paths, and Linux lets it. */
	if (lock->dep_map.name)
		verbsim_mutex_destroy(SLEEPING(lock));
}

void mutex_lock_nested(struct mutex *lock, unsigned int subclass)
{
	verbsim_sleeping_lock(
		SLEEPING(lock),
		subclass ? CALL("mutex_lock_nested", false, UNINTERRUPTIBLE) :
			   CALL("mutex_lock", false, UNINTERRUPTIBLE),
		subclass, NULL);
}
ALIAS(mutex_lock_io_nested, mutex_lock_nested);

void _mutex_lock_nest_lock(struct mutex *lock, struct lockdep_map *nest_lock)
{
	verbsim_sleeping_lock(
		SLEEPING(lock),
		CALL("mutex_lock_nest_lock", false, UNINTERRUPTIBLE), 0,
		nest_lock);
}

int mutex_lock_interruptible_nested(struct mutex *lock, unsigned int subclass)
{
	return verbsim_sleeping_lock(
		SLEEPING(lock),
		CALL("mutex_lock_interruptible", false, INTERRUPTIBLE),
		subclass, NULL);
}

int _mutex_lock_killable(struct mutex *lock, unsigned int subclass,
			 struct lockdep_map *nest_lock)
{
	return verbsim_sleeping_lock(
		SLEEPING(lock), CALL("mutex_lock_killable", false, KILLABLE),
		subclass, nest_lock);
}

int(mutex_lock_killable_nested)(struct mutex *lock, unsigned int subclass)
{
	return _mutex_lock_killable(lock, subclass, NULL);
}

int(mutex_trylock)(struct mutex *lock)
{
	return verbsim_sleeping_trylock(
		SLEEPING(lock), CALL("mutex_trylock", false, UNINTERRUPTIBLE));
}
ALIAS(_mutex_trylock_nest_lock, mutex_trylock);

void mutex_unlock(struct mutex *lock)
{
	verbsim_sleeping_unlock(SLEEPING(lock),
				CALL("mutex_unlock", false, UNINTERRUPTIBLE));
}

bool mutex_is_locked(struct mutex *lock)
{
	return verbsim_lock_is_locked(SLEEPING(lock), "mutex_is_locked");
}

void __init_rwsem(struct rw_semaphore *sem, const char *name,
		  struct lock_class_key *key)
{
	verbsim_lock_init(SLEEPING(sem), "init_rwsem", name, key,
			  LD_WAIT_SLEEP);
}

/* @kind is read or write. */
#define DEFINE_RWSEM_SIDE(kind, reads)                                         \
	void down_##kind(struct rw_semaphore *sem)                             \
	{                                                                      \
		verbsim_sleeping_lock(                                         \
			SLEEPING(sem),                                         \
			CALL("down_" #kind, reads, UNINTERRUPTIBLE), 0, NULL); \
	}                                                                      \
	void down_##kind##_nested(struct rw_semaphore *sem, int subclass)      \
	{                                                                      \
		verbsim_sleeping_lock(                                         \
			SLEEPING(sem),                                         \
			CALL("down_" #kind "_nested", reads, UNINTERRUPTIBLE), \
			subclass, NULL);                                       \
	}                                                                      \
	int down_##kind##_killable_nested(struct rw_semaphore *sem,            \
					  int subclass)                        \
	{                                                                      \
		return verbsim_sleeping_lock(                                  \
			SLEEPING(sem),                                         \
			CALL("down_" #kind "_killable", reads, KILLABLE),      \
			subclass, NULL);                                       \
	}                                                                      \
	int down_##kind##_killable(struct rw_semaphore *sem)                   \
	{                                                                      \
		return down_##kind##_killable_nested(sem, 0);                  \
	}                                                                      \
	int down_##kind##_trylock(struct rw_semaphore *sem)                    \
	{                                                                      \
		return verbsim_sleeping_trylock(SLEEPING(sem),                 \
						CALL("down_" #kind "_trylock", \
						     reads, UNINTERRUPTIBLE)); \
	}                                                                      \
	void up_##kind(struct rw_semaphore *sem)                               \
	{                                                                      \
		verbsim_sleeping_unlock(                                       \
			SLEEPING(sem),                                         \
			CALL("up_" #kind, reads, UNINTERRUPTIBLE));            \
	}

DEFINE_RWSEM_SIDE(read, true)
DEFINE_RWSEM_SIDE(write, false)

int down_read_interruptible(struct rw_semaphore *sem)
{
	return verbsim_sleeping_lock(
		SLEEPING(sem),
		CALL("down_read_interruptible", true, INTERRUPTIBLE), 0, NULL);
}

void _down_write_nest_lock(struct rw_semaphore *sem,
			   struct lockdep_map *nest_lock)
{
	verbsim_sleeping_lock(
		SLEEPING(sem),
		CALL("down_write_nest_lock", false, UNINTERRUPTIBLE), 0,
		nest_lock);
}

void downgrade_write(struct rw_semaphore *sem)
{
	verbsim_downgrade_write(SLEEPING(sem));
}

void down_read_non_owner(struct rw_semaphore *sem)
{
	verbsim_down_read_non_owner(SLEEPING(sem));
}

void up_read_non_owner(struct rw_semaphore *sem)
{
	verbsim_up_read_non_owner(SLEEPING(sem));
}

int verbsim_rwsem_is_locked(const struct rw_semaphore *sem)
{
	return verbsim_lock_is_locked(SLEEPING(sem), "rwsem_is_locked");
}

int verbsim_rwsem_is_contended(const struct rw_semaphore *sem)
{
	return verbsim_lock_is_contended(SLEEPING(sem), "rwsem_is_contended");
}

static void destroy_managed_mutex(void *lock)
{
	mutex_destroy(lock);
}

int __devm_mutex_init(struct device *dev, struct mutex *lock)
{
	return devm_add_action_or_reset(dev, destroy_managed_mutex, lock);
}
