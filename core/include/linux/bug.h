/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/build_bug.h>
#include <linux/printk.h>

#define BUG() verbsim_bug(NULL)
#define BUG_ON(condition)                        \
	do {                                     \
		if (unlikely(condition))         \
			verbsim_bug(#condition); \
	} while (0)

#define __warn_if(condition, report)            \
	({                                      \
		int __warn_hit = !!(condition); \
		if (unlikely(__warn_hit))       \
			report;                 \
		unlikely(__warn_hit);           \
	})

/* A module's data is reset with the machine, so "once" is once in each run. */
#define __once_flag()                       \
	({                                  \
		static bool __already_done; \
		&__already_done;            \
	})

#define WARN_ON(condition) \
	__warn_if(condition, verbsim_warn_on(NULL, #condition))
#define WARN_ON_ONCE(condition) \
	__warn_if(condition, verbsim_warn_on(__once_flag(), #condition))
#define WARN(condition, ...) \
	__warn_if(condition, verbsim_warn(NULL, __VA_ARGS__))
#define WARN_ONCE(condition, ...) \
	__warn_if(condition, verbsim_warn(__once_flag(), __VA_ARGS__))
#define WARN_ON_SMP(condition) WARN_ON(condition)
