/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The glue's functions must stay in one section. */
#undef __lockfunc
#define __lockfunc

#include_next <linux/spinlock_api_smp.h>
