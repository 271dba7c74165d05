// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 300 => clean
#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>

static DECLARE_COMPLETION(fired);
static atomic_t runs;

static void timer_fn(struct timer_list *timer)
{
	WARN_ON(!in_serving_softirq() || time_before(jiffies, timer->expires));
	WARN_ON(!irqs_disabled() != !(timer->flags & TIMER_IRQSAFE));
	complete(&fired);
}

static enum hrtimer_restart hrtimer_fn(struct hrtimer *timer)
{
	WARN_ON(!in_hardirq());
	WARN_ON(!hrtimer_callback_running(timer) || hrtimer_is_queued(timer));
	WARN_ON(hrtimer_try_to_cancel(timer) != -1);
	if (atomic_inc_return(&runs) == 2) {
		complete(&fired);
		return HRTIMER_NORESTART;
	}
	WARN_ON(!hrtimer_forward_now(timer, 1000));
	return HRTIMER_RESTART;
}

static void tasklet_fn(struct tasklet_struct *tasklet)
{
	WARN_ON(!in_serving_softirq());
	atomic_inc(&runs);
}

static void irq_work_fn(struct irq_work *work)
{
	WARN_ON(!in_hardirq());
	atomic_inc(&runs);
}

static DECLARE_TASKLET_DISABLED(tasklet, tasklet_fn);
static DEFINE_IRQ_WORK(irq_work, irq_work_fn);

static void timers(unsigned int flags)
{
	struct timer_list timer;

	timer_setup_on_stack(&timer, timer_fn, flags);
	WARN_ON(mod_timer_pending(&timer, jiffies + HZ) ||
		timer_pending(&timer));
	WARN_ON(mod_timer(&timer, jiffies + HZ) || timer_delete(&timer) != 1);
	WARN_ON(mod_timer(&timer, jiffies + HZ));
	WARN_ON(timer_reduce(&timer, jiffies + 1) != 1);
	wait_for_completion(&fired);
	WARN_ON(timer_shutdown_sync(&timer));
	WARN_ON(mod_timer(&timer, jiffies + 1) || timer_pending(&timer));
}

static int __init test_init(void)
{
	struct hrtimer hrtimer;

	timers(0);
	timers(TIMER_IRQSAFE);

	hrtimer_init_on_stack(&hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer.function = hrtimer_fn;
	hrtimer_start(&hrtimer, 60 * NSEC_PER_SEC, HRTIMER_MODE_REL);
	WARN_ON(!hrtimer_is_queued(&hrtimer) ||
		hrtimer_callback_running(&hrtimer));
	WARN_ON(hrtimer_try_to_cancel(&hrtimer) != 1);
	WARN_ON(hrtimer_try_to_cancel(&hrtimer) || hrtimer_is_queued(&hrtimer));
	hrtimer_start(&hrtimer, 1000, HRTIMER_MODE_REL);
	wait_for_completion(&fired);
	WARN_ON(hrtimer_cancel(&hrtimer) || hrtimer_active(&hrtimer));
	WARN_ON(atomic_xchg(&runs, 0) != 2);

	tasklet_schedule(&tasklet);
	tasklet_schedule(&tasklet);
	WARN_ON(atomic_read(&runs));
	tasklet_enable(&tasklet);
	tasklet_kill(&tasklet);
	WARN_ON(atomic_xchg(&runs, 0) != 1);

	local_irq_disable();
	WARN_ON(!irq_work_queue(&irq_work) || irq_work_queue(&irq_work));
	local_irq_enable();
	irq_work_sync(&irq_work);
	WARN_ON(atomic_read(&runs) != 1);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_DESCRIPTION("Timers, hrtimers, tasklets and irq_work");
MODULE_LICENSE("Dual BSD/GPL");
