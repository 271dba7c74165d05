/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/timer.h>
#include <verbsim/kernel.h>

int verbsim_timer_pending(const struct timer_list *timer)
	__simulated(timer_pending);
#define timer_pending(timer) verbsim_timer_pending(timer)
