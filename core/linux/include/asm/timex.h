/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/timex.h>

/* The host's own counter would differ from one run of a schedule to the next. */
unsigned long long verbsim_cycles(void);

#undef get_cycles
#undef random_get_entropy
#define get_cycles verbsim_cycles
#define random_get_entropy verbsim_cycles
#define rdtsc verbsim_cycles
#define rdtsc_ordered verbsim_cycles
