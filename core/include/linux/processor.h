/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "../../abi/task.h"

#define spin_begin() ((void)0)
#define spin_end() ((void)0)
#define spin_cpu_relax cpu_relax

#define spin_until_cond(condition)   \
	do {                         \
		while (!(condition)) \
			cpu_relax(); \
	} while (0)
