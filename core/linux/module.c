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

static char no_custom_parameters[0] __used __section("verbsim_custom")
	__aligned(8);
extern struct verbsim_custom_parameter __start_verbsim_custom[]
	__attribute__((visibility("hidden")));
extern struct verbsim_custom_parameter __stop_verbsim_custom[]
	__attribute__((visibility("hidden")));

static int set_custom_parameters(void)
{
	for (struct verbsim_custom_parameter *each = __start_verbsim_custom;
	     each < __stop_verbsim_custom; each++) {
		int error = each->text ? each->parameter.ops->set(
						 each->text, &each->parameter) :
					 0;

		if (error) {
			pr_err(KBUILD_MODNAME
			       ": the parameter %s does not take the value %s\n",
			       each->parameter.name, each->text);
			return error;
		}
	}
	return 0;
}

static void free_custom_parameters(void)
{
	for (struct verbsim_custom_parameter *each = __start_verbsim_custom;
	     each < __stop_verbsim_custom; each++) {
		if (each->parameter.ops->free)
			each->parameter.ops->free(each->parameter.arg);
	}
}

int verbsim_init_module(void)
{
	int error;

	verbsim_add_percpu(__start_verbsim_percpu, __stop_verbsim_percpu);
	error = set_custom_parameters() ?: init_module ? init_module() : 0;
	__this_module.state = MODULE_STATE_LIVE;
	return error;
}

void verbsim_exit_module(void)
{
	__this_module.state = MODULE_STATE_GOING;
	if (cleanup_module)
		cleanup_module();
	free_custom_parameters();
}
