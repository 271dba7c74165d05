/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/ktime.h>

#include "../../conform/suite/conform.h"

/*
 * Each benchmark is a case in the conformance suite's sense. It logs a line for
 * each row, which `verbsim bench` reads:
 *
 *   row <tab> LABEL <tab> BYTES <tab> MEDIAN_NS <tab> P99_NS <tab> PER_SECOND
 *
 * A control verb has 0 for BYTES and PER_SECOND.
 */

extern const struct conform_case rc_cases[], uc_cases[], datagram_cases[],
	control_cases[];

#define MOST_SAMPLES 4096

/* The latest durations of one operation. */
struct timing {
	const char *label;
	u64 count;
	u32 ns[MOST_SAMPLES];
};

struct timing *make_timing(const char *label);
/* When a measurement that starts now is to end. */
ktime_t measuring_deadline(void);
/* Logs the row, and starts afresh. */
void report(struct timing *timing);
/* @rates are the least, the median and the greatest, in messages a second. */
void report_rates(struct timing *timing, u32 bytes, const u64 rates[3]);

static inline void add_sample(struct timing *timing, ktime_t start)
{
	timing->ns[timing->count++ % MOST_SAMPLES] =
		min_t(s64, ktime_get() - start, U32_MAX);
}

#define TIMED(timing, expression)                           \
	({                                                  \
		ktime_t __start = ktime_get();              \
		typeof(expression) __result = (expression); \
		add_sample(timing, __start);                \
		__result;                                   \
	})

/* Runs its body at least once. */
#define until_deadline()                                           \
	for (ktime_t __deadline = measuring_deadline(), __now = 0; \
	     __now < __deadline; __now = ktime_get())

/* Spins until something has completed, with success, and says how much. */
int reap(struct ib_cq *cq);
