// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Clocks, delays and random numbers. */
#include <linux/delay.h>
#include <linux/jiffies.h>
#include <linux/notifier.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

#include "glue.h"

SIMULATED(u64, get_jiffies_64, void);
SIMULATED(ktime_t, ktime_get_real, void);
SIMULATED(void, ndelay, unsigned long);
SIMULATED(void, __tsan_volatile_read8, void *);
SIMULATED(void, __verbsim_relaxed_volatile_read8, void *);

u64 jiffies_64 = INITIAL_JIFFIES;
asm(".globl jiffies\n.type jiffies, @object\n.set jiffies, jiffies_64");

/* Nothing ticks. The instrumentation says when code is about to read `jiffies`, which is then brought up to date. */
static void update_jiffies(void)
{
	u64 now = sim_get_jiffies_64(), seen = READ_ONCE(jiffies_64);

	while (seen < now && !try_cmpxchg(&jiffies_64, &seen, now))
		;
}

void __tsan_volatile_read8(void *address)
{
	if (address != &jiffies_64)
		return sim___tsan_volatile_read8(address);
	update_jiffies();
}

void __verbsim_relaxed_volatile_read8(void *address)
{
	if (address != &jiffies_64)
		return sim___verbsim_relaxed_volatile_read8(address);
	update_jiffies();
}

#ifdef VERBSIM_NO_CHECKS
void verbsim_keep_jiffies(u64 *counter);

/* There is no instrumentation, and the threads are real. */
static int __init start_ticking(void)
{
	verbsim_keep_jiffies(&jiffies_64);
	return 0;
}
early_initcall(start_ticking);
#endif

FORWARD(ktime_get_raw, ktime_get);
FORWARD(ktime_get_mono_fast_ns, ktime_get);
FORWARD(sched_clock, ktime_get);
FORWARD(sched_clock_cpu, ktime_get);
FORWARD(local_clock, ktime_get);
FORWARD(verbsim_cycles, ktime_get);
FORWARD(__udelay, udelay);
FORWARD(__ndelay, ndelay);

/* The argument is in units of 2^-32 seconds. */
void __const_udelay(unsigned long fraction)
{
	sim_ndelay(fraction * NSEC_PER_SEC >> 32);
}

ktime_t ktime_get_with_offset(enum tk_offsets offset)
{
	return offset == TK_OFFS_BOOT ? ktime_get() : sim_ktime_get_real();
}
ALIAS(ktime_get_coarse_with_offset, ktime_get_with_offset);

void ktime_get_ts64(struct timespec64 *time)
{
	*time = ktime_to_timespec64(ktime_get());
}
ALIAS(ktime_get_raw_ts64, ktime_get_ts64);
ALIAS(ktime_get_coarse_ts64, ktime_get_ts64);

void ktime_get_real_ts64(struct timespec64 *time)
{
	*time = ktime_to_timespec64(sim_ktime_get_real());
}
ALIAS(ktime_get_coarse_real_ts64, ktime_get_real_ts64);
ALIAS(ktime_get_coarse_real_ts64_mg, ktime_get_real_ts64);
ALIAS(ktime_get_real_ts64_mg, ktime_get_real_ts64);

time64_t ktime_get_seconds(void)
{
	return ktime_get() / NSEC_PER_SEC;
}

time64_t ktime_get_real_seconds(void)
{
	return sim_ktime_get_real() / NSEC_PER_SEC;
}

u32 get_random_u32(void)
{
	return get_random_u64();
}

u16 get_random_u16(void)
{
	return get_random_u64();
}

u8 get_random_u8(void)
{
	return get_random_u64();
}

u32 __get_random_u32_below(u32 bound)
{
	return bound ? get_random_u64() % bound : get_random_u32();
}

/* The numbers follow from the schedule's seed alone. */
CONSTANT(add_device_randomness, 0);
CONSTANT(rng_is_initialized, 1);
CONSTANT(wait_for_random_bytes, 0);

int execute_with_initialized_rng(struct notifier_block *block)
{
	block->notifier_call(block, 0, NULL);
	return 0;
}
