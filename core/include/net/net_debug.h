/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/printk.h>

#define netdev_printk(level, dev, fmt, ...) \
	printk("%s%s: " fmt, level, netdev_name(dev), ##__VA_ARGS__)

#define netdev_emerg(dev, ...) netdev_printk(KERN_EMERG, dev, __VA_ARGS__)
#define netdev_alert(dev, ...) netdev_printk(KERN_ALERT, dev, __VA_ARGS__)
#define netdev_crit(dev, ...) netdev_printk(KERN_CRIT, dev, __VA_ARGS__)
#define netdev_err(dev, ...) netdev_printk(KERN_ERR, dev, __VA_ARGS__)
#define netdev_warn(dev, ...) netdev_printk(KERN_WARNING, dev, __VA_ARGS__)
#define netdev_notice(dev, ...) netdev_printk(KERN_NOTICE, dev, __VA_ARGS__)
#define netdev_info(dev, ...) netdev_printk(KERN_INFO, dev, __VA_ARGS__)
#define netdev_dbg(dev, ...) \
	__if_debug(netdev_printk(KERN_DEBUG, dev, __VA_ARGS__))
