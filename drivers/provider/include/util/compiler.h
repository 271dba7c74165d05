/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define SWITCH_FALLTHROUGH __attribute__((fallthrough))
#define ALWAYS_INLINE __attribute__((always_inline))
/* For sparse. */
#ifndef __force
#define __force
#endif
