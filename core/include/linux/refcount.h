/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/limits.h>
#include <linux/spinlock_types.h>
#include "../../abi/refcount.h"

#define REFCOUNT_INIT(value)               \
	{                                  \
		.refs = ATOMIC_INIT(value) \
	}
