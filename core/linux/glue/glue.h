/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The glue gives a tree's code the functions that verbsim does not compile from
 * that tree. It has no instrumentation, so it switches tasks only where it calls
 * the simulated kernel, and findings are placed at its caller. It runs on real
 * threads too.
 */

#include <linux/kernel.h>
#include <linux/version.h>
#include <verbsim/kernel.h>

#include "../../abi/primitives.h"

/* Declares the simulated kernel's export @name as sim_@name. */
#define SIMULATED(type, name, parameters...) \
	type sim_##name(parameters) __asm__("__verbsim_kernel_" #name)

/*
 * These three define a symbol with no regard to its prototype. Linux renames
 * functions and adds parameters at the end, so one body can serve many versions.
 * Each is weak, and gives way to a version of Linux that has its own.
 */
#define __DEFINE(name, body)                                    \
	asm(".pushsection .text\n.weak " #name "\n.type " #name \
	    ", @function\n" body "\n.popsection")
/* @name is the simulated kernel's @export. */
#define FORWARD(name, export) \
	__DEFINE(name,        \
		 #name ": jmp *__verbsim_kernel_" #export "@GOTPCREL(%rip)")
/* @name is @function, which is __used and in this file. */
#define ALIAS(name, function) __DEFINE(name, ".set " #name ", " #function)
/* @name gives a constant, because of a reason that stands beside it. */
#define CONSTANT(name, value) \
	__DEFINE(name, #name ": mov $" __stringify(value) ", %rax\nret")

/* Starts the definition of what a user's module gets in place of the export @name. Its body calls that as __real_@name. */
#define WRAPPER(type, name, parameters...) \
	typeof(name) *__real_##name;       \
	type __wrap_##name(parameters)

/* As the reference machine has. Each further one costs a copy of all per-CPU data, and a search more choices. */
enum { CPUS = 2 };

/* The simulated kernel's record of a task. */
struct sim_task {
	unsigned int state;
	unsigned int flags;
	int pid;
	int tgid;
	char comm[16];
};

struct page;
struct sim_task *sim_task_of(const struct task_struct *task);
/* Null until something has asked for `current`. */
struct task_struct *current_if_any(void);
/* The task's count of nested local_interrupt_disable(), in its place in a preempt count. */
int *interrupt_disable_count(void);

/* @flags as the current task's scope leaves them. */
gfp_t scoped_gfp(gfp_t flags);

void start_pages(void);
void start_cpus(void);
void start_user_boundary(void);
void start_admin(void);

/* The current task has begun to act for a process, and takes its name and ids. */
void update_current_identity(void);

/* An architecture's own flag marks the page allocator's pages, and an owner's flag a process's. */
#define PG_allocated PG_arch_1
#define PG_user_page PG_owner_priv_1
#define flags_of(page) ((unsigned long *)&(page)->flags)
/* The last reference to a process's page has gone. */
void release_user_page(struct page *page);

struct verbsim_device;
struct verbsim_interface;
int list_devices(struct verbsim_device *devices, int room);
int list_interfaces(struct verbsim_interface *interfaces, int room);

/* Registers ethN, which is down and has no address; or gives an ERR_PTR. */
struct net_device *make_ethernet(unsigned int number);
