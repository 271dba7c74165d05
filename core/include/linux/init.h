/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include <linux/types.h>

/* A module stays mapped whole, so nothing goes to a section of its own. */
#define __init
#define __initdata
#define __initconst
#define __exit __attribute__((used))
#define __exitdata
#define __ref
#define __refdata
#define __refconst
#define __init_or_module
#define __exit_p(function) function

typedef int (*initcall_t)(void);
typedef void (*exitcall_t)(void);
