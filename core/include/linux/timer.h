/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/container_of.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/stddef.h>
#include <linux/stringify.h>

#include "../../abi/timer.h"

/* The class is named after the line, and its key is the address of the name. */
#define __TIMER_PLACE __FILE__ ":" __stringify(__LINE__)
#define __TIMER_INITIALIZER(_function, _flags)              \
	{                                                   \
		.function = (_function), .flags = (_flags), \
		.lockdep_map = {                            \
			.name = __TIMER_PLACE,              \
			.key = (const void *)__TIMER_PLACE, \
		},                                          \
	}
#define DEFINE_TIMER(name, function) \
	struct timer_list name = __TIMER_INITIALIZER(function, 0)

#define __init_timer(timer, function, flags)                            \
	do {                                                            \
		static struct lock_class_key __key;                     \
		init_timer_key(timer, function, flags, #timer, &__key); \
	} while (0)
#define timer_setup(timer, function, flags) \
	__init_timer((timer), function, flags)
#define timer_setup_on_stack timer_setup
#define destroy_timer_on_stack(timer) __destroy_on_stack(timer)

#define from_timer(owner, timer, member) \
	container_of(timer, typeof(*owner), member)

/* Declared here, since the host has a function of this name. */
int timer_delete(struct timer_list *timer);

#define add_timer_local add_timer
#define add_timer_global add_timer

/* To a whole second, unless that has passed: down only from its first quarter. */
static __always_inline unsigned long
__round_to_second(unsigned long when, unsigned long now, bool up)
{
	unsigned long past = when % HZ;
	unsigned long rounded = when - past + (up || past >= HZ / 4 ? HZ : 0);

	return time_after(rounded, now) ? rounded : when;
}

static __always_inline unsigned long __round_delay(unsigned long delay, bool up)
{
	unsigned long now = jiffies;

	return __round_to_second(now + delay, now, up) - now;
}

#define round_jiffies(when) __round_to_second(when, jiffies, false)
#define round_jiffies_up(when) __round_to_second(when, jiffies, true)
#define round_jiffies_relative(delay) __round_delay(delay, false)
#define round_jiffies_up_relative(delay) __round_delay(delay, true)
