/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/instrumentation.h>
#include <linux/objtool.h>
#include <linux/stringify.h>

void verbsim_warn_on(_Bool *warned, const char *condition);
__attribute__((format(printf, 2, 3))) void
verbsim_warn_format(_Bool *warned, const char *format, ...);
__attribute__((noreturn)) void verbsim_bug(const char *condition);

#define HAVE_ARCH_BUG
#define HAVE_ARCH_BUG_ON
#define BUG() verbsim_bug(0)
#define BUG_ON(condition) \
	(__builtin_expect(!!(condition), 0) ? verbsim_bug(#condition) : (void)0)

#include <asm-generic/bug.h>

#undef WARN
#undef WARN_ON
#undef WARN_ONCE
#undef WARN_ON_ONCE

#define __verbsim_warn(condition, report)    \
	({                                   \
		int __fired = !!(condition); \
		if (unlikely(__fired))       \
			report;              \
		unlikely(__fired);           \
	})
#define __verbsim_once                 \
	({                             \
		static _Bool __warned; \
		&__warned;             \
	})

#define WARN_ON(condition) \
	__verbsim_warn(condition, verbsim_warn_on(0, #condition))
#define WARN_ON_ONCE(condition) \
	__verbsim_warn(condition, verbsim_warn_on(__verbsim_once, #condition))
#define WARN(condition, format...) \
	__verbsim_warn(condition, verbsim_warn_format(0, format))
#define WARN_ONCE(condition, format...) \
	__verbsim_warn(condition, verbsim_warn_format(__verbsim_once, format))
