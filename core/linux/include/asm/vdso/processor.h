/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/vdso/processor.h>
#include <verbsim/kernel.h>

void verbsim_cpu_relax(void) __simulated(cpu_relax);
#define cpu_relax verbsim_cpu_relax
