/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/smp.h>

#undef raw_smp_processor_id
#undef __smp_processor_id
#define raw_smp_processor_id() verbsim_cpu()
#define __smp_processor_id() verbsim_cpu()
