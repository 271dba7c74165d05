/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/printk.h>
#include <linux/ratelimit.h>
#include "../../abi/device.h"

#ifndef dev_fmt
#define dev_fmt(fmt) fmt
#endif

static __always_inline const char *dev_driver_string(const struct device *dev)
{
	return dev->driver ? dev->driver->name : "";
}

static __always_inline const char *__dev_label(const struct device *dev)
{
	return dev ? dev_name(dev) : "(NULL device *)";
}

#define __dev_message(dev, fmt, ...) \
	"%s: " dev_fmt(fmt), __dev_label(dev), ##__VA_ARGS__
#define dev_printk(level, dev, fmt, ...) \
	printk("%s%s: " dev_fmt(fmt), level, __dev_label(dev), ##__VA_ARGS__)

#define dev_emerg(dev, ...) dev_printk(KERN_EMERG, dev, __VA_ARGS__)
#define dev_alert(dev, ...) dev_printk(KERN_ALERT, dev, __VA_ARGS__)
#define dev_crit(dev, ...) dev_printk(KERN_CRIT, dev, __VA_ARGS__)
#define dev_err(dev, ...) dev_printk(KERN_ERR, dev, __VA_ARGS__)
#define dev_warn(dev, ...) dev_printk(KERN_WARNING, dev, __VA_ARGS__)
#define dev_notice(dev, ...) dev_printk(KERN_NOTICE, dev, __VA_ARGS__)
#define dev_info(dev, ...) dev_printk(KERN_INFO, dev, __VA_ARGS__)
#define dev_dbg(dev, ...) __if_debug(dev_printk(KERN_DEBUG, dev, __VA_ARGS__))

#define dev_emerg_once(dev, fmt, ...) \
	printk_once(KERN_EMERG __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_alert_once(dev, fmt, ...) \
	printk_once(KERN_ALERT __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_crit_once(dev, fmt, ...) \
	printk_once(KERN_CRIT __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_err_once(dev, fmt, ...) \
	printk_once(KERN_ERR __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_warn_once(dev, fmt, ...) \
	printk_once(KERN_WARNING __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_notice_once(dev, fmt, ...) \
	printk_once(KERN_NOTICE __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_info_once(dev, fmt, ...) \
	printk_once(KERN_INFO __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_dbg_once(dev, fmt, ...) \
	__if_debug(printk_once(     \
		KERN_DEBUG __dev_message(dev, fmt, ##__VA_ARGS__)))

#define dev_emerg_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_EMERG __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_alert_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_ALERT __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_crit_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_CRIT __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_err_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_ERR __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_warn_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_WARNING __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_notice_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_NOTICE __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_info_ratelimited(dev, fmt, ...) \
	printk_ratelimited(KERN_INFO __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_dbg_ratelimited(dev, fmt, ...) \
	__if_debug(printk_ratelimited(     \
		KERN_DEBUG __dev_message(dev, fmt, ##__VA_ARGS__)))

#define dev_WARN(dev, fmt, ...) WARN(1, __dev_message(dev, fmt, ##__VA_ARGS__))
#define dev_WARN_ONCE(dev, condition, fmt, ...) \
	WARN_ONCE(condition, __dev_message(dev, fmt, ##__VA_ARGS__))
