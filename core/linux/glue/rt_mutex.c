// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An rt_mutex is a mutex here, since priorities mean nothing to a scheduler that tries every order. */
#include <linux/rtmutex.h>
#include <linux/sched.h>

#include "locks.h"

#define INSIDE(lock)                                                  \
	((struct verbsim_lock *)&(lock)->rtmutex.wait_lock.raw_lock), \
		&(lock)->dep_map

void __rt_mutex_init(struct rt_mutex *lock, const char *name,
		     struct lock_class_key *key)
{
	verbsim_lock_init(INSIDE(lock), "rt_mutex_init", name, key,
			  LD_WAIT_SLEEP);
	lock->rtmutex.owner = NULL;
}

static int take(struct rt_mutex *lock, const struct verbsim_lock_call *call,
		unsigned int subclass, struct lockdep_map *nest_lock)
{
	int error =
		verbsim_sleeping_lock(INSIDE(lock), call, subclass, nest_lock);

	if (!error)
		WRITE_ONCE(lock->rtmutex.owner, current);
	return error;
}

void rt_mutex_lock_nested(struct rt_mutex *lock, unsigned int subclass)
{
	take(lock, CALL("rt_mutex_lock", false, UNINTERRUPTIBLE), subclass,
	     NULL);
}

void _rt_mutex_lock_nest_lock(struct rt_mutex *lock,
			      struct lockdep_map *nest_lock)
{
	take(lock, CALL("rt_mutex_lock_nest_lock", false, UNINTERRUPTIBLE), 0,
	     nest_lock);
}

int rt_mutex_lock_interruptible(struct rt_mutex *lock)
{
	return take(lock,
		    CALL("rt_mutex_lock_interruptible", false, INTERRUPTIBLE),
		    0, NULL);
}

int rt_mutex_lock_killable(struct rt_mutex *lock)
{
	return take(lock, CALL("rt_mutex_lock_killable", false, KILLABLE), 0,
		    NULL);
}

int rt_mutex_trylock(struct rt_mutex *lock)
{
	if (WARN(!in_task(), "rt_mutex_trylock() is called in an interrupt") ||
	    !verbsim_sleeping_trylock(
		    INSIDE(lock),
		    CALL("rt_mutex_trylock", false, UNINTERRUPTIBLE)))
		return 0;
	WRITE_ONCE(lock->rtmutex.owner, current);
	return 1;
}

void rt_mutex_unlock(struct rt_mutex *lock)
{
	WRITE_ONCE(lock->rtmutex.owner, NULL);
	verbsim_sleeping_unlock(
		INSIDE(lock), CALL("rt_mutex_unlock", false, UNINTERRUPTIBLE));
}
