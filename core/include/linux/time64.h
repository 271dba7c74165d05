/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>
#include <linux/types.h>

typedef s64 time64_t;

struct timespec64 {
	time64_t tv_sec;
	long tv_nsec;
};

#define MSEC_PER_SEC 1000L
#define USEC_PER_MSEC 1000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define USEC_PER_SEC 1000000L
#define NSEC_PER_SEC 1000000000L
#define PSEC_PER_NSEC 1000L
#define PSEC_PER_SEC 1000000000000LL

#define KTIME_MAX __LONG_LONG_MAX__
#define KTIME_MIN (-KTIME_MAX - 1)
#define KTIME_SEC_MAX (KTIME_MAX / NSEC_PER_SEC)

static __always_inline s64 timespec64_to_ns(const struct timespec64 *time)
{
	if (time->tv_sec >= KTIME_SEC_MAX)
		return KTIME_MAX;
	if (time->tv_sec <= -KTIME_SEC_MAX)
		return KTIME_MIN;
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

/* tv_nsec is never negative, even for a time before 0. */
static __always_inline struct timespec64 ns_to_timespec64(s64 ns)
{
	bool borrow = ns % NSEC_PER_SEC < 0;

	return (struct timespec64){
		.tv_sec = ns / NSEC_PER_SEC - borrow,
		.tv_nsec = ns % NSEC_PER_SEC + borrow * NSEC_PER_SEC,
	};
}

static __always_inline struct timespec64 timespec64_sub(struct timespec64 left,
							struct timespec64 right)
{
	struct timespec64 result =
		ns_to_timespec64(left.tv_nsec - right.tv_nsec);

	result.tv_sec += left.tv_sec - right.tv_sec;
	return result;
}
