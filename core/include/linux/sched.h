/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/current.h>
#include <linux/ktime.h>
#include <linux/processor.h>
#include <linux/spinlock.h>
#include <linux/types.h>

#define MAX_SCHEDULE_TIMEOUT __LONG_MAX__

/* These differ only in accounting, which verbsim does not keep. */
#define io_schedule schedule
#define io_schedule_timeout schedule_timeout

/* The task knows that the next call may sleep and lose its state. */
void sched_annotate_sleep(void);

#define get_current_state() READ_ONCE(current->__state)
#define task_pid_nr(task) ((task)->pid)
#define task_tgid_nr(task) ((task)->tgid)
#define task_pid_vnr task_pid_nr
#define task_tgid_vnr task_tgid_nr

#define get_task_comm(buffer, task)                                            \
	({                                                                     \
		_Static_assert(sizeof(buffer) == TASK_COMM_LEN,                \
			       "the buffer must be TASK_COMM_LEN bytes");      \
		(char *)__builtin_memcpy(buffer, (task)->comm, TASK_COMM_LEN); \
	})

static __always_inline int cond_resched_lock(spinlock_t *lock)
{
	spin_unlock(lock);
	cond_resched();
	spin_lock(lock);
	return 1;
}

#define cond_resched_rcu()         \
	do {                       \
		rcu_read_unlock(); \
		cond_resched();    \
		rcu_read_lock();   \
	} while (0)
