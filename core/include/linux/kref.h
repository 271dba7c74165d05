/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/refcount.h>
#include <linux/spinlock.h>

#define KREF_INIT(value)                         \
	{                                        \
		.refcount = REFCOUNT_INIT(value) \
	}
