/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/dev_printk.h>
#include <linux/kernel.h>
#include <linux/kref.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include "../../abi/bus.h"

#define DEVICE_ATTR(_name, _mode, _show, _store)   \
	struct device_attribute dev_attr_##_name = \
		__ATTR(_name, _mode, _show, _store)
#define DEVICE_ATTR_RO(_name) \
	struct device_attribute dev_attr_##_name = __ATTR_RO(_name)
#define DEVICE_ATTR_WO(_name) \
	struct device_attribute dev_attr_##_name = __ATTR_WO(_name)
#define DEVICE_ATTR_RW(_name) \
	struct device_attribute dev_attr_##_name = __ATTR_RW(_name)
#define DEVICE_ATTR_ADMIN_RO(_name) \
	struct device_attribute dev_attr_##_name = __ATTR_RO_MODE(_name, 0400)
#define DEVICE_ATTR_ADMIN_RW(_name) \
	struct device_attribute dev_attr_##_name = __ATTR_RW_MODE(_name, 0600)

#define module_driver(driver, register, unregister, ...)   \
	static int __init driver##_init(void)              \
	{                                                  \
		return register(&(driver), ##__VA_ARGS__); \
	}                                                  \
	static void __exit driver##_exit(void)             \
	{                                                  \
		unregister(&(driver), ##__VA_ARGS__);      \
	}                                                  \
	module_init(driver##_init) module_exit(driver##_exit)

#define device_lock(dev) mutex_lock(&(dev)->mutex)
#define device_trylock(dev) mutex_trylock(&(dev)->mutex)
#define device_unlock(dev) mutex_unlock(&(dev)->mutex)
#define device_lock_assert(dev) lockdep_assert_held(&(dev)->mutex)

#define devm_kmalloc_array(dev, count, size, flags) \
	devm_kmalloc(dev, array_size(count, size), flags)
#define devm_bitmap_zalloc(dev, bits, flags)                                   \
	((unsigned long *)devm_kcalloc(dev, BITS_TO_LONGS(bits), sizeof(long), \
				       flags))
#define devm_kcalloc(dev, count, size, flags) \
	devm_kzalloc(dev, array_size(count, size), flags)
#define devm_mutex_init(dev, lock)                                          \
	({                                                                  \
		mutex_init(lock);                                           \
		devm_add_action_or_reset(dev, (void *)mutex_destroy, lock); \
	})

#define kobj_to_dev(object) container_of(object, struct device, kobj)

static __always_inline void *dev_get_drvdata(const struct device *dev)
{
	return dev->driver_data;
}

static __always_inline void dev_set_drvdata(struct device *dev, void *data)
{
	dev->driver_data = data;
}

static __always_inline int dev_to_node(struct device *dev)
{
	return dev->numa_node;
}

static __always_inline int device_is_registered(struct device *dev)
{
	return dev->kobj.state_in_sysfs;
}

/* Linux brings these in too, and modules rely on it. */
#include <linux/hrtimer.h>
#include <linux/idr.h>
#include <linux/llist.h>
#include <linux/notifier.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/sched/mm.h>
#include <linux/srcu.h>
#include <linux/time.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
