/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The driver model's device: a name, a parent, a reference count and DMA limits. */

#include "locks.h"
#include "refcount.h"

#ifdef __cplusplus
extern "C" {
#endif

struct attribute_group;
struct bus_type;
struct dev_pm_ops;
struct module;

struct kobject {
	const char *name;
	struct kref kref;
	bool state_initialized;
	bool state_in_sysfs;
};

/* Probing is always synchronous. */
enum probe_type {
	PROBE_DEFAULT_STRATEGY,
	PROBE_PREFER_ASYNCHRONOUS,
	PROBE_FORCE_SYNCHRONOUS,
};

struct device_driver {
	const char *name;
	const struct bus_type *bus;
	struct module *owner;
	bool suppress_bind_attrs;
	enum probe_type probe_type;
	const struct attribute_group **dev_groups;
	const struct dev_pm_ops *pm;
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
	const struct bus_type *bus;
	/* Guards the binding of @driver. */
	struct mutex mutex;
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
