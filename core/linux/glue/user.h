/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What the files of the user boundary share. The simulated kernel has the processes and their descriptors. */

#include <linux/fs.h>

#include "../../abi/services.h"
#include "glue.h"

struct open_file;

/* A system call, or the part of an exit that closes a file. It lives on the task's stack. */
struct system_call {
	/* What the descriptor OWN_DESCRIPTOR means. */
	struct file *file;
	/* The descriptors that have been taken and have no file yet. */
	struct open_file *reserved;

	/* What the task had before. */
	struct system_call *outer;
	struct mm_struct *mm;
	const struct cred *cred;
	unsigned int flags;
};

/* No process has it. */
#define OWN_DESCRIPTOR INT_MAX

/* The task takes on the current process's memory and credentials, if there is a process. */
void begin_call(struct system_call *call, struct file *file);
/* The last references to files that the call dropped are put here. */
void end_call(struct system_call *call);
struct system_call *current_call(void);

/* Takes over the reference to @file, or passes on its error. */
struct verbsim_file *offer_file(struct file *file);

int map_file(struct file *file, struct verbsim_area *request);
void unmap_area(void *core_data);

long call_socket(struct file *file, enum verbsim_socket_call which,
		 const unsigned long *arguments);

/* Runs Linux's own entry point for a system call on OWN_DESCRIPTOR, with the five arguments that follow it. */
struct pt_regs;
long run_entry(long (*entry)(const struct pt_regs *registers),
	       const unsigned long *arguments);

void start_device_nodes(void);
void start_sockets(void);
void start_sysfs(void);
