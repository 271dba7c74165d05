/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Tasks: who is running, going to sleep and being woken, and signals. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TASK_COMM_LEN = 16 };

enum {
	PF_EXITING = 0x4,
	PF_WQ_WORKER = 0x20,
	PF_MEMALLOC = 0x800,
	PF_NOFREEZE = 0x8000,
	PF_MEMALLOC_NOFS = 0x40000,
	PF_MEMALLOC_NOIO = 0x80000,
	PF_KTHREAD = 0x200000,
	PF_NO_SETAFFINITY = 0x4000000,
};

enum {
	TASK_RUNNING = 0,
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_PARKED = 0x40,
	TASK_DEAD = 0x80,
	TASK_WAKEKILL = 0x100,
	TASK_NOLOAD = 0x400,
	TASK_FREEZABLE = 0x2000,

	TASK_KILLABLE = TASK_WAKEKILL | TASK_UNINTERRUPTIBLE,
	TASK_IDLE = TASK_UNINTERRUPTIBLE | TASK_NOLOAD,
	TASK_NORMAL = TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE,
};

/* Only verbsim makes one: it is the start of a larger record. */
struct task_struct {
	unsigned int __state;
	unsigned int flags;
	int pid;
	int tgid;
	char comm[TASK_COMM_LEN];
	/* Null for a kernel thread. */
	struct mm_struct *mm;
};

struct task_struct *get_current(void);
struct task_struct *get_task_struct(struct task_struct *task);
void put_task_struct(struct task_struct *task);

void set_current_state(unsigned int state);
void __set_current_state(unsigned int state);
int wake_up_process(struct task_struct *task);
int wake_up_state(struct task_struct *task, unsigned int state);
bool task_is_running(struct task_struct *task);

void schedule(void);
long schedule_timeout(long timeout);
long schedule_timeout_interruptible(long timeout);
long schedule_timeout_killable(long timeout);
long schedule_timeout_uninterruptible(long timeout);
long schedule_timeout_idle(long timeout);

int cond_resched(void);
bool need_resched(void);
void yield(void);
void cpu_relax(void);

void allow_signal(int signal);
void allow_kernel_signal(int signal);
void disallow_signal(int signal);
int send_sig(int signal, struct task_struct *task, int from_kernel);
void flush_signals(struct task_struct *task);
int signal_pending(struct task_struct *task);
int fatal_signal_pending(struct task_struct *task);
int signal_pending_state(unsigned int state, struct task_struct *task);

#ifdef __cplusplus
}
#endif
