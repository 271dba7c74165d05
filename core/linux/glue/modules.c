// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* References to modules. */
#include <linux/device.h>
#include <linux/module.h>

#include "glue.h"

/* The simulated kernel knows a module by the address of its name. */
#define NAME_OF(module) ((module) ? (module)->name : NULL)

SIMULATED(bool, try_module_get, const char *);
SIMULATED(void, __module_get, const char *);
SIMULATED(void, module_put, const char *);
SIMULATED(void __noreturn, __module_put_and_kthread_exit, const char *, long);
SIMULATED(int, module_refcount, const char *);

bool try_module_get(struct module *module)
{
	return sim_try_module_get(NAME_OF(module));
}

void __module_get(struct module *module)
{
	sim___module_get(NAME_OF(module));
}

void module_put(struct module *module)
{
	sim_module_put(NAME_OF(module));
}

void __noreturn __module_put_and_kthread_exit(struct module *module, long code)
{
	sim___module_put_and_kthread_exit(NAME_OF(module), code);
}

int module_refcount(struct module *module)
{
	return sim_module_refcount(NAME_OF(module));
}

/* There is no modprobe, and no /sys/module. */
CONSTANT(__request_module, -2);
CONSTANT(module_add_driver, 0);
CONSTANT(module_remove_driver, 0);

/* Linux's own, which Kbuild.mk renames. It would fail to link to its owner's folder. */
typeof(__root_device_register) register_root_device;

struct device *__root_device_register(const char *name, struct module *owner)
{
	return register_root_device(name, NULL);
}
