/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/current.h>

#ifndef __ASSEMBLY__
struct task_struct *verbsim_current(void) __attribute__((const));
#define get_current verbsim_current
#endif
