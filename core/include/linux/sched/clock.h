/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/ktime.h>

#define sched_clock ktime_get_ns
#define local_clock ktime_get_ns
