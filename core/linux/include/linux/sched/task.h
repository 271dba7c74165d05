/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/sched/task.h>

struct task_struct *verbsim_get_task(struct task_struct *task);
void verbsim_put_task(struct task_struct *task);
#define get_task_struct verbsim_get_task
#define put_task_struct verbsim_put_task
