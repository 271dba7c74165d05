/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/list.h>
#include <linux/spinlock.h>

#include "../../abi/semaphore.h"

#define __SEMAPHORE_INITIALIZER(name, initial)      \
	{                                           \
		.count = (initial), .self = &(name) \
	}
#define DEFINE_SEMAPHORE(name, initial) \
	struct semaphore name = __SEMAPHORE_INITIALIZER(name, initial)
