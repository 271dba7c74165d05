// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Work, timers, softirqs and RCU, where Linux's names or layouts are not the simulated kernel's. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "glue.h"

/* The simulated kernel takes these as they are. */
static_assert(offsetof(struct work_struct, func) == 24 &&
	      offsetof(struct work_struct, lockdep_map) == 32);
static_assert(offsetof(struct timer_list, expires) == 16 &&
	      offsetof(struct timer_list, lockdep_map) == 40);
static_assert(offsetof(struct delayed_work, timer) == 72 &&
	      offsetof(struct delayed_work, wq) == 152);
static_assert(offsetof(struct tasklet_struct, count) == 16 &&
	      offsetof(struct irq_work, func) == 16);
static_assert(WORK_CPU_UNBOUND == 64 && WQ_MEM_RECLAIM == 8 &&
	      __WQ_ORDERED == 1 << 17);

FORWARD(__flush_workqueue, flush_workqueue);
FORWARD(alloc_workqueue_noprof, alloc_workqueue);
FORWARD(timer_init_key, init_timer_key);
FORWARD(timer_delete_sync_try, try_to_del_timer_sync);
FORWARD(init_srcu_struct_lockdep, __init_srcu_struct);
FORWARD(call_rcu_hurry, call_rcu);
FORWARD(kvfree_rcu_barrier, rcu_barrier);
/* Every task that is not atomic is in a quiescent state already. */
CONSTANT(rcu_softirq_qs, 0);

bool queue_work_node(int node, struct workqueue_struct *queue,
		     struct work_struct *work)
{
	return queue_work(queue, work);
}

/* Rounding only saves power. */
static __used unsigned long unrounded(unsigned long ticks)
{
	return ticks;
}
ALIAS(round_jiffies, unrounded);
ALIAS(round_jiffies_up, unrounded);
ALIAS(round_jiffies_relative, unrounded);
ALIAS(round_jiffies_up_relative, unrounded);

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
void kvfree_call_rcu(struct rcu_head *head, rcu_callback_t offset)
{
	SIMULATED(void, kvfree_call_rcu, struct rcu_head *, void *);

	sim_kvfree_call_rcu(head, head ? (char *)head - (unsigned long)offset :
					 (char *)offset);
}
#endif

/* The simulated kernel's hrtimer lies where Linux's has its node of a tree. */
struct sim_hrtimer {
	ktime_t expires;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};
static_assert(offsetof(struct hrtimer, node.expires) >= 24);

SIMULATED(void, hrtimer_init, struct hrtimer *, clockid_t, enum hrtimer_mode);
SIMULATED(void, hrtimer_start, struct hrtimer *, ktime_t, enum hrtimer_mode);
SIMULATED(u64, hrtimer_forward, struct hrtimer *, ktime_t, ktime_t);
FORWARD(verbsim_hrtimer_now, hrtimer_cb_get_time);

static struct sim_hrtimer *inside(struct hrtimer *timer)
{
	return (struct sim_hrtimer *)timer;
}

static enum hrtimer_restart __run_hrtimer(struct hrtimer *timer)
{
	enum hrtimer_restart restart = timer->function(timer);

	if (restart != HRTIMER_NORESTART)
		inside(timer)->expires = hrtimer_get_expires(timer);
	return restart;
}

void hrtimer_init(struct hrtimer *timer, clockid_t clock,
		  enum hrtimer_mode mode)
{
	sim_hrtimer_init(timer, clock, mode);
	inside(timer)->function = __run_hrtimer;
	hrtimer_set_expires(timer, 0);
	timer->function = NULL;
}

static __used void
set_up_hrtimer(struct hrtimer *timer,
	       enum hrtimer_restart (*function)(struct hrtimer *),
	       clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
ALIAS(hrtimer_setup, set_up_hrtimer);
ALIAS(hrtimer_setup_on_stack, set_up_hrtimer);

void hrtimer_start_range_ns(struct hrtimer *timer, ktime_t time, u64 slack,
			    const enum hrtimer_mode mode)
{
	if (mode & HRTIMER_MODE_REL)
		time = ktime_add_safe(verbsim_hrtimer_now(timer), time);
	hrtimer_set_expires(timer, time);
	sim_hrtimer_start(timer, time, mode & ~HRTIMER_MODE_REL);
}

u64 hrtimer_forward(struct hrtimer *timer, ktime_t now, ktime_t interval)
{
	u64 overruns;

	inside(timer)->expires = hrtimer_get_expires(timer);
	overruns = sim_hrtimer_forward(timer, now, interval);
	hrtimer_set_expires(timer, inside(timer)->expires);
	return overruns;
}

static enum hrtimer_restart wake_sleeper(struct hrtimer *timer)
{
	wake_up_process(
		xchg(&container_of(timer, struct hrtimer_sleeper, timer)->task,
		     NULL));
	return HRTIMER_NORESTART;
}

int schedule_hrtimeout_range(ktime_t *time, u64 slack,
			     const enum hrtimer_mode mode)
{
	struct hrtimer_sleeper sleeper = { .task = current };

	if (time && !*time) {
		__set_current_state(TASK_RUNNING);
		return 0;
	}
	set_up_hrtimer(&sleeper.timer, wake_sleeper, CLOCK_MONOTONIC, mode);
	if (time)
		hrtimer_start_range_ns(&sleeper.timer, *time, slack, mode);
	schedule();
	hrtimer_cancel(&sleeper.timer);
	return READ_ONCE(sleeper.task) ? -EINTR : 0;
}

int schedule_hrtimeout(ktime_t *time, const enum hrtimer_mode mode)
{
	return schedule_hrtimeout_range(time, 0, mode);
}

ktime_t ktime_add_safe(const ktime_t time, const ktime_t interval)
{
	ktime_t sum;

	return check_add_overflow(time, interval, &sum) ? KTIME_MAX : sum;
}

static void (*softirq_actions[NR_SOFTIRQS])(void);
/* By CPU. While a word is not 0, a handler is due on that CPU and has yet to take it. */
static unsigned long pending_softirqs[NR_CPUS];

static __used void set_softirq_action(int number, void (*action)(void))
{
	softirq_actions[number] = action;
}
ALIAS(open_softirq, set_softirq_action);

static void handle_softirqs(void *word)
{
	unsigned long pending = xchg((unsigned long *)word, 0);
	unsigned int number;

	for_each_set_bit(number, &pending, NR_SOFTIRQS)
		softirq_actions[number]();
}

void raise_softirq(unsigned int number)
{
	unsigned long *word = &pending_softirqs[raw_smp_processor_id()];

	if (!__atomic_fetch_or(word, BIT(number), __ATOMIC_SEQ_CST))
		verbsim_raise_softirq("softirq", handle_softirqs, word);
}
ALIAS(raise_softirq_irqoff, raise_softirq);
ALIAS(__raise_softirq_irqoff, raise_softirq);

int execute_in_process_context(work_func_t function, struct execute_work *work)
{
	if (!in_interrupt()) {
		function(&work->work);
		return 0;
	}
	INIT_WORK(&work->work, function);
	schedule_work(&work->work);
	return 1;
}
