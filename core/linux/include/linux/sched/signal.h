/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/sched/signal.h>

/* Whether the task has a signal that ends a sleep in @state. */
int verbsim_signal_pending(unsigned int state, const struct task_struct *task);

#define signal_pending_state verbsim_signal_pending
#define signal_pending(task) verbsim_signal_pending(TASK_INTERRUPTIBLE, task)
#define task_sigpending(task) signal_pending(task)
#define fatal_signal_pending(task) verbsim_signal_pending(TASK_KILLABLE, task)
