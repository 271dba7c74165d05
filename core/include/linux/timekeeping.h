/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/ktime.h>

/* The machine never suspends and its clock never drifts, so these agree. */
#define ktime_get_raw ktime_get
#define ktime_get_boottime ktime_get

#define ktime_get_ns() ((u64)ktime_get())
#define ktime_get_raw_ns ktime_get_ns
#define ktime_get_boottime_ns ktime_get_ns
#define ktime_get_mono_fast_ns ktime_get_ns
#define ktime_get_real_ns() ((u64)ktime_get_real())

#define ktime_get_coarse() (ktime_get() / TICK_NSEC * TICK_NSEC)
#define ktime_get_coarse_ns() ((u64)ktime_get_coarse())

#define ktime_get_seconds() (ktime_get() / NSEC_PER_SEC)
#define ktime_get_boottime_seconds ktime_get_seconds
#define ktime_get_real_seconds() (ktime_get_real() / NSEC_PER_SEC)

#define ktime_get_ts64(time) ((void)(*(time) = ns_to_timespec64(ktime_get())))
#define ktime_get_raw_ts64 ktime_get_ts64
#define ktime_get_boottime_ts64 ktime_get_ts64
#define ktime_get_real_ts64(time) \
	((void)(*(time) = ns_to_timespec64(ktime_get_real())))
