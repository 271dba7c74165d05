/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include <linux/kern_levels.h>
#include <linux/ratelimit_types.h>
#include <linux/stdarg.h>
#include <linux/types.h>
#include "../../abi/printk.h"

#ifndef pr_fmt
#define pr_fmt(fmt) fmt
#endif

#define no_printk(...)                       \
	({                                   \
		if (0)                       \
			printk(__VA_ARGS__); \
		0;                           \
	})

#define DO_ONCE_LITE(function, ...)                                 \
	({                                                          \
		static bool __already_done;                         \
		bool __first = verbsim_first_time(&__already_done); \
		if (__first)                                        \
			function(__VA_ARGS__);                      \
		__first;                                            \
	})
#define printk_once(...) DO_ONCE_LITE(printk, __VA_ARGS__)
#define printk_deferred(...) printk(__VA_ARGS__)

#define printk_ratelimited(...)                                           \
	({                                                                \
		static DEFINE_RATELIMIT_STATE(__limit,                    \
					      DEFAULT_RATELIMIT_INTERVAL, \
					      DEFAULT_RATELIMIT_BURST);   \
		if (__ratelimit(&__limit))                                \
			printk(__VA_ARGS__);                              \
	})
#define printk_ratelimit() __printk_ratelimit(__func__)

#define pr_emerg(fmt, ...) printk(KERN_EMERG pr_fmt(fmt), ##__VA_ARGS__)
#define pr_alert(fmt, ...) printk(KERN_ALERT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_crit(fmt, ...) printk(KERN_CRIT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_err(fmt, ...) printk(KERN_ERR pr_fmt(fmt), ##__VA_ARGS__)
#define pr_warn(fmt, ...) printk(KERN_WARNING pr_fmt(fmt), ##__VA_ARGS__)
#define pr_notice(fmt, ...) printk(KERN_NOTICE pr_fmt(fmt), ##__VA_ARGS__)
#define pr_info(fmt, ...) printk(KERN_INFO pr_fmt(fmt), ##__VA_ARGS__)

#define pr_emerg_once(fmt, ...) \
	printk_once(KERN_EMERG pr_fmt(fmt), ##__VA_ARGS__)
#define pr_alert_once(fmt, ...) \
	printk_once(KERN_ALERT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_crit_once(fmt, ...) printk_once(KERN_CRIT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_err_once(fmt, ...) printk_once(KERN_ERR pr_fmt(fmt), ##__VA_ARGS__)
#define pr_warn_once(fmt, ...) \
	printk_once(KERN_WARNING pr_fmt(fmt), ##__VA_ARGS__)
#define pr_notice_once(fmt, ...) \
	printk_once(KERN_NOTICE pr_fmt(fmt), ##__VA_ARGS__)
#define pr_info_once(fmt, ...) printk_once(KERN_INFO pr_fmt(fmt), ##__VA_ARGS__)

#define pr_emerg_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_EMERG pr_fmt(fmt), ##__VA_ARGS__)
#define pr_alert_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_ALERT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_crit_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_CRIT pr_fmt(fmt), ##__VA_ARGS__)
#define pr_err_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_ERR pr_fmt(fmt), ##__VA_ARGS__)
#define pr_warn_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_WARNING pr_fmt(fmt), ##__VA_ARGS__)
#define pr_notice_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_NOTICE pr_fmt(fmt), ##__VA_ARGS__)
#define pr_info_ratelimited(fmt, ...) \
	printk_ratelimited(KERN_INFO pr_fmt(fmt), ##__VA_ARGS__)

#define pr_cont(fmt, ...) printk(KERN_CONT fmt, ##__VA_ARGS__)

#define print_hex_dump_bytes(prefix, prefix_type, bytes, length) \
	print_hex_dump_debug(prefix, prefix_type, 16, 1, bytes, length, true)

#ifdef DEBUG
#define __debug_messages 1
#else
#define __debug_messages 0
#endif

#define __if_debug(statement)         \
	({                            \
		if (__debug_messages) \
			statement;    \
	})
#define pr_debug(fmt, ...) \
	__if_debug(printk(KERN_DEBUG pr_fmt(fmt), ##__VA_ARGS__))
#define pr_debug_once(fmt, ...) \
	__if_debug(printk_once(KERN_DEBUG pr_fmt(fmt), ##__VA_ARGS__))
#define pr_debug_ratelimited(fmt, ...) \
	__if_debug(printk_ratelimited(KERN_DEBUG pr_fmt(fmt), ##__VA_ARGS__))
#define pr_devel(...) pr_debug(__VA_ARGS__)
#define pr_devel_once(...) pr_debug_once(__VA_ARGS__)
#define pr_devel_ratelimited(...) pr_debug_ratelimited(__VA_ARGS__)
#define print_hex_dump_debug(...) \
	__if_debug(print_hex_dump(KERN_DEBUG, __VA_ARGS__))
