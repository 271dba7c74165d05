/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>
#include <linux/err.h>
#include <linux/kthread_worker.h>
#include <linux/sched.h>

#include "../../abi/kthread.h"

/* The machine has one memory node. */
#define kthread_create_on_node(function, data, node, ...) \
	((void)(node), kthread_create(function, data, __VA_ARGS__))

static __always_inline struct task_struct *
kthread_create_on_cpu(int (*function)(void *data), void *data, unsigned int cpu,
		      const char *name_format)
{
	struct task_struct *task;

	task = kthread_create(function, data, name_format, cpu);
	if (!IS_ERR(task))
		kthread_bind(task, cpu);
	return task;
}

static __always_inline struct task_struct *
kthread_run_on_cpu(int (*function)(void *data), void *data, unsigned int cpu,
		   const char *name_format)
{
	struct task_struct *task;

	task = kthread_create_on_cpu(function, data, cpu, name_format);
	if (!IS_ERR(task))
		wake_up_process(task);
	return task;
}
