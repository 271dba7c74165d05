/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/init.h>
#include <linux/kernel.h>

#include "../../abi/module.h"

#define __module_info(counter, entry) __numbered_module_info(counter, entry)
#define __numbered_module_info(counter, entry)       \
	static const char __verbsim_info_##counter[] \
		__attribute__((used, section(".modinfo"), aligned(1))) = entry
#define MODULE_INFO(tag, text) __module_info(__COUNTER__, #tag "=" text)
#define MODULE_PARM_DESC(name, text) MODULE_INFO(name, text)

typedef unsigned char __verbsim_type_byte;
typedef short __verbsim_type_short;
typedef unsigned short __verbsim_type_ushort;
typedef int __verbsim_type_int;
typedef unsigned int __verbsim_type_uint;
typedef unsigned int __verbsim_type_hexint;
typedef long __verbsim_type_long;
typedef unsigned long __verbsim_type_ulong;
typedef unsigned long long __verbsim_type_ullong;
typedef bool __verbsim_type_bool;
typedef bool __verbsim_type_invbool;
typedef int __verbsim_type_bint;
typedef char *__verbsim_type_charp;
typedef char __verbsim_type_string;

#define __verbsim_parameter(label, word, address, elements, given,                   \
			    permissions)                                             \
	static inline __verbsim_type_##word *__verbsim_check_##label(void)           \
	{                                                                            \
		return (address);                                                    \
	}                                                                            \
	_Static_assert(                                                              \
		(permissions) >= 0 && (permissions) <= 0777 &&                       \
			!((permissions)&2),                                          \
		"a parameter's permissions are octal, and others may not write it"); \
	static const struct verbsim_parameter __verbsim_parameter_##label            \
		__attribute__((used)) = {                                            \
			.name = #label,                                              \
			.type = verbsim_parameter_##word,                            \
			.capacity = (elements),                                      \
			.value = (address),                                          \
			.count = (unsigned int *)(given),                            \
		}

#define module_param_named(name, variable, type, permissions) \
	__verbsim_parameter(name, type, &(variable), 0, 0, permissions)
#define module_param(name, type, permissions) \
	module_param_named(name, name, type, permissions)
#define module_param_named_unsafe module_param_named
#define module_param_unsafe module_param

#define module_param_array_named(name, array, type, count, permissions) \
	__verbsim_parameter(name, type, &(array)[0],                    \
			    sizeof(array) / sizeof((array)[0]), count,  \
			    permissions)
#define module_param_array(name, type, count, permissions) \
	module_param_array_named(name, name, type, count, permissions)

#define module_param_string(name, buffer, bytes, permissions) \
	__verbsim_parameter(name, string, buffer, bytes, 0, permissions)

#define module_param_cb(...) _Static_assert(0, "verbsim lacks module_param_cb")
#define module_param_call(...) \
	_Static_assert(0, "verbsim lacks module_param_call")
