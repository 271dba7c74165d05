// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What Linux's headers ask of lockdep and of the other checks of context. */
#include <linux/debug_locks.h>
#include <linux/mm_types.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "glue.h"

/* The simulated kernel takes these as they are. */
static_assert(offsetof(struct lockdep_map, name) == 24 &&
	      offsetof(struct lockdep_map, wait_type_inner) == 33);
static_assert(LD_WAIT_SPIN == 2 && LD_WAIT_CONFIG == 2 && LD_WAIT_SLEEP == 3);

SIMULATED(void, might_sleep, void);

/* A finding does not turn the validator off. */
int debug_locks = 1;
int debug_locks_silent;
struct lock_class_key __lockdep_no_track__;
CONSTANT(debug_locks_off, 1);
CONSTANT(debug_lockdep_rcu_enabled, 1);
CONSTANT(rcu_is_watching, 1);
CONSTANT(lockdep_tasklist_lock_is_held, 1);

FORWARD(lockdep_init_map_type, lockdep_init_map_waits);
FORWARD(__might_sleep, might_sleep);
FORWARD(__might_resched, might_sleep);

/* The validator follows the masks themselves, and each initialisation and free looks for held locks. */
CONSTANT(trace_hardirqs_on, 0);
CONSTANT(trace_hardirqs_off, 0);
CONSTANT(debug_check_no_locks_freed, 0);
CONSTANT(srcu_check_nmi_safety, 0);

void lock_set_class(struct lockdep_map *lock, const char *name,
		    struct lock_class_key *key, unsigned int subclass,
		    unsigned long ip)
{
	SIMULATED(void, lock_set_subclass, struct lockdep_map *, unsigned int,
		  unsigned long);

	if (key != lock->key)
		lockdep_init_map_waits(lock, name, key, 0,
				       lock->wait_type_inner,
				       lock->wait_type_outer);
	sim_lock_set_subclass(lock, subclass, ip);
}

struct pin_cookie lock_pin_lock(struct lockdep_map *lock)
{
	verbsim_assert_held(lock, -1);
	return (struct pin_cookie){};
}
ALIAS(lock_repin_lock, lock_pin_lock);
ALIAS(lock_unpin_lock, lock_pin_lock);

void __might_fault(const char *file, int line)
{
	if (pagefault_disabled())
		return;
	sim_might_sleep();
	if (current->mm)
		might_lock_read(&current->mm->mmap_lock);
}
