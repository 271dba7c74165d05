/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/lockdep.h>

/* Assertions are findings of their own kind, and ask the task, where Linux keeps per-CPU copies. */
void verbsim_assert_held(const struct lockdep_map *map, int read);
void verbsim_assert_not_held(const struct lockdep_map *map);
void verbsim_assert_failed(const char *condition);

#undef lockdep_assert
#undef lockdep_assert_once
#undef lockdep_assert_held
#undef lockdep_assert_held_once
#undef lockdep_assert_held_read
#undef lockdep_assert_held_write
#undef lockdep_assert_not_held
#undef lockdep_assert_none_held_once
#undef lockdep_assert_irqs_enabled
#undef lockdep_assert_irqs_disabled
#undef lockdep_assert_in_irq
#undef lockdep_assert_no_hardirq
#undef lockdep_assert_preemption_enabled
#undef lockdep_assert_preemption_disabled
#undef lockdep_assert_in_softirq
#undef lockdep_depth
#undef lockdep_off
#undef lockdep_on

#define lockdep_assert(condition)                                          \
	(debug_locks && !(condition) ? verbsim_assert_failed(#condition) : \
				       (void)0)
#define lockdep_assert_once lockdep_assert
#define lockdep_assert_held(lock) verbsim_assert_held(&(lock)->dep_map, -1)
#define lockdep_assert_held_once lockdep_assert_held
#define lockdep_assert_held_read(lock) verbsim_assert_held(&(lock)->dep_map, 1)
#define lockdep_assert_held_write(lock) verbsim_assert_held(&(lock)->dep_map, 0)
#define lockdep_assert_not_held(lock) verbsim_assert_not_held(&(lock)->dep_map)
#define lockdep_assert_none_held_once() lockdep_assert(!verbsim_lockdep_depth())
#define lockdep_assert_irqs_enabled() lockdep_assert(!arch_irqs_disabled())
#define lockdep_assert_irqs_disabled() lockdep_assert(arch_irqs_disabled())
#define lockdep_assert_in_irq() lockdep_assert(in_hardirq())
#define lockdep_assert_no_hardirq() \
	lockdep_assert(!in_hardirq() && !arch_irqs_disabled())
#define lockdep_assert_preemption_enabled() \
	lockdep_assert(!preempt_count() && !arch_irqs_disabled())
#define lockdep_assert_preemption_disabled() \
	lockdep_assert(preempt_count() || arch_irqs_disabled())
#define lockdep_assert_in_softirq() \
	lockdep_assert(in_softirq() && !in_hardirq())

int verbsim_lockdep_depth(void);
void lockdep_off(void);
void lockdep_on(void);
#define lockdep_depth(task) verbsim_lockdep_depth()
