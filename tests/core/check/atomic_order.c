// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Grace periods and the ownership of a CPU order accesses, with no lock. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>

static int variant;
module_param(variant, int, 0);
static bool bug;
module_param(bug, bool, 0);

static DECLARE_COMPLETION(done);
static DEFINE_PER_CPU(int, events);
static int retired, data, seen[2];

// expect: explore --schedules 500 --check data-race --param variant=0 => clean
// expect: explore --schedules 500 --check data-race --param variant=0 --param bug=1 => data-race
static int rcu_reader(void *result)
{
	rcu_read_lock();
	cond_resched_rcu();
	if (!READ_ONCE(retired))
		*(int *)result = data;
	rcu_read_unlock();
	kthread_complete_and_exit(&done, 0);
}

// expect: explore --schedules 500 --check data-race --param variant=1 => clean
// expect: explore --schedules 500 --check data-race --param variant=1 --param bug=1 => data-race
static int atomic_reader(void *result)
{
	preempt_disable();
	if (!READ_ONCE(retired))
		*(int *)result = data;
	preempt_enable();
	kthread_complete_and_exit(&done, 0);
}

// expect: explore --schedules 500 --check data-race --param variant=2 => clean
// expect: explore --schedules 500 --check data-race --param variant=2 --param bug=1 => data-race, ...
static int counter(void *unused)
{
	this_cpu_inc(events);
	if (bug) {
		(*raw_cpu_ptr(&events))++;
	} else {
		get_cpu_var(events)++;
		put_cpu_var(events);
	}
	kthread_complete_and_exit(&done, 0);
}

static int __init order_init(void)
{
	int (*const threads[])(void *) = { rcu_reader, atomic_reader, counter };
	int cpu, total = 0;

	kthread_run(threads[variant], &seen[0], "first");
	kthread_run(threads[variant], &seen[1], "second");
	WRITE_ONCE(retired, 1);
	if (!bug)
		synchronize_rcu();
	data = 1;
	wait_for_completion(&done);
	wait_for_completion(&done);
	for_each_possible_cpu(cpu)
		total += per_cpu(events, cpu);
	WARN_ON(!bug && total != (variant == 2 ? 4 : 0));
	return 0;
}
module_init(order_init);
MODULE_LICENSE("GPL");
