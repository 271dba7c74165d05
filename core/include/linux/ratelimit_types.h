/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>
#include "../../abi/printk.h"

#define DEFAULT_RATELIMIT_INTERVAL (5 * CONFIG_HZ)
#define DEFAULT_RATELIMIT_BURST 10

#define RATELIMIT_STATE_INIT(name, ticks, count)      \
	{                                             \
		.interval = (ticks), .burst = (count) \
	}
#define DEFINE_RATELIMIT_STATE(name, ticks, count) \
	struct ratelimit_state name = RATELIMIT_STATE_INIT(name, ticks, count)

#define __ratelimit(state) ___ratelimit(state, __func__)
