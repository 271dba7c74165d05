/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A driver's own files under each of its ports. */

#include "../sysfs.h"
#include "types.h"

struct ib_port_attribute {
	struct attribute attr;
	long (*show)(struct ib_device *device, u32 port,
		     struct ib_port_attribute *attribute, char *buffer);
	long (*store)(struct ib_device *device, u32 port,
		      struct ib_port_attribute *attribute, const char *buffer,
		      size_t count);
};
