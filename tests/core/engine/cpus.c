// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What is bound to a CPU stays there, and all other tasks can migrate.
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static DEFINE_PER_CPU(int, count);
static DECLARE_COMPLETION(fired);
static atomic_t inside;
static int wanted_cpu = 1;

static void expect_wanted_cpu(void)
{
	WARN_ON(raw_smp_processor_id() != wanted_cpu);
}

static void count_alone(void)
{
	preempt_disable();
	WARN_ON(atomic_inc_return(&inside) != 1);
	atomic_dec(&inside);
	preempt_enable();
}

static void start_on_cpu(void (*function)(void), int cpu)
{
	kthread_run_on_cpu(actor_main, function, cpu, "bound/%u");
}

/* Turning preemption off shuts out only the tasks of the same CPU. */
// expect: explore --schedules 600 --param variant=0 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=0 => clean
// expect: explore --strategy exhaustive --param variant=0 --param bug=1 => warning
// expect: explore --strategy exhaustive --param variant=0 => clean
// expect: run --engine threaded --param variant=0 => clean
static void bound_threads(void)
{
	start_on_cpu(count_alone, 1);
	start_on_cpu(count_alone, bug ? 0 : 1);
	start_on_cpu(expect_wanted_cpu, 1);
	join_actors(3);
}

static void work_on_wanted_cpu(struct work_struct *work)
{
	expect_wanted_cpu();
	msleep(1);
	WARN_ON(smp_processor_id() != wanted_cpu);
}

static DECLARE_DELAYED_WORK(work, work_on_wanted_cpu);

// expect: explore --schedules 600 --param variant=1 --param bug=1 => warning ...
// expect: explore --schedules 600 --param variant=1 => clean
// expect: explore --strategy exhaustive --param variant=1 --param bug=1 => warning ...
// expect: explore --strategy exhaustive --param variant=1 => clean
// expect: run --engine threaded --param variant=1 => clean
static void bound_work(void)
{
	queue_delayed_work_on(1, bug ? system_unbound_wq : system_wq, &work, 1);
	flush_delayed_work(&work);
	wanted_cpu = get_cpu();
	schedule_work(&work.work);
	put_cpu();
	flush_work(&work.work);
}

static void timer_on_wanted_cpu(struct timer_list *timer)
{
	static int rounds;

	expect_wanted_cpu();
	if (++rounds < 2)
		mod_timer(timer, jiffies + 1);
	else
		complete(&fired);
}

static DEFINE_TIMER(timer, timer_on_wanted_cpu);

// expect: explore --schedules 600 --param variant=2 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=2 => clean
// expect: explore --strategy exhaustive --param variant=2 --param bug=1 => warning
// expect: explore --strategy exhaustive --param variant=2 => clean
// expect: run --engine threaded --param variant=2 => clean
static void pinned_timer(void)
{
	wanted_cpu = bug ? 0 : 1;
	timer.expires = jiffies + 1;
	bug ? add_timer(&timer) : add_timer_on(&timer, 1);
	wait_for_completion(&fired);
	del_timer_sync(&timer);
}

// expect: explore --schedules 600 --param variant=3 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=3 => clean
// expect: explore --strategy exhaustive --param variant=3 --param bug=1 => warning
// expect: explore --strategy exhaustive --param variant=3 => clean
static void migration(void)
{
	if (!bug)
		migrate_disable();
	wanted_cpu = raw_smp_processor_id();
	might_sleep();
	expect_wanted_cpu();
	if (!bug) {
		__this_cpu_inc(count);
		migrate_enable();
	}
}

static void add_one(void)
{
	int *own = get_cpu_ptr(&count);
	int old = *own;

	if (bug) {
		put_cpu_ptr(&count);
		own = get_cpu_ptr(&count);
	}
	*own = old + 1;
	put_cpu_ptr(&count);
}

// expect: explore --schedules 600 --param variant=4 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=4 => clean
// expect: explore --strategy exhaustive --param variant=4 --param bug=1 => warning
// expect: explore --strategy exhaustive --param variant=4 => clean
// expect: explore --schedules 200 --check data-race --param variant=4 => clean
static void lost_update(void)
{
	int total = 0;

	run_together(add_one, add_one);
	for (int cpu = 0; cpu < 8; cpu++)
		total += per_cpu(count, cpu);
	WARN_ON(total != 2);
}

// expect: run --param variant=5 --param bug=1 => warning, warning, warning
// expect: run --param variant=5 => clean
static void preemptible_code(void)
{
	if (!bug)
		local_bh_disable();
	wanted_cpu = smp_processor_id();
	*this_cpu_ptr(&count) = 1;
	__this_cpu_inc(count);
	if (!bug)
		local_bh_enable();
	this_cpu_inc(count);
	*raw_cpu_ptr(&count) = 0;
}

static void run_alone(struct work_struct *work)
{
	WARN_ON(atomic_inc_return(&inside) != 1);
	atomic_dec(&inside);
}

static DECLARE_WORK(first, run_alone);
static DECLARE_WORK(second, run_alone);

/* A max_active of 1 counts for each CPU, so it orders nothing. */
// expect: explore --schedules 600 --param variant=6 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=6 => clean
// expect: explore --strategy exhaustive --param variant=6 --param bug=1 => warning
// expect: explore --strategy exhaustive --param variant=6 => clean
static void max_active(void)
{
	struct workqueue_struct *queue =
		bug ? alloc_workqueue("each", 0, 1) :
		      alloc_ordered_workqueue("one", 0);

	queue_work(queue, &first);
	queue_work(queue, &second);
	destroy_workqueue(queue);
}

static enum hrtimer_restart hrtimer_on_wanted_cpu(struct hrtimer *unused)
{
	expect_wanted_cpu();
	complete(&fired);
	return HRTIMER_NORESTART;
}

static void irq_work_on_cpu_3(struct irq_work *unused)
{
	WARN_ON(smp_processor_id() != 3);
}

// expect: explore --schedules 600 --param variant=7 --param bug=1 => warning
// expect: explore --schedules 600 --param variant=7 => clean
static void pinned_interrupts(void)
{
	static struct hrtimer precise;
	static struct irq_work interrupt;

	hrtimer_init(&precise, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	precise.function = hrtimer_on_wanted_cpu;
	wanted_cpu = get_cpu();
	hrtimer_start(&precise, 1000,
		      bug ? HRTIMER_MODE_REL : HRTIMER_MODE_REL_PINNED);
	put_cpu();
	init_irq_work(&interrupt, irq_work_on_cpu_3);
	irq_work_queue_on(&interrupt, 3);
	irq_work_sync(&interrupt);
	wait_for_completion(&fired);
	hrtimer_cancel(&precise);
}

static DEFINE_SPINLOCK(lock);
static int cpus = NR_CPUS;
module_param(cpus, int, 0444);

static void count_on_own_cpu(void)
{
	int *own;

	preempt_disable();
	WARN_ON(atomic_inc_return(&inside) > cpus);
	spin_lock(&lock);
	own = this_cpu_ptr(&count);
	spin_unlock(&lock);
	WARN_ON(smp_processor_id() >= cpus || xchg(own, 1));
	WRITE_ONCE(*own, 0);
	atomic_dec(&inside);
	preempt_enable();
}

static void count_in_timer(struct timer_list *unused)
{
	WARN_ON(smp_processor_id() != 1);
}

/* cpus_test.cpp runs it on machines with few CPUs. */
// expect: explore --schedules 100 --param variant=8 => clean
static void crowd(void)
{
	static struct timer_list tick;

	timer_setup(&tick, count_in_timer, 0);
	add_timer_on(&tick, 1);
	for (int i = 0; i < 3; i++) {
		start_actor(count_on_own_cpu);
		start_on_cpu(count_on_own_cpu, i % 2);
	}
	join_actors(6);
	del_timer_sync(&tick);
}

static void (*const variants[])(void) = {
	bound_threads,	  bound_work, pinned_timer,	 migration, lost_update,
	preemptible_code, max_active, pinned_interrupts, crowd,
};

static int __init test_init(void)
{
	variants[variant]();
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
