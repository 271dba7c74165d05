/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/jiffies.h>
#include <linux/time64.h>

static __always_inline ktime_t ktime_set(s64 seconds, unsigned long ns)
{
	return seconds < KTIME_SEC_MAX ? seconds * NSEC_PER_SEC + (s64)ns :
					 KTIME_MAX;
}

static __always_inline int ktime_compare(ktime_t left, ktime_t right)
{
	return (left > right) - (left < right);
}

#define ktime_after(left, right) (ktime_compare(left, right) > 0)
#define ktime_before(left, right) (ktime_compare(left, right) < 0)

#define ns_to_ktime(ns) ((ktime_t)(ns))
#define us_to_ktime(us) ((ktime_t)((u64)(us)*NSEC_PER_USEC))
#define ms_to_ktime(ms) ((ktime_t)((u64)(ms)*NSEC_PER_MSEC))
#define ktime_divns(time, divisor) ((s64)(time) / (s64)(divisor))
#define ktime_to_ns(time) ((s64)(time))
#define ktime_to_us(time) ktime_divns(time, NSEC_PER_USEC)
#define ktime_to_ms(time) ktime_divns(time, NSEC_PER_MSEC)
#define ktime_to_timespec64(time) ns_to_timespec64(time)

static __always_inline ktime_t timespec64_to_ktime(struct timespec64 time)
{
	return ktime_set(time.tv_sec, time.tv_nsec);
}

#define ktime_add(left, right) ((left) + (right))
#define ktime_sub(left, right) ((left) - (right))
#define ktime_add_ns ktime_add
#define ktime_sub_ns ktime_sub
#define ktime_add_us(time, us) ktime_add(time, us_to_ktime(us))
#define ktime_sub_us(time, us) ktime_sub(time, us_to_ktime(us))
#define ktime_add_ms(time, ms) ktime_add(time, ms_to_ktime(ms))
#define ktime_sub_ms(time, ms) ktime_sub(time, ms_to_ktime(ms))
#define ktime_us_delta(later, earlier) ktime_to_us(ktime_sub(later, earlier))
#define ktime_ms_delta(later, earlier) ktime_to_ms(ktime_sub(later, earlier))

#include <linux/timekeeping.h>
