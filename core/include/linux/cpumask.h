/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bitmap.h>

#include "../../abi/slab.h"

/* Every possible CPU is online. */
#define NR_CPUS CONFIG_NR_CPUS
#define nr_cpu_ids ((unsigned int)NR_CPUS)
#define num_online_cpus() nr_cpu_ids
#define num_possible_cpus() nr_cpu_ids
#define num_present_cpus() nr_cpu_ids
#define cpu_online(cpu) ((unsigned int)(cpu) < nr_cpu_ids)
#define cpu_possible(cpu) cpu_online(cpu)

typedef struct cpumask {
	DECLARE_BITMAP(bits, NR_CPUS);
} cpumask_t;

static const struct cpumask __cpu_possible_mask __maybe_unused = { { GENMASK(
	NR_CPUS - 1, 0) } };
#define cpu_possible_mask (&__cpu_possible_mask)
#define cpu_online_mask cpu_possible_mask
#define cpu_present_mask cpu_possible_mask

#define cpumask_bits(mask) ((mask)->bits)
#define cpumask_pr_args(mask) nr_cpu_ids, cpumask_bits(mask)
#define cpumask_set_cpu(cpu, mask) set_bit(cpu, cpumask_bits(mask))
#define cpumask_clear_cpu(cpu, mask) clear_bit(cpu, cpumask_bits(mask))
#define cpumask_test_cpu(cpu, mask) test_bit(cpu, cpumask_bits(mask))
#define cpumask_clear(mask) bitmap_zero(cpumask_bits(mask), NR_CPUS)
#define cpumask_copy(to, from) ((void)(*(to) = *(from)))
#define cpumask_empty(mask) bitmap_empty(cpumask_bits(mask), NR_CPUS)
#define cpumask_weight(mask) bitmap_weight(cpumask_bits(mask), NR_CPUS)
#define cpumask_next(cpu, mask) \
	((unsigned int)find_next_bit(cpumask_bits(mask), NR_CPUS, (cpu) + 1))
#define cpumask_first(mask) cpumask_next(-1, mask)

#define cpumask_local_spread(index, node) ((void)(node), (index) % nr_cpu_ids)

/* As with CPUMASK_OFFSTACK, so that a mask can leak or be used when it is freed. */
typedef struct cpumask *cpumask_var_t;
#define alloc_cpumask_var(mask, flags) \
	((*(mask) = kmalloc(sizeof(struct cpumask), flags)) != NULL)
#define zalloc_cpumask_var(mask, flags) \
	alloc_cpumask_var(mask, (flags) | __GFP_ZERO)
#define free_cpumask_var(mask) kfree(mask)

#define __cpu_bit(cpu)               \
	{                            \
		{                    \
			1UL << (cpu) \
		}                    \
	}
#define __cpu_bits_4(cpu)                                       \
	__cpu_bit(cpu), __cpu_bit(cpu + 1), __cpu_bit(cpu + 2), \
		__cpu_bit(cpu + 3)
#define __cpu_bits_16(cpu)                                               \
	__cpu_bits_4(cpu), __cpu_bits_4(cpu + 4), __cpu_bits_4(cpu + 8), \
		__cpu_bits_4(cpu + 12)

static __always_inline const struct cpumask *cpumask_of(unsigned int cpu)
{
	static const struct cpumask masks[NR_CPUS] = { __cpu_bits_16(0),
						       __cpu_bits_16(16),
						       __cpu_bits_16(32),
						       __cpu_bits_16(48) };

	return &masks[cpu];
}

#define get_cpu_mask(cpu) cpumask_of(cpu)

#define for_each_cpu(cpu, mask) \
	for_each_set_bit(cpu, cpumask_bits(mask), NR_CPUS)
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < NR_CPUS; (cpu)++)
#define for_each_online_cpu(cpu) for_each_possible_cpu(cpu)
#define for_each_present_cpu(cpu) for_each_possible_cpu(cpu)
