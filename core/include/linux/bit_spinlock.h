/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* As in Linux, the validator does not know these locks. */

#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/preempt.h>
#include <linux/processor.h>

#define bit_spin_is_locked(bit, word) test_bit(bit, word)

static __always_inline int bit_spin_trylock(int bit, unsigned long *word)
{
	preempt_disable();
	if (!test_and_set_bit_lock(bit, word))
		return 1;
	preempt_enable();
	return 0;
}

static __always_inline void bit_spin_lock(int bit, unsigned long *word)
{
	while (!bit_spin_trylock(bit, word))
		while (test_bit(bit, word))
			cpu_relax();
}

static __always_inline void bit_spin_unlock(int bit, unsigned long *word)
{
	BUG_ON(!test_and_clear_bit(bit, word));
	preempt_enable();
}

#define __bit_spin_unlock(bit, word) bit_spin_unlock(bit, word)
