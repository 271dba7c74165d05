/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/time64.h>
#include <linux/types.h>

#include "../../abi/time.h"

#define HZ 250
#define USER_HZ 100
#define TICK_NSEC (NSEC_PER_SEC / HZ)
#define TICK_USEC (USEC_PER_SEC / HZ)
#define INITIAL_JIFFIES ((unsigned long)(0U - 300 * HZ))
#define MAX_JIFFY_OFFSET (__LONG_MAX__ / 2 - 1)

/* A compound literal is an lvalue, which READ_ONCE(jiffies) needs. */
#define jiffies ((unsigned long){ verbsim_jiffies() })
#define jiffies_64 ((u64){ get_jiffies_64() })

#define __jiffies_ahead(a, b) ((long)((unsigned long)(a) - (unsigned long)(b)))

#define time_after(a, b) (__jiffies_ahead(b, a) < 0)
#define time_before(a, b) (__jiffies_ahead(a, b) < 0)
#define time_after_eq(a, b) (__jiffies_ahead(a, b) >= 0)
#define time_before_eq(a, b) (__jiffies_ahead(b, a) >= 0)
#define time_in_range(a, first, last) \
	(time_after_eq(a, first) && time_before_eq(a, last))
#define time_in_range_open(a, first, end) \
	(time_after_eq(a, first) && time_before(a, end))

#define time_after32(a, b) ((s32)((u32)(b) - (u32)(a)) < 0)
#define time_before32(a, b) time_after32(b, a)

#define time_after64 time_after
#define time_before64 time_before
#define time_after_eq64 time_after_eq
#define time_before_eq64 time_before_eq
#define time_in_range64 time_in_range

#define time_is_before_jiffies(a) time_before(a, jiffies)
#define time_is_after_jiffies(a) time_after(a, jiffies)
#define time_is_before_eq_jiffies(a) time_before_eq(a, jiffies)
#define time_is_after_eq_jiffies(a) time_after_eq(a, jiffies)
#define time_is_before_jiffies64 time_is_before_jiffies
#define time_is_after_jiffies64 time_is_after_jiffies

/* Rounds up. A count with the sign bit set means "for ever". */
static __always_inline unsigned long msecs_to_jiffies(unsigned int ms)
{
	if (ms > __INT_MAX__)
		return MAX_JIFFY_OFFSET;
	return (ms * NSEC_PER_MSEC + TICK_NSEC - 1) / TICK_NSEC;
}

static __always_inline unsigned long usecs_to_jiffies(unsigned int us)
{
	if (us > (unsigned int)(MAX_JIFFY_OFFSET * (unsigned long)TICK_USEC))
		return MAX_JIFFY_OFFSET;
	return (us + TICK_USEC - 1) / TICK_USEC;
}

#define secs_to_jiffies(seconds) ((unsigned long)(seconds)*HZ)
#define nsecs_to_jiffies64(ns) ((u64)(ns) / TICK_NSEC)
#define nsecs_to_jiffies(ns) ((unsigned long)nsecs_to_jiffies64(ns))

#define jiffies64_to_nsecs(ticks) ((u64)(ticks)*TICK_NSEC)
#define jiffies64_to_msecs(ticks) ((u64)(ticks) * (MSEC_PER_SEC / HZ))
#define jiffies_to_msecs(ticks) ((unsigned int)jiffies64_to_msecs(ticks))
#define jiffies_to_usecs(ticks) ((unsigned int)((u64)(ticks)*TICK_USEC))
#define jiffies_to_nsecs(ticks) ((u64)jiffies_to_usecs(ticks) * NSEC_PER_USEC)

static __always_inline unsigned int jiffies_delta_to_msecs(long delta)
{
	return delta > 0 ? jiffies_to_msecs(delta) : 0;
}
