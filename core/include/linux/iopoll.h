/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/delay.h>
#include <linux/errno.h>
#include <linux/io.h>
#include <linux/kernel.h>
#include <linux/ktime.h>

/* The value is read once more after the deadline. A limit of 0 is none. */
#define __poll_until(pause, reader, value, condition, pause_us, limit_us,    \
		     pause_first, ...)                                       \
	({                                                                   \
		const u64 __limit = (limit_us);                              \
		const unsigned long __pause = (pause_us);                    \
		const ktime_t __end = ktime_add_us(ktime_get(), __limit);    \
		bool __late;                                                 \
		if ((pause_first) && __pause)                                \
			pause(__pause);                                      \
		for (;;) {                                                   \
			__late = __limit && ktime_after(ktime_get(), __end); \
			(value) = reader(__VA_ARGS__);                       \
			if ((condition) || __late)                           \
				break;                                       \
			if (__pause)                                         \
				pause(__pause);                              \
			cpu_relax();                                         \
		}                                                            \
		(condition) ? 0 : -ETIMEDOUT;                                \
	})

#define __poll_sleep(us) usleep_range((us) / 4 + 1, us)

#define read_poll_timeout(reader, value, condition, sleep_us, ...)             \
	({                                                                     \
		if (sleep_us)                                                  \
			might_sleep();                                         \
		__poll_until(__poll_sleep, reader, value, condition, sleep_us, \
			     __VA_ARGS__);                                     \
	})
#define read_poll_timeout_atomic(...) __poll_until(udelay, __VA_ARGS__)

#define readx_poll_timeout(reader, address, value, condition, sleep_us,        \
			   limit_us)                                           \
	read_poll_timeout(reader, value, condition, sleep_us, limit_us, false, \
			  address)
#define readx_poll_timeout_atomic(reader, address, value, condition, delay_us, \
				  limit_us)                                    \
	read_poll_timeout_atomic(reader, value, condition, delay_us, limit_us, \
				 false, address)

#define readb_poll_timeout(...) readx_poll_timeout(readb, __VA_ARGS__)
#define readb_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readb, __VA_ARGS__)
#define readb_relaxed_poll_timeout(...) readx_poll_timeout(readb, __VA_ARGS__)
#define readb_relaxed_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readb, __VA_ARGS__)
#define readw_poll_timeout(...) readx_poll_timeout(readw, __VA_ARGS__)
#define readw_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readw, __VA_ARGS__)
#define readw_relaxed_poll_timeout(...) readx_poll_timeout(readw, __VA_ARGS__)
#define readw_relaxed_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readw, __VA_ARGS__)
#define readl_poll_timeout(...) readx_poll_timeout(readl, __VA_ARGS__)
#define readl_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readl, __VA_ARGS__)
#define readl_relaxed_poll_timeout(...) readx_poll_timeout(readl, __VA_ARGS__)
#define readl_relaxed_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readl, __VA_ARGS__)
#define readq_poll_timeout(...) readx_poll_timeout(readq, __VA_ARGS__)
#define readq_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readq, __VA_ARGS__)
#define readq_relaxed_poll_timeout(...) readx_poll_timeout(readq, __VA_ARGS__)
#define readq_relaxed_poll_timeout_atomic(...) \
	readx_poll_timeout_atomic(readq, __VA_ARGS__)
