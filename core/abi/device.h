/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The driver model's device: a name, a parent, a reference count and DMA limits. */

#include "refcount.h"

#ifdef __cplusplus
extern "C" {
#endif

struct attribute_group;
struct module;

struct kobject {
	const char *name;
	struct kref kref;
	bool state_initialized;
	bool state_in_sysfs;
};

struct device_driver {
	const char *name;
	struct module *owner;
};

struct device_dma_parameters {
	unsigned int max_segment_size;
	unsigned int min_align_mask;
	unsigned long segment_boundary_mask;
};

struct device {
	struct kobject kobj;
	struct device *parent;
	const char *init_name;
	struct device_driver *driver;
	void *platform_data;
	void *driver_data;
	u64 *dma_mask;
	u64 coherent_dma_mask;
	struct device_dma_parameters *dma_parms;
	int numa_node;
	const struct attribute_group **groups;
	/* Called when the last reference goes. */
	void (*release)(struct device *dev);
};

void device_initialize(struct device *dev);
int device_add(struct device *dev);
void device_del(struct device *dev);
int device_register(struct device *dev);
void device_unregister(struct device *dev);
struct device *get_device(struct device *dev);
void put_device(struct device *dev);
const char *dev_name(const struct device *dev);
int dev_set_name(struct device *dev, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif
