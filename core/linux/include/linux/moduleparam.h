/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/moduleparam.h>

/* The loader finds these by their names. core/abi/module.h has the other side of this structure. */
struct verbsim_parameter {
	const char *name;
	enum {
		verbsim_parameter_byte,
		verbsim_parameter_short,
		verbsim_parameter_ushort,
		verbsim_parameter_int,
		verbsim_parameter_uint,
		verbsim_parameter_hexint,
		verbsim_parameter_long,
		verbsim_parameter_ulong,
		verbsim_parameter_ullong,
		verbsim_parameter_bool,
		verbsim_parameter_invbool,
		verbsim_parameter_bint,
		verbsim_parameter_charp,
		verbsim_parameter_string,
	} type;
	unsigned int capacity;
	void *value;
	void *count;
};

#define __verbsim_parameter(label, type, value, capacity, count)          \
	static const struct verbsim_parameter __verbsim_parameter_##label \
		__used = { #label, type, capacity, value, count }

#undef module_param_named
#undef module_param_array_named
#undef module_param_string
#define module_param_named(name, variable, type, permissions)               \
	param_check_##type(name, &(variable));                              \
	__verbsim_parameter(name, verbsim_parameter_##type, &(variable), 0, \
			    NULL)
#define module_param_array_named(name, array, type, count, permissions) \
	param_check_##type(name, &(array)[0]);                          \
	__verbsim_parameter(name, verbsim_parameter_##type, array,      \
			    ARRAY_SIZE(array), count)
#define module_param_string(name, buffer, size, permissions) \
	__verbsim_parameter(name, verbsim_parameter_string, buffer, size, NULL)

#ifdef MODULE
/* A parameter with operations of its own. The loader stores the text, and module.c hands that to them. */
struct verbsim_custom_parameter {
	struct kernel_param parameter;
	char *text;
};

#undef __module_param_call
#define __module_param_call(prefix, label, operations, argument, permissions,  \
			    level, flags)                                      \
	static struct verbsim_custom_parameter __verbsim_custom_##label __used \
		__section("verbsim_custom")                                    \
			__aligned(8) = { { #label,                             \
					   THIS_MODULE,                        \
					   operations,                         \
					   permissions,                        \
					   level,                              \
					   flags,                              \
					   { argument } } };                   \
	__verbsim_parameter(label, verbsim_parameter_charp,                    \
			    &__verbsim_custom_##label.text, 0, NULL)
#endif
