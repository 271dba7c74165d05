/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A device's attributes, as its driver declares them. */

#include "device.h"

#ifdef __cplusplus
extern "C" {
#endif

struct attribute {
	const char *name;
	unsigned short mode;
};

struct attribute_group {
	/* A subdirectory, or NULL. */
	const char *name;
	/* The attribute's mode, or 0 to leave it out. */
	unsigned short (*is_visible)(struct kobject *object,
				     struct attribute *attribute, int index);
	struct attribute **attrs;
};

struct device_attribute {
	struct attribute attr;
	long (*show)(struct device *dev, struct device_attribute *attribute,
		     char *buffer);
	long (*store)(struct device *dev, struct device_attribute *attribute,
		      const char *buffer, size_t count);
};

/* @buffer must be the page that a show function was given. */
int sysfs_emit(char *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int sysfs_emit_at(char *buffer, int at, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#ifdef __cplusplus
}
#endif
