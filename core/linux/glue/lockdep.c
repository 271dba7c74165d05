// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What Linux's headers ask of lockdep and of the other checks of context. */
#include <linux/debug_locks.h>
#include <linux/mm_types.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "locks.h"

/* The simulated kernel takes these as they are. */
static_assert(offsetof(struct lockdep_map, name) == 24 &&
	      offsetof(struct lockdep_map, wait_type_inner) == 33);
static_assert(LD_WAIT_SPIN == 2 && LD_WAIT_CONFIG == 2 && LD_WAIT_SLEEP == 3);

SIMULATED(void, might_sleep, void);

/* A finding does not turn the validator off, unless it is the self-test's, which counts on that. */
int debug_locks = 1;
int debug_locks_silent;
static struct task_struct *selftest_task;

int debug_locks_off(void)
{
	if (!selftest_task || selftest_task != current)
		return 1;
	return xchg(&debug_locks, 0) && !debug_locks_silent;
}

/* @task is the current one, or null. */
void lockdep_set_selftest_task(struct task_struct *task)
{
	selftest_task = task;
	verbsim_divert_lock_warnings(task ? &debug_locks : NULL);
}

void lockdep_reset(void)
{
	verbsim_forget_held_locks();
	debug_locks = 1;
}

const unsigned int *verbsim_readers_are_recursive;

bool read_lock_is_recursive(void)
{
	return readers_are_recursive() || in_interrupt();
}

CONSTANT(debug_lockdep_rcu_enabled, 1);
CONSTANT(rcu_is_watching, 1);
CONSTANT(lockdep_tasklist_lock_is_held, 1);

FORWARD(__might_sleep, might_sleep);

/* It does not mind the task's state. With @offsets the caller is about to drop a lock, and is checked after that. */
static __used void may_reschedule(const char *file, int line,
				  unsigned int offsets)
{
	SIMULATED(void, verbsim_wait_might_schedule, const char *);

	if (!offsets)
		sim_verbsim_wait_might_schedule("might_resched");
}
ALIAS(__might_resched, may_reschedule);

/* The validator follows the masks themselves. */
CONSTANT(trace_hardirqs_on, 0);
CONSTANT(trace_hardirqs_off, 0);
CONSTANT(srcu_check_nmi_safety, 0);

void lock_set_class(struct lockdep_map *lock, const char *name,
		    struct lock_class_key *key, unsigned int subclass,
		    unsigned long ip)
{
	SIMULATED(void, lock_set_subclass, struct lockdep_map *, unsigned int,
		  unsigned long);

	if (key != lock->key)
		lockdep_init_map_type(lock, name, key, 0, lock->wait_type_inner,
				      lock->wait_type_outer, lock->lock_type);
	sim_lock_set_subclass(lock, subclass, ip);
}

void verbsim_pin_lock(const struct lockdep_map *lock, int change);

struct pin_cookie lock_pin_lock(struct lockdep_map *lock)
{
	verbsim_pin_lock(lock, 1);
	return (struct pin_cookie){};
}
ALIAS(lock_repin_lock, lock_pin_lock);

void lock_unpin_lock(struct lockdep_map *lock, struct pin_cookie cookie)
{
	verbsim_pin_lock(lock, -1);
}

static __used void assert_in_softirq(void)
{
	lockdep_assert_in_softirq();
}
ALIAS(lockdep_assert_in_softirq_func, assert_in_softirq);

void __might_fault(const char *file, int line)
{
	if (pagefault_disabled())
		return;
	sim_might_sleep();
	if (current->mm)
		might_lock_read(&current->mm->mmap_lock);
}
