/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/hrtimer.h>
#include <verbsim/kernel.h>

bool verbsim_hrtimer_is_queued(const struct hrtimer *timer)
	__simulated(hrtimer_is_queued);
int verbsim_hrtimer_running(const struct hrtimer *timer)
	__simulated(hrtimer_callback_running);
ktime_t verbsim_hrtimer_now(const struct hrtimer *timer);

#define hrtimer_is_queued verbsim_hrtimer_is_queued
#define hrtimer_callback_running verbsim_hrtimer_running
#define hrtimer_cb_get_time verbsim_hrtimer_now
#define hrtimer_forward_now(timer, interval) \
	hrtimer_forward(timer, verbsim_hrtimer_now(timer), interval)
