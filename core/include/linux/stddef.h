/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler_types.h>
#include "../../abi/types.h"

#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define offsetofend(type, member) \
	(offsetof(type, member) + sizeof_field(type, member))

#define __struct_group(tag, name, attributes, ...) \
	union {                                    \
		struct {                           \
			__VA_ARGS__                \
		} attributes;                      \
		struct tag {                       \
			__VA_ARGS__                \
		} attributes name;                 \
	} attributes
#define struct_group(name, ...) __struct_group(, name, , __VA_ARGS__)
#define struct_group_attr(name, attributes, ...) \
	__struct_group(, name, attributes, __VA_ARGS__)
#define struct_group_tagged(tag, name, ...) \
	__struct_group(tag, name, , __VA_ARGS__)

#define __DECLARE_FLEX_ARRAY(type, name) type name[0]
#define DECLARE_FLEX_ARRAY(type, name) __DECLARE_FLEX_ARRAY(type, name)
