/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "completion.h"
#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

struct task_struct *kthread_create(int (*function)(void *data), void *data,
				   const char *name_format, ...)
	__attribute__((__format__(__printf__, 3, 4)));
struct task_struct *kthread_run(int (*function)(void *data), void *data,
				const char *name_format, ...)
	__attribute__((__format__(__printf__, 3, 4)));
void kthread_bind(struct task_struct *task, unsigned int cpu);
void *kthread_data(struct task_struct *task);

int kthread_stop(struct task_struct *task);
int kthread_stop_put(struct task_struct *task);
bool kthread_should_stop(void);

int kthread_park(struct task_struct *task);
void kthread_unpark(struct task_struct *task);
bool kthread_should_park(void);
void kthread_parkme(void);

void kthread_exit(long result) __attribute__((__noreturn__));
void kthread_complete_and_exit(struct completion *completion, long result)
	__attribute__((__noreturn__));

#ifdef __cplusplus
}
#endif
