/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Sequence counts. A reader's accesses are meant to race, so from its begin to
 * its retry they are treated as if inside data_race().
 */

#include <linux/processor.h>
#include <linux/spinlock.h>

typedef struct seqcount {
	unsigned int sequence;
	struct lockdep_map dep_map;
} seqcount_t;

#define SEQCNT_ZERO(name)                                     \
	{                                                     \
		.dep_map = __DEP_MAP_INIT(#name, LD_WAIT_INV) \
	}
#define seqcount_init(count) __seqcount_init(count, #count, __lock_site_key())

static __always_inline void __seqcount_init(seqcount_t *count, const char *name,
					    struct lock_class_key *key)
{
	count->sequence = 0;
	lockdep_init_map(&count->dep_map, name, key, 0);
}

static __always_inline unsigned int
raw_read_seqcount_begin(const seqcount_t *count)
{
	unsigned int start;

	while ((start = smp_load_acquire(&count->sequence)) & 1)
		cpu_relax();
	verbsim_data_race_begin();
	return start;
}

/* A reader that interrupts the writer spins for ever, and so the validator is told. */
static __always_inline unsigned int read_seqcount_begin(const seqcount_t *count)
{
	struct lockdep_map *map = (struct lockdep_map *)&count->dep_map;
	unsigned long flags;

	local_irq_save(flags);
	seqcount_acquire_read(map, 0, 0, _THIS_IP_);
	seqcount_release(map, _THIS_IP_);
	local_irq_restore(flags);
	return raw_read_seqcount_begin(count);
}

static __always_inline int read_seqcount_retry(const seqcount_t *count,
					       unsigned int start)
{
	verbsim_data_race_end();
	smp_rmb();
	return READ_ONCE(count->sequence) != start;
}

#define raw_write_seqcount_begin(count)                               \
	do {                                                          \
		WRITE_ONCE((count)->sequence, (count)->sequence + 1); \
		smp_wmb();                                            \
	} while (0)
#define raw_write_seqcount_end(count) \
	smp_store_release(&(count)->sequence, (count)->sequence + 1)

static __always_inline void write_seqcount_begin(seqcount_t *count)
{
	lockdep_assert_preemption_disabled();
	seqcount_acquire(&count->dep_map, 0, 0, _THIS_IP_);
	raw_write_seqcount_begin(count);
}

static __always_inline void write_seqcount_end(seqcount_t *count)
{
	seqcount_release(&count->dep_map, _THIS_IP_);
	raw_write_seqcount_end(count);
}

typedef struct {
	seqcount_t seqcount;
	spinlock_t lock;
} seqlock_t;

#define __SEQLOCK_UNLOCKED(name)                                          \
	{                                                                 \
		SEQCNT_ZERO(name.seqcount), __SPIN_LOCK_INITIALIZER(name) \
	}
#define DEFINE_SEQLOCK(name) seqlock_t name = __SEQLOCK_UNLOCKED(name)
#define seqlock_init(sl)                        \
	do {                                    \
		spin_lock_init(&(sl)->lock);    \
		seqcount_init(&(sl)->seqcount); \
	} while (0)

#define read_seqbegin(sl) read_seqcount_begin(&(sl)->seqcount)
#define read_seqretry(sl, start) read_seqcount_retry(&(sl)->seqcount, start)
#define read_seqlock_excl(sl) spin_lock(&(sl)->lock)
#define read_sequnlock_excl(sl) spin_unlock(&(sl)->lock)

#define __SEQLOCK_WRITER(suffix)                                           \
	static __always_inline void write_seqlock##suffix(seqlock_t *sl)   \
	{                                                                  \
		spin_lock##suffix(&sl->lock);                              \
		write_seqcount_begin(&sl->seqcount);                       \
	}                                                                  \
	static __always_inline void write_sequnlock##suffix(seqlock_t *sl) \
	{                                                                  \
		write_seqcount_end(&sl->seqcount);                         \
		spin_unlock##suffix(&sl->lock);                            \
	}

/* clang-format off */
__SEQLOCK_WRITER()
__SEQLOCK_WRITER(_bh)
__SEQLOCK_WRITER(_irq)
/* clang-format on */

#define write_seqlock_irqsave(sl, flags)               \
	do {                                           \
		spin_lock_irqsave(&(sl)->lock, flags); \
		write_seqcount_begin(&(sl)->seqcount); \
	} while (0)

static __always_inline void write_sequnlock_irqrestore(seqlock_t *sl,
						       unsigned long flags)
{
	write_seqcount_end(&sl->seqcount);
	spin_unlock_irqrestore(&sl->lock, flags);
}
