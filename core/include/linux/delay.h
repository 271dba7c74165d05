/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/jiffies.h>
#include <linux/sched.h>

#define usleep_idle_range(least_us, most_us) \
	usleep_range_state(least_us, most_us, TASK_IDLE)
