/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bug.h>
#include <linux/instruction_pointer.h>
#include <linux/irqflags.h>
#include <linux/list.h>
#include <linux/preempt.h>
#include <linux/smp.h>
#include "../../abi/lockdep.h"

#define MAX_LOCKDEP_SUBCLASSES 8UL
#define SINGLE_DEPTH_NESTING 1

/* The validator never turns itself off; only --no-checks does. */
#ifdef VERBSIM_NO_CHECKS
#define debug_locks 0
#else
#define debug_locks 1
#endif

/* A class key of the calling site's own. */
#define __lock_site_key()                           \
	({                                          \
		static struct lock_class_key __key; \
		&__key;                             \
	})
#define __DEP_MAP_INIT(text, wait)                    \
	{                                             \
		.name = text, .wait_type_inner = wait \
	}
#define STATIC_LOCKDEP_MAP_INIT(text, class_key)           \
	{                                                  \
		.name = (text), .key = (void *)(class_key) \
	}

#define lockdep_init_map_wait(map, name, key, subclass, inner) \
	lockdep_init_map_waits(map, name, key, subclass, inner, LD_WAIT_INV)
#define lockdep_init_map(map, name, key, subclass) \
	lockdep_init_map_wait(map, name, key, subclass, LD_WAIT_INV)

static __always_inline void lockdep_copy_map(struct lockdep_map *to,
					     struct lockdep_map *from)
{
	*to = *from;
	to->class_cache = NULL;
}

#define __lockdep_reclass(lock, name, key, subclass)                  \
	lockdep_init_map_waits(&(lock)->dep_map, name, key, subclass, \
			       (lock)->dep_map.wait_type_inner,       \
			       (lock)->dep_map.wait_type_outer)
#define lockdep_set_class(lock, key) __lockdep_reclass(lock, #key, key, 0)
#define lockdep_set_class_and_name(lock, key, name) \
	__lockdep_reclass(lock, name, key, 0)
#define lockdep_set_class_and_subclass(lock, key, subclass) \
	__lockdep_reclass(lock, #key, key, subclass)
#define lockdep_set_subclass(lock, subclass)                               \
	__lockdep_reclass(lock, (lock)->dep_map.name, (lock)->dep_map.key, \
			  subclass)
#define lockdep_set_novalidate_class(lock) \
	__lockdep_reclass(lock, #lock, &__lockdep_no_validate__, 0)
#define lockdep_match_key(map, class_key) ((map)->key == (class_key))
#define lockdep_match_class(lock, class_key) \
	lockdep_match_key(&(lock)->dep_map, class_key)

#define lock_acquire_exclusive(map, subclass, trylock, nest, ip) \
	lock_acquire(map, subclass, trylock, 0, 1, nest, ip)
#define lock_acquire_shared(map, subclass, trylock, nest, ip) \
	lock_acquire(map, subclass, trylock, 1, 1, nest, ip)
#define lock_acquire_shared_recursive(map, subclass, trylock, nest, ip) \
	lock_acquire(map, subclass, trylock, 2, 1, nest, ip)

#define spin_acquire(map, subclass, trylock, ip) \
	lock_acquire_exclusive(map, subclass, trylock, NULL, ip)
#define spin_acquire_nest lock_acquire_exclusive
#define spin_release lock_release
#define rwlock_acquire spin_acquire
#define rwlock_acquire_read(map, subclass, trylock, ip)                       \
	lock_acquire(map, subclass, trylock, in_interrupt() ? 2 : 1, 1, NULL, \
		     ip)
#define rwlock_release lock_release
#define seqcount_acquire spin_acquire
#define seqcount_acquire_read(map, subclass, trylock, ip) \
	lock_acquire_shared_recursive(map, subclass, trylock, NULL, ip)
#define seqcount_release lock_release
#define mutex_acquire spin_acquire
#define mutex_acquire_nest lock_acquire_exclusive
#define mutex_release lock_release
#define rwsem_acquire spin_acquire
#define rwsem_acquire_nest lock_acquire_exclusive
#define rwsem_acquire_read(map, subclass, trylock, ip) \
	lock_acquire_shared(map, subclass, trylock, NULL, ip)
#define rwsem_release lock_release

#define lock_map_acquire(map) lock_acquire_exclusive(map, 0, 0, NULL, _THIS_IP_)
#define lock_map_acquire_try(map) \
	lock_acquire_exclusive(map, 0, 1, NULL, _THIS_IP_)
#define lock_map_acquire_read(map) \
	lock_acquire_shared_recursive(map, 0, 0, NULL, _THIS_IP_)
#define lock_map_acquire_tryread(map) \
	lock_acquire_shared_recursive(map, 0, 1, NULL, _THIS_IP_)
#define lock_map_release(map) lock_release(map, _THIS_IP_)
#define lock_map_sync(map) lock_sync(map, 0, 0, 1, NULL, _THIS_IP_)

#define __might_lock(lock, subclass, read)                                  \
	do {                                                                \
		struct lockdep_map *__map = &(lock)->dep_map;               \
		lock_acquire(__map, subclass, 0, read, 1, NULL, _THIS_IP_); \
		lock_release(__map, _THIS_IP_);                             \
	} while (0)
#define might_lock(lock) __might_lock(lock, 0, 0)
#define might_lock_read(lock) __might_lock(lock, 0, 1)
#define might_lock_nested(lock, subclass) __might_lock(lock, subclass, 1)

#define lock_is_held(map) lock_is_held_type(map, -1)
#define lockdep_is_held(lock) lock_is_held(&(lock)->dep_map)
#define lockdep_is_held_type(lock, read) \
	lock_is_held_type(&(lock)->dep_map, read)
/* Only the current task's depth is known. */
#define lockdep_depth(task) verbsim_lockdep_depth()

#define lockdep_assert(condition)                          \
	do {                                               \
		if (debug_locks && !(condition))           \
			verbsim_assert_failed(#condition); \
	} while (0)
#define lockdep_assert_once(condition)                                   \
	do {                                                             \
		if (debug_locks && !(condition))                         \
			DO_ONCE_LITE(verbsim_assert_failed, #condition); \
	} while (0)

#define lockdep_assert_held(lock) verbsim_assert_held(&(lock)->dep_map, -1)
#define lockdep_assert_held_once(lock) lockdep_assert_held(lock)
#define lockdep_assert_held_write(lock) verbsim_assert_held(&(lock)->dep_map, 0)
#define lockdep_assert_held_read(lock) verbsim_assert_held(&(lock)->dep_map, 1)
#define lockdep_assert_not_held(lock) verbsim_assert_not_held(&(lock)->dep_map)
#define lockdep_assert_none_held_once() \
	lockdep_assert_once(!lockdep_depth(current))
#define lockdep_assert_irqs_enabled() lockdep_assert_once(!irqs_disabled())
#define lockdep_assert_irqs_disabled() lockdep_assert_once(irqs_disabled())
#define lockdep_assert_in_irq() lockdep_assert_once(in_hardirq())
#define lockdep_assert_no_hardirq() \
	lockdep_assert_once(!in_hardirq() && !irqs_disabled())
#define lockdep_assert_in_softirq() \
	lockdep_assert_once(in_softirq() && !in_hardirq())
#define lockdep_assert_preemption_enabled() lockdep_assert_once(preemptible())
#define lockdep_assert_preemption_disabled() lockdep_assert_once(!preemptible())

/* A pinned lock must be held when it is pinned and when it is unpinned. */
struct pin_cookie {
	unsigned int val;
};

#define NIL_COOKIE ((struct pin_cookie){ 0 })
void verbsim_pin_lock(const struct lockdep_map *map, int change);
#define lockdep_pin_lock(lock) \
	(verbsim_pin_lock(&(lock)->dep_map, 1), (struct pin_cookie){ 1 })
#define lockdep_repin_lock(lock, cookie) \
	((void)(cookie), verbsim_pin_lock(&(lock)->dep_map, 1))
#define lockdep_unpin_lock(lock, cookie) \
	((void)(cookie), verbsim_pin_lock(&(lock)->dep_map, -1))
