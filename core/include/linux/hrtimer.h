/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/init.h>
#include <linux/ktime.h>
#include <linux/time.h>
#include <linux/timer.h>

#define hrtimer_init_on_stack hrtimer_init
#define destroy_hrtimer_on_stack(timer) __destroy_on_stack(timer)

/* A timer may fire anywhere in its range; this one takes the start. */
#define hrtimer_start_range_ns(timer, time, range_ns, mode) \
	((void)(range_ns), hrtimer_start(timer, time, mode))

static __always_inline ktime_t hrtimer_get_expires(const struct hrtimer *timer)
{
	return timer->expires;
}

static __always_inline void hrtimer_set_expires(struct hrtimer *timer,
						ktime_t time)
{
	timer->expires = time;
}

static __always_inline void hrtimer_add_expires(struct hrtimer *timer,
						ktime_t time)
{
	timer->expires += time;
}

#define hrtimer_get_softexpires hrtimer_get_expires
#define hrtimer_add_expires_ns hrtimer_add_expires

static __always_inline void hrtimer_start_expires(struct hrtimer *timer,
						  enum hrtimer_mode mode)
{
	hrtimer_start(timer, timer->expires, mode);
}

static __always_inline void hrtimer_restart(struct hrtimer *timer)
{
	hrtimer_start_expires(timer, HRTIMER_MODE_ABS);
}

static __always_inline u64 hrtimer_forward_now(struct hrtimer *timer,
					       ktime_t interval)
{
	return hrtimer_forward(timer, hrtimer_cb_get_time(timer), interval);
}

static __always_inline ktime_t
hrtimer_get_remaining(const struct hrtimer *timer)
{
	return timer->expires - hrtimer_cb_get_time(timer);
}

#define hrtimer_expires_remaining hrtimer_get_remaining
