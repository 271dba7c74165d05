/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bug.h>
#include <linux/spinlock.h>

#define ratelimit_state_init(state, ticks, count)                        \
	((void)(*(state) = (struct ratelimit_state)RATELIMIT_STATE_INIT( \
			, ticks, count)))
#define ratelimit_default_init(state)                           \
	ratelimit_state_init(state, DEFAULT_RATELIMIT_INTERVAL, \
			     DEFAULT_RATELIMIT_BURST)
