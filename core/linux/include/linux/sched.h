/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* It keeps migrate_disable() a call, where Linux's own code would inline it. */
#define INSTANTIATE_EXPORTED_MIGRATE_DISABLE

#include_next <linux/sched.h>
#include <verbsim/kernel.h>

/* The simulated kernel keeps a task's state, since its own calls wake tasks too. */
void verbsim_set_current_state(unsigned int state)
	__simulated(set_current_state);
bool verbsim_task_is_running(const struct task_struct *task);

#undef set_current_state
#undef __set_current_state
#undef task_is_running
#define set_current_state verbsim_set_current_state
#define __set_current_state verbsim_set_current_state
#define task_is_running verbsim_task_is_running

void verbsim_annotate_sleep(void) __simulated(sched_annotate_sleep);
#undef sched_annotate_sleep
#define sched_annotate_sleep verbsim_annotate_sleep

/* The search chooses a module's answer. vmlinux asks in so many loops that it would have little time for the rest. */
#ifdef MODULE
bool verbsim_need_resched(void) __simulated(need_resched);
#define need_resched() verbsim_need_resched()
#endif

int verbsim_cond_resched(void) __simulated(cond_resched);
#undef cond_resched
#define cond_resched() verbsim_cond_resched()
