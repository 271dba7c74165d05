/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>

#define __static_assert(condition, message, ...) \
	_Static_assert(condition, message)
#define static_assert(condition, ...) \
	__static_assert(condition, ##__VA_ARGS__, #condition)

/*
 * As with kbuild, the build fails if the call survives -O2. A checked build is
 * optimised less, so it only marks an assertion that it could not prove, and
 * verbsim then compiles the file once more, without checks, for the verdict.
 */
#ifdef VERBSIM_NO_CHECKS
#define __build_bug_on(condition, message, failure)                     \
	do {                                                            \
		extern void failure(void) __compiletime_error(message); \
		if (condition)                                          \
			failure();                                      \
	} while (0)
#else
#define __build_bug_on(condition, message, failure)                                       \
	do {                                                                              \
		if (!statically_true(!(condition)))                                       \
			__asm__(".pushsection .verbsim.unsettled; .byte 0; .popsection"); \
	} while (0)
#endif
#define BUILD_BUG_ON_MSG(condition, message) \
	__build_bug_on(condition, message, __UNIQUE_ID(build_bug))
#define BUILD_BUG_ON(condition) \
	BUILD_BUG_ON_MSG(condition, "BUILD_BUG_ON failed: " #condition)
#define BUILD_BUG_ON_NOT_POWER_OF_2(value) \
	BUILD_BUG_ON(!(value) || ((value) & ((value)-1)))
#define BUILD_BUG_ON_ZERO(condition) \
	(0 * (int)sizeof(struct { int bits : (condition) ? -1 : 1; }))
#define BUILD_BUG_ON_INVALID(expression) ((void)sizeof((long)(expression)))
#define BUILD_BUG()                                      \
	do {                                             \
		BUILD_BUG_ON_MSG(1, "BUILD_BUG failed"); \
		__builtin_trap();                        \
	} while (0)
#define compiletime_assert(condition, message) \
	BUILD_BUG_ON_MSG(!(condition), message)
