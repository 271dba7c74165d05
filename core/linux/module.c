// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Linked into every module that is built against a tree, as modpost's .mod.c is. */
#include <linux/module.h>

#include "glue/image.h"

struct module __this_module __attribute__((visibility("hidden"))) = {
	.name = KBUILD_MODNAME,
	.state = MODULE_STATE_COMING,
};

int init_module(void) __weak __attribute__((visibility("hidden")));
void cleanup_module(void) __weak __attribute__((visibility("hidden")));

int verbsim_init_module(void)
{
	int error;

	verbsim_add_percpu(__start_verbsim_percpu, __stop_verbsim_percpu);
	error = init_module ? init_module() : 0;
	__this_module.state = MODULE_STATE_LIVE;
	return error;
}

void verbsim_exit_module(void)
{
	__this_module.state = MODULE_STATE_GOING;
	if (cleanup_module)
		cleanup_module();
}
