/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/errno.h>
#include <linux/overflow.h>

int kstrtoull(const char *text, unsigned int base, unsigned long long *result);
int kstrtoll(const char *text, unsigned int base, long long *result);
int kstrtobool(const char *text, bool *result);

#define __KSTRTO(name, type, parse, wide)                                    \
	static __always_inline int name(const char *text, unsigned int base, \
					type *result)                        \
	{                                                                    \
		wide value;                                                  \
		int error = parse(text, base, &value);                       \
		if (error)                                                   \
			return error;                                        \
		if (overflows_type(value, type))                             \
			return -ERANGE;                                      \
		*result = value;                                             \
		return 0;                                                    \
	}

/* clang-format off */
__KSTRTO(kstrtoul, unsigned long, kstrtoull, u64)
__KSTRTO(kstrtouint, unsigned int, kstrtoull, u64)
__KSTRTO(kstrtou16, u16, kstrtoull, u64)
__KSTRTO(kstrtou8, u8, kstrtoull, u64)
__KSTRTO(kstrtol, long, kstrtoll, s64)
__KSTRTO(kstrtoint, int, kstrtoll, s64)
__KSTRTO(kstrtos16, s16, kstrtoll, s64)
__KSTRTO(kstrtos8, s8, kstrtoll, s64)
/* clang-format on */

#define kstrtou64 kstrtoull
#define kstrtos64 kstrtoll
#define kstrtou32 kstrtouint
#define kstrtos32 kstrtoint
