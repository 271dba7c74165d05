// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Running a function on another CPU: in an interrupt there, or in a worker that is bound to it. */
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "glue.h"

/* Beside Linux's CSD_FLAG_LOCK, which is set until the caller may use the csd again. */
enum { CALLER_WAITS = CSD_TYPE_SYNC, NOBODY_WAITS = CSD_TYPE_IRQ_WORK };

static void run_call(void *argument)
{
	struct __call_single_data *csd = argument;
	unsigned int type = READ_ONCE(csd->node.u_flags) & CSD_FLAG_TYPE_MASK;
	smp_call_func_t function = csd->func;
	void *info = csd->info;

	if (type == NOBODY_WAITS)
		kfree(csd);
	else if (type != CALLER_WAITS)
		smp_store_release(&csd->node.u_flags, 0);
	function(info);
	if (type == CALLER_WAITS)
		smp_store_release(&csd->node.u_flags, 0);
}

/* With preemption off. */
static void send(int cpu, struct __call_single_data *csd, unsigned int type)
{
	unsigned long flags;

	WRITE_ONCE(csd->node.u_flags, CSD_FLAG_LOCK | type);
	if (cpu != smp_processor_id())
		return verbsim_interrupt_cpu(cpu, "call_function", run_call,
					     csd);
	local_irq_save(flags);
	run_call(csd);
	local_irq_restore(flags);
}

static bool is_online(int cpu)
{
	return (unsigned int)cpu < nr_cpu_ids;
}

/* Sends to each CPU of @mask that @wanted allows, and to its own last, so that all run at once. */
static void call_many(unsigned long mask, smp_cond_func_t wanted,
		      smp_call_func_t function, void *info, bool wait)
{
	/* The checker of stack variables does not know the glue's frames. */
	struct __call_single_data *calls =
		verbsim_allocate(CPUS * sizeof(*calls));
	int own = smp_processor_id();

	WARN_ONCE(
		irqs_disabled() || !in_task(),
		"a function is sent to a CPU from an interrupt or with interrupts off, which can deadlock");
	for (int turn = 1; turn <= CPUS; turn++) {
		int cpu = (own + turn) % CPUS;
		struct __call_single_data *csd;

		if (!(mask & BIT(cpu)) || (wanted && !wanted(cpu, info)))
			continue;
		csd = wait ? &calls[cpu] : verbsim_allocate(sizeof(*csd));
		INIT_CSD(csd, function, info);
		send(cpu, csd, wait ? CALLER_WAITS : NOBODY_WAITS);
	}
	for (int cpu = 0; cpu < CPUS; cpu++) {
		while (smp_load_acquire(&calls[cpu].node.u_flags))
			cpu_relax();
	}
	kfree(calls);
}

void on_each_cpu_cond_mask(smp_cond_func_t wanted, smp_call_func_t function,
			   void *info, bool wait, const struct cpumask *mask)
{
	preempt_disable();
	call_many(*cpumask_bits(mask), wanted, function, info, wait);
	preempt_enable();
}

void smp_call_function_many(const struct cpumask *mask,
			    smp_call_func_t function, void *info, bool wait)
{
	call_many(*cpumask_bits(mask) & ~BIT(smp_processor_id()), NULL,
		  function, info, wait);
}

void smp_call_function(smp_call_func_t function, void *info, int wait)
{
	preempt_disable();
	smp_call_function_many(cpu_online_mask, function, info, wait);
	preempt_enable();
}

/* Some versions declare @wait as an int. */
static __used int call_one(int cpu, smp_call_func_t function, void *info,
			   bool wait)
{
	if (!is_online(cpu))
		return -ENXIO;
	on_each_cpu_cond_mask(NULL, function, info, wait, cpumask_of(cpu));
	return 0;
}
ALIAS(smp_call_function_single, call_one);

int smp_call_function_any(const struct cpumask *mask, smp_call_func_t function,
			  void *info, int wait)
{
	int cpu = get_cpu();
	int error = call_one(cpumask_test_cpu(cpu, mask) ? cpu :
							   cpumask_first(mask),
			     function, info, wait);

	put_cpu();
	return error;
}

static __used int call_one_later(int cpu, struct __call_single_data *csd)
{
	if (smp_load_acquire(&csd->node.u_flags) & CSD_FLAG_LOCK)
		return -EBUSY;
	if (!is_online(cpu))
		return -ENXIO;
	preempt_disable();
	send(cpu, csd, CSD_TYPE_ASYNC);
	preempt_enable();
	return 0;
}
ALIAS(smp_call_function_single_async, call_one_later);

static void only_interrupt(void *unused)
{
}

void kick_all_cpus_sync(void)
{
	smp_call_function(only_interrupt, NULL, true);
}

struct errand {
	struct work_struct work;
	long (*function)(void *argument);
	void *argument;
	long result;
};

static void run_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	errand->result = errand->function(errand->argument);
}

static __used long run_on_cpu_as(int cpu, long (*function)(void *),
				 void *argument, struct lock_class_key *key)
{
	struct errand *errand = verbsim_allocate(sizeof(*errand));
	long result;

	errand->function = function;
	errand->argument = argument;
	__INIT_WORK_KEY(&errand->work, run_errand, true, key);
	schedule_work_on(cpu, &errand->work);
	flush_work(&errand->work);
	result = errand->result;
	kfree(errand);
	return result;
}
ALIAS(work_on_cpu_key, run_on_cpu_as);

static __used long run_on_cpu(int cpu, long (*function)(void *), void *argument)
{
	static struct lock_class_key key;

	return run_on_cpu_as(cpu, function, argument, &key);
}
ALIAS(work_on_cpu, run_on_cpu);

int smp_call_on_cpu(unsigned int cpu, int (*function)(void *), void *argument,
		    bool physical)
{
	return is_online(cpu) ?
		       (int)run_on_cpu(cpu, (void *)function, argument) :
		       -ENXIO;
}
