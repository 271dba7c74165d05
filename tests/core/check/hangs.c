// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Deadlocks and livelocks, and loops and waits that only look like them.
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/wait.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static DEFINE_MUTEX(lock_a);
static DEFINE_MUTEX(lock_b);
static DECLARE_RWSEM(sem);
static DECLARE_COMPLETION(event);
static int flag;
static unsigned long rounds;

static void a_then_b(void)
{
	mutex_lock(&lock_a);
	mutex_lock(&lock_b);
	mutex_unlock(&lock_b);
	mutex_unlock(&lock_a);
}

static void b_then_a(void)
{
	mutex_lock(&lock_b);
	mutex_lock(&lock_a);
	mutex_unlock(&lock_a);
	mutex_unlock(&lock_b);
}

static int count_for_ever(void *unused)
{
	while (!kthread_should_stop())
		rounds++;
	return 0;
}

// expect: explore --schedules 300 --param bug=1 --param variant=0 => circular-locking(lock_a;lock_b), deadlock(lock_a;lock_b)
// expect: explore --schedules 300 --param variant=0 => clean
static void opposite_orders(void)
{
	struct task_struct *busy = kthread_run(count_for_ever, NULL, "busy");

	start_actor(a_then_b);
	if (bug)
		start_actor(b_then_a);
	else
		start_actor(a_then_b);
	join_actors(2);
	kthread_stop(busy);
}

static void read_twice(void)
{
	down_read(&sem);
	if (bug) {
		down_read(&sem);
		up_read(&sem);
	}
	up_read(&sem);
}

static void write_once(void)
{
	down_write(&sem);
	up_write(&sem);
}

// expect: explore --schedules 300 --param bug=1 --param variant=1 => recursive-locking(sem), deadlock(sem)
// expect: explore --schedules 300 --param variant=1 => clean
static void reader_behind_writer(void)
{
	run_together(read_twice, write_once);
}

// expect: run --param bug=1 --param variant=2 => deadlock
// expect: run --param variant=2 => clean
static void nobody_completes(void)
{
	if (!bug)
		complete(&event);
	wait_for_completion(&event);
}

static int beat(void *unused)
{
	while (!kthread_should_stop())
		msleep(100);
	return 0;
}

// expect: run --param bug=1 --param variant=3 => deadlock
// expect: run --param variant=3 => clean
static void stuck_beside_a_heartbeat(void)
{
	struct task_struct *heart = kthread_run(beat, NULL, "heart");

	msleep(500);
	nobody_completes();
	kthread_stop(heart);
}

static void tick(struct timer_list *timer)
{
	rounds++;
	mod_timer(timer, jiffies + HZ);
}

static DEFINE_TIMER(ticker, tick);

// expect: run --param bug=1 --param variant=4 => deadlock
// expect: run --max-steps 200000 --param variant=4 => clean
static void stuck_beside_a_timer(void)
{
	mod_timer(&ticker, jiffies + HZ);
	nobody_completes();
	timer_shutdown_sync(&ticker);
}

static void set_flag_late(void)
{
	msleep(1000);
	flag = !bug;
}

// expect: explore --schedules 20 --param bug=1 --param variant=5 => livelock
// expect: explore --schedules 20 --param variant=5 => clean
static void spin_without_a_hook(void)
{
	start_actor(set_flag_late);
	while (!flag)
		;
	join_actors(1);
}

static void poll_for_a(void)
{
	while (!mutex_trylock(&lock_a))
		msleep(20);
	mutex_unlock(&lock_a);
}

// expect: run --param bug=1 --param variant=6 => livelock(lock_a)
// expect: run --param variant=6 => clean
static void trylock_loop(void)
{
	mutex_lock(&lock_a);
	start_actor(poll_for_a);
	msleep(600000);
	if (!bug)
		mutex_unlock(&lock_a);
	join_actors(1);
}

static void take_both(struct mutex *first, struct mutex *second)
{
	for (;;) {
		mutex_lock(first);
		if (mutex_trylock(second))
			break;
		mutex_unlock(first);
	}
	mutex_unlock(second);
	mutex_unlock(first);
}

static void try_a_b(void)
{
	take_both(&lock_a, &lock_b);
}

static void try_b_a(void)
{
	take_both(&lock_b, &lock_a);
}

// expect: explore --schedules 2000 --param variant=7 => clean
static void back_off_and_retry(void)
{
	run_together(try_a_b, try_b_a);
}

// expect: run --max-steps 400000 --param bug=1 --param variant=8 => incomplete
// expect: run --max-steps 400000 --param variant=8 => clean
static void long_finite_loop(void)
{
	for (int i = 0; bug || i < 100000; i++) {
		mutex_lock(&lock_a);
		mutex_unlock(&lock_a);
		cond_resched();
	}
}

// expect: run --max-steps 600000 --param bug=1 --param variant=9 => incomplete
// expect: run --max-steps 600000 --param variant=9 => clean
static void counted_spin(void)
{
	start_actor(set_flag_late);
	while (!READ_ONCE(flag)) {
		rounds++;
		cpu_relax();
	}
	join_actors(1);
}

// expect: run --param bug=1 --param variant=10 => livelock
static void empty_loop(void)
{
	if (bug)
		for (;;)
			;
}

// expect: run --param variant=11 => clean
static void loop_on_the_clock(void)
{
	unsigned long end = jiffies + HZ / 10;

	while (time_before(jiffies, end))
		cpu_relax();
}

// expect: run --param bug=1 --param variant=12 => deadlock
// expect: run --param variant=12 => clean
static void stuck_thread_that_nobody_joins(void)
{
	start_actor(nobody_completes);
}

static void reply(void)
{
	mutex_lock(&lock_a);
	complete(&event);
	mutex_unlock(&lock_a);
}

/* Giving up after a time-out that came early is no bug. */
// expect: explore --schedules 300 --race-timeouts --param variant=13 => clean
// expect: explore --schedules 300 --param variant=13 => clean
static void late_reply(void)
{
	start_actor(reply);
	WARN_ON(!wait_for_completion_timeout(&event, 60 * HZ));
	join_actors(1);
}

static DEFINE_SPINLOCK(irq_lock);

static void handler(struct irq_work *work)
{
	spin_lock(&irq_lock);
	spin_unlock(&irq_lock);
}

static DEFINE_IRQ_WORK(irq, handler);

// expect: explore --schedules 300 --param bug=1 --param variant=14 => irq-inconsistent(irq_lock), ...
// expect: explore --schedules 300 --param variant=14 => clean
static void handler_lands_on_the_holder(void)
{
	local_irq_disable();
	irq_work_queue(&irq);
	spin_lock(&irq_lock);
	if (bug)
		local_irq_enable();
	spin_unlock(&irq_lock);
	local_irq_enable();
	irq_work_sync(&irq);
}

static void beat_until_flag(void)
{
	while (!READ_ONCE(flag))
		msleep(100);
}

// expect: run --param bug=1 --param variant=15 => deadlock
// expect: run --param variant=15 => clean
static void stuck_beside_an_unrelated_loop(void)
{
	start_actor(beat_until_flag);
	start_actor(nobody_completes);
	join_actors(1);
	WRITE_ONCE(flag, 1);
	join_actors(1);
}

static void (*const variants[])(void) = {
	opposite_orders,
	reader_behind_writer,
	nobody_completes,
	stuck_beside_a_heartbeat,
	stuck_beside_a_timer,
	spin_without_a_hook,
	trylock_loop,
	back_off_and_retry,
	long_finite_loop,
	counted_spin,
	empty_loop,
	loop_on_the_clock,
	stuck_thread_that_nobody_joins,
	late_reply,
	handler_lands_on_the_holder,
	stuck_beside_an_unrelated_loop,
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
