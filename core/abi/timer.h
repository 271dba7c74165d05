/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Timers that count jiffies, and high-resolution timers. */

#include "lockdep.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
	TIMER_DEFERRABLE = 0x00080000,
	TIMER_PINNED = 0x00100000,
	TIMER_IRQSAFE = 0x00200000,
};

struct timer_list {
	struct hlist_node unused;
	unsigned long expires;
	void (*function)(struct timer_list *timer);
	u32 flags;
	struct lockdep_map lockdep_map;
};

void init_timer_key(struct timer_list *timer,
		    void (*function)(struct timer_list *timer),
		    unsigned int flags, const char *name,
		    struct lock_class_key *key);
int timer_pending(const struct timer_list *timer);
void add_timer(struct timer_list *timer);
void add_timer_on(struct timer_list *timer, int cpu);
int mod_timer(struct timer_list *timer, unsigned long expires);
int mod_timer_pending(struct timer_list *timer, unsigned long expires);
int timer_reduce(struct timer_list *timer, unsigned long expires);
int del_timer(struct timer_list *timer);
int del_timer_sync(struct timer_list *timer);
int try_to_del_timer_sync(struct timer_list *timer);
int timer_delete_sync(struct timer_list *timer);
int timer_shutdown(struct timer_list *timer);
int timer_shutdown_sync(struct timer_list *timer);

enum hrtimer_restart { HRTIMER_NORESTART, HRTIMER_RESTART };

enum hrtimer_mode {
	HRTIMER_MODE_ABS = 0,
	HRTIMER_MODE_REL = 1,
	HRTIMER_MODE_PINNED = 2,
	HRTIMER_MODE_SOFT = 4,
	HRTIMER_MODE_HARD = 8,

	HRTIMER_MODE_ABS_PINNED = HRTIMER_MODE_PINNED,
	HRTIMER_MODE_ABS_SOFT = HRTIMER_MODE_SOFT,
	HRTIMER_MODE_ABS_HARD = HRTIMER_MODE_HARD,
	HRTIMER_MODE_ABS_PINNED_SOFT = HRTIMER_MODE_PINNED | HRTIMER_MODE_SOFT,
	HRTIMER_MODE_ABS_PINNED_HARD = HRTIMER_MODE_PINNED | HRTIMER_MODE_HARD,
	HRTIMER_MODE_REL_PINNED = HRTIMER_MODE_REL | HRTIMER_MODE_PINNED,
	HRTIMER_MODE_REL_SOFT = HRTIMER_MODE_REL | HRTIMER_MODE_SOFT,
	HRTIMER_MODE_REL_HARD = HRTIMER_MODE_REL | HRTIMER_MODE_HARD,
	HRTIMER_MODE_REL_PINNED_SOFT =
		HRTIMER_MODE_REL_PINNED | HRTIMER_MODE_SOFT,
	HRTIMER_MODE_REL_PINNED_HARD =
		HRTIMER_MODE_REL_PINNED | HRTIMER_MODE_HARD,
};

struct hrtimer {
	/* Nanoseconds on its clock. */
	s64 expires;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
	/* How far its clock is ahead of the monotonic one. */
	s64 clock_offset : 62;
	u64 is_soft : 1;
	u64 is_initialised : 1;
};

void hrtimer_init(struct hrtimer *timer, int clock, enum hrtimer_mode mode);
void hrtimer_start(struct hrtimer *timer, s64 time, enum hrtimer_mode mode);
int hrtimer_cancel(struct hrtimer *timer);
int hrtimer_try_to_cancel(struct hrtimer *timer);
bool hrtimer_active(const struct hrtimer *timer);
bool hrtimer_is_queued(const struct hrtimer *timer);
int hrtimer_callback_running(const struct hrtimer *timer);
u64 hrtimer_forward(struct hrtimer *timer, s64 now, s64 interval);
s64 hrtimer_cb_get_time(const struct hrtimer *timer);

#ifdef __cplusplus
}
#endif
