/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Clocks, sleeps and busy delays. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef s64 ktime_t;

/* A module's read of a clock is a switch point, at which time can pass. */
u64 get_jiffies_64(void);
/* In some schedules it is about to wrap round, as on a 32-bit machine. */
unsigned long verbsim_jiffies(void);
ktime_t ktime_get(void);
ktime_t ktime_get_real(void);

void msleep(unsigned int milliseconds);
unsigned long msleep_interruptible(unsigned int milliseconds);
void ssleep(unsigned int seconds);
void usleep_range(unsigned long least_us, unsigned long most_us);
void usleep_range_state(unsigned long least_us, unsigned long most_us,
			unsigned int state);
void fsleep(unsigned long microseconds);

void ndelay(unsigned long nanoseconds);
void udelay(unsigned long microseconds);
void mdelay(unsigned long milliseconds);

#ifdef __cplusplus
}
#endif
