// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CPUs, and what a task has masked on its own. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/interrupt.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "glue.h"

SIMULATED(int, preempt_count, void);
SIMULATED(void, preempt_disable, void);
SIMULATED(void, preempt_enable, void);
SIMULATED(void, local_bh_disable, void);
SIMULATED(void, local_bh_enable, void);

unsigned int nr_cpu_ids = 1;
struct cpumask __cpu_possible_mask, __cpu_online_mask, __cpu_present_mask,
	__cpu_active_mask, __cpu_dying_mask;
typeof(__num_online_cpus) __num_online_cpus;
unsigned int __num_possible_cpus;
const DECLARE_BITMAP(cpu_all_bits, NR_CPUS) = CPU_BITS_ALL;
/* Row N + 1 has bit N alone. */
static unsigned long single_cpus[BITS_PER_LONG + 1] __used;
asm(".globl cpu_bit_bitmap\n.set cpu_bit_bitmap, single_cpus");

/* Each CPU is a core of its own. */
DEFINE_PER_CPU(cpumask_var_t, cpu_sibling_map);

void start_cpus(void)
{
	nr_cpu_ids = __num_possible_cpus = CPUS;
	verbsim_set_cpu_count(CPUS);
	atomic_set(&__num_online_cpus, nr_cpu_ids);
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		single_cpus[cpu + 1] = BIT(cpu);
		__cpumask_set_cpu(cpu, &__cpu_possible_mask);
	}
	__cpu_online_mask = __cpu_present_mask = __cpu_active_mask =
		__cpu_possible_mask;
}

static int __init describe_cores(void)
{
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		cpumask_set_cpu(cpu, per_cpu(cpu_sibling_map, cpu));
	return 0;
}
early_initcall(describe_cores);

FORWARD(verbsim_cpu, raw_smp_processor_id);
FORWARD(debug_smp_processor_id, smp_processor_id);
FORWARD(__cant_migrate, smp_processor_id);

/* CPUs never come or go, so a callback runs now or never. */
int __cpuhp_setup_state(enum cpuhp_state state, const char *name, bool invoke,
			int (*startup)(unsigned int cpu),
			int (*teardown)(unsigned int cpu), bool multi_instance)
{
	int error = 0;

	for (unsigned int cpu = 0;
	     invoke && startup && cpu < nr_cpu_ids && !error; cpu++)
		error = startup(cpu);
	return error ?:
		       state == CPUHP_AP_ONLINE_DYN ||
			       state == CPUHP_BP_PREPARE_DYN ?
		       state :
		       0;
}

int verbsim_preempt_count(void)
{
	const int in_hardirq = 1 << 16;
	int count = sim_preempt_count();

	return count & in_hardirq ? count - in_hardirq + HARDIRQ_OFFSET : count;
}

/* Only a task that plays a handler counts here and in `softirq_context`. */
DEFINE_PER_CPU(int, hardirq_context);

static void settle_context(bool in_hardirq)
{
	verbsim_set_context(in_hardirq		     ? VERBSIM_IN_HARDIRQ :
			    current->softirq_context ? VERBSIM_IN_SOFTIRQ :
						       VERBSIM_IN_TASK);
}

void verbsim_softirq_context_add(int change)
{
	current->softirq_context += change;
	settle_context(in_hardirq());
}

int verbsim_preempt_count_add(int change)
{
	int size = abs(change);

#ifdef HARDIRQ_DISABLE_OFFSET
	if (size == HARDIRQ_DISABLE_OFFSET)
		return verbsim_preempt_count() |
		       (*interrupt_disable_count() += change);
#endif
	BUG_ON(size &
	       ~(HARDIRQ_OFFSET | SOFTIRQ_DISABLE_OFFSET | PREEMPT_MASK));
	if (size & HARDIRQ_OFFSET)
		settle_context(change > 0);
	if (size & SOFTIRQ_DISABLE_OFFSET)
		(change > 0 ? sim_local_bh_disable : sim_local_bh_enable)();
	for (size &= PREEMPT_MASK; size; size--)
		(change > 0 ? sim_preempt_disable : sim_preempt_enable)();
	return verbsim_preempt_count();
}

void verbsim_preempt_count_set(int count)
{
	verbsim_preempt_count_add((count & PREEMPT_MASK) -
				  (preempt_count() & PREEMPT_MASK));
	verbsim_preempt_count_add((count & HARDIRQ_MASK) - hardirq_count());
	for (int change; (change = (count & SOFTIRQ_MASK) - softirq_count());)
		verbsim_preempt_count_add(clamp_t(int, change,
						  -(int)SOFTIRQ_DISABLE_OFFSET,
						  SOFTIRQ_DISABLE_OFFSET));
}

void preempt_count_add(int count)
{
	if (count == 1)
		sim_preempt_disable();
	else
		verbsim_preempt_count_add(count);
}

void preempt_count_sub(int count)
{
	if (count == 1)
		sim_preempt_enable();
	else
		verbsim_preempt_count_add(-count);
}

void __local_bh_disable_ip(unsigned long ip, unsigned int count)
{
	verbsim_preempt_count_add(count);
}

void __local_bh_enable_ip(unsigned long ip, unsigned int count)
{
	verbsim_preempt_count_add(-count);
}

#ifdef HARDIRQ_DISABLE_OFFSET
DEFINE_PER_CPU(unsigned long, local_interrupt_disable_state);
static __used void save_interrupt_state(unsigned long flags)
{
	__local_interrupt_save_state(flags);
}
ALIAS(_local_interrupt_save_state, save_interrupt_state);

static __used void restore_interrupt_state(void)
{
	__local_interrupt_enable();
}
ALIAS(_local_interrupt_enable, restore_interrupt_state);
#endif
