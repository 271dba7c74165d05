/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TASK_COMM_LEN = 16 };

enum {
	PF_EXITING = 0x4,
	PF_WQ_WORKER = 0x20,
	PF_MEMALLOC = 0x800,
	PF_MEMALLOC_NOFS = 0x40000,
	PF_MEMALLOC_NOIO = 0x80000,
	PF_KTHREAD = 0x200000,
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	int pid;
	int tgid;
	char comm[TASK_COMM_LEN];
};

struct task_struct *get_current(void);

#ifdef __cplusplus
}
#endif
