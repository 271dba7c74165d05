/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>
#include <linux/export.h>
#include <linux/init.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>

#include "../../abi/module_use.h"

int init_module(void);
void cleanup_module(void);

#define module_init(function)                               \
	static inline initcall_t __verbsim_check_init(void) \
	{                                                   \
		return function;                            \
	}                                                   \
	int init_module(void) __attribute__((alias(#function)));

#define module_exit(function)                               \
	static inline exitcall_t __verbsim_check_exit(void) \
	{                                                   \
		return function;                            \
	}                                                   \
	void cleanup_module(void) __attribute__((alias(#function)));

/* The levels order built-in code only. */
#define core_initcall(function) module_init(function)
#define postcore_initcall(function) module_init(function)
#define arch_initcall(function) module_init(function)
#define subsys_initcall(function) module_init(function)
#define fs_initcall(function) module_init(function)
#define device_initcall(function) module_init(function)
#define late_initcall(function) module_init(function)

#define MODULE_LICENSE(text) MODULE_INFO(license, text)
#define MODULE_AUTHOR(text) MODULE_INFO(author, text)
#define MODULE_DESCRIPTION(text) MODULE_INFO(description, text)
#define MODULE_VERSION(text) MODULE_INFO(version, text)
#define MODULE_ALIAS(text) MODULE_INFO(alias, text)
#define MODULE_SOFTDEP(text) MODULE_INFO(softdep, text)
#define MODULE_WEAKDEP(text) MODULE_INFO(weakdep, text)
#define MODULE_FIRMWARE(text) MODULE_INFO(firmware, text)
#define MODULE_IMPORT_NS(namespace) MODULE_INFO(import_ns, #namespace)
#define MODULE_DEVICE_TABLE(bus, table)                          \
	static const void *const __verbsim_##bus##_table_##table \
		__attribute__((used)) = &table

#define module_put_and_kthread_exit(result) \
	__module_put_and_kthread_exit(THIS_MODULE, result)

static __always_inline const char *module_name(const struct module *module)
{
	return module ? module->name : "kernel";
}

/* Linux brings these in too, and modules rely on it. */
#include <linux/gfp.h>
#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/rwsem.h>
#include <linux/sched/mm.h>
#include <linux/srcu.h>
#include <linux/stat.h>
#include <linux/time.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
