/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* References that keep a module loaded. A null module is built into the kernel. */

#include "module.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

bool try_module_get(struct module *module);
void __module_get(struct module *module);
void module_put(struct module *module);
void __module_put_and_kthread_exit(struct module *module, long result)
	__attribute__((__noreturn__));
int module_refcount(struct module *module);

#ifdef __cplusplus
}
#endif
