/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/stat.h>
#include <linux/stringify.h>
#include <linux/types.h>
#include "../../abi/sysfs.h"

#define __ATTR(_name, _mode, _show, _store)                              \
	{                                                                \
		.attr = { .name = __stringify(_name), .mode = (_mode) }, \
		.show = _show, .store = _store                           \
	}
#define __ATTR_RO_MODE(_name, _mode)                                     \
	{                                                                \
		.attr = { .name = __stringify(_name), .mode = (_mode) }, \
		.show = _name##_show                                     \
	}
#define __ATTR_RO(_name)                                              \
	{                                                             \
		.attr = { .name = __stringify(_name), .mode = 0444 }, \
		.show = _name##_show                                  \
	}
#define __ATTR_WO(_name)                                              \
	{                                                             \
		.attr = { .name = __stringify(_name), .mode = 0200 }, \
		.store = _name##_store                                \
	}
#define __ATTR_RW_MODE(_name, _mode) \
	__ATTR(_name, _mode, _name##_show, _name##_store)
#define __ATTR_RW(_name) __ATTR(_name, 0644, _name##_show, _name##_store)
#define __ATTR_NULL                     \
	{                               \
		.attr = {.name = NULL } \
	}

#define __ATTRIBUTE_GROUPS(_name)                                 \
	static const struct attribute_group *_name##_groups[] = { \
		&_name##_group, NULL                              \
	}
#define ATTRIBUTE_GROUPS(_name)                               \
	static const struct attribute_group _name##_group = { \
		.attrs = _name##_attrs                        \
	};                                                    \
	__ATTRIBUTE_GROUPS(_name)
