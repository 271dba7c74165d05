/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/init.h>

#ifndef __ASSEMBLY__
struct verbsim_initcall {
	const char *level;
	initcall_t function;
};

#ifndef MODULE
#undef __define_initcall
#define __define_initcall(call, id)                                           \
	static struct verbsim_initcall __PASTE(__verbsim_initcall_##call, id) \
		__used __section("verbsim_initcalls")                         \
			__aligned(8) = { #id, call };
#endif
#endif
