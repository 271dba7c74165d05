/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include <linux/types.h>

/* The compiler plugin knows these sections, as Linux names them. */
#ifdef VERBSIM_NO_CHECKS
#define __init
#define __initdata
#define __initconst
#else
#define __init __section(".init.text")
#define __initdata __section(".init.data")
#define __initconst __section(".init.rodata")
#endif
#define __exit __attribute__((used))
#define __exitdata
#define __ref
#define __refdata
#define __refconst
#define __init_or_module
#define __exit_p(function) function

typedef int (*initcall_t)(void);
typedef void (*exitcall_t)(void);
