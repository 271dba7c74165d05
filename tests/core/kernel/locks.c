// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the locks do, as opposed to what the validator says of them.
#include <linux/delay.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static DEFINE_MUTEX(lock);
static DECLARE_RWSEM(sem);
static DEFINE_SPINLOCK(spin);
static int order;

static void writer(void)
{
	down_write(&sem);
	WARN_ON(order++ != 0);
	up_write(&sem);
}

static void reader(void)
{
	down_read(&sem);
	WARN_ON(order++ != 1);
	up_read(&sem);
}

// expect: explore --schedules 300 --param variant=0 => clean
static void queued_writer_blocks_readers(void)
{
	down_read(&sem);
	start_actor(writer);
	msleep(100);
	WARN_ON(down_read_trylock(&sem));
	WARN_ON(!rwsem_is_contended(&sem));
	start_actor(reader);
	msleep(100);
	up_read(&sem);
	join_actors(2);
}

// expect: explore --schedules 300 --param variant=1 => clean
static void downgrade_lets_readers_in(void)
{
	down_write(&sem);
	start_actor(reader);
	msleep(100);
	order = 1;
	downgrade_write(&sem);
	join_actors(1);
	up_read(&sem);
}

static void wait_killably(void)
{
	allow_signal(SIGKILL);
	WARN_ON(down_write_killable(&sem) != -EINTR);
}

// expect: explore --schedules 300 --param variant=2 => clean
static void signal_ends_a_wait(void)
{
	struct task_struct *waiter;

	down_read(&sem);
	waiter = start_actor(wait_killably);
	msleep(100);
	order = 1;
	start_actor(reader);
	msleep(100);
	send_sig(SIGKILL, waiter, 1);
	join_actors(2);
	up_read(&sem);
}

// expect: run --param variant=3 => clean
static void masks(void)
{
	unsigned long flags;

	spin_lock_irqsave(&spin, flags);
	WARN_ON(!irqs_disabled() || !in_atomic() || spin_trylock(&spin));
	spin_unlock_irqrestore(&spin, flags);
	spin_lock_bh(&spin);
	WARN_ON(irqs_disabled() || !in_softirq());
	spin_unlock_bh(&spin);
	WARN_ON(preempt_count());
}

// expect: run --param bug=1 --param variant=4 => bad-unlock(sem)
// expect: run --param variant=4 => clean
static void wrong_unlock(void)
{
	down_read(&sem);
	if (bug)
		up_write(&sem);
	else
		up_read(&sem);
}

// expect: run --param bug=1 --param variant=5 => warning
// expect: run --param variant=5 => clean
static void bottom_halves_with_interrupts_off(void)
{
	local_irq_disable();
	if (!bug)
		local_irq_enable();
	spin_lock_bh(&spin);
	spin_unlock_bh(&spin);
	local_irq_enable();
}

// expect: run --param bug=1 --param variant=6 => circular-locking(fs_reclaim;lock)
// expect: run --param variant=6 => clean
static void allocate_under_a_reclaim_lock(void)
{
	unsigned int flags;

	fs_reclaim_acquire(GFP_KERNEL);
	mutex_lock(&lock);
	mutex_unlock(&lock);
	fs_reclaim_release(GFP_KERNEL);
	mutex_lock(&lock);
	flags = bug ? 0 : memalloc_nofs_save();
	kfree(kmalloc(8, GFP_KERNEL));
	memalloc_nofs_restore(flags);
	mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=7 => recursive-locking(&locks[i])
// expect: run --param variant=7 => clean
static void many_of_one_class(void)
{
	static struct mutex locks[3];

	for (int i = 0; i < 3; i++)
		mutex_init(&locks[i]);
	mutex_lock(&lock);
	for (int i = 0; i < 3; i++) {
		if (bug)
			mutex_lock(&locks[i]);
		else
			mutex_lock_nest_lock(&locks[i], &lock);
	}
	for (int i = 0; i < 3; i++)
		mutex_unlock(&locks[i]);
	mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=8 => assert-held
// expect: run --param variant=8 => clean
static void assertion(void)
{
	mutex_lock(&lock);
	if (bug)
		mutex_unlock(&lock);
	lockdep_assert_held(&lock);
	if (!bug)
		mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=9 => lock-held-at-exit(lock)
// expect: run --param variant=9 => clean
static void return_with_a_lock(void)
{
	mutex_lock(&lock);
	if (!bug)
		mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=10 => held-lock-freed(inner), ...
// expect: run --param variant=10 => clean
static void free_a_held_lock(void)
{
	struct mutex *inner = kmalloc(sizeof(*inner), GFP_KERNEL);

	mutex_init(inner);
	mutex_lock(inner);
	if (!bug)
		mutex_unlock(inner);
	kfree(inner);
}

// expect: run --param bug=1 --param variant=11 => sleep-in-atomic(spin), invalid-wait-context(lock;spin)
// expect: run --param variant=11 => clean
static void sleep_under_a_spinlock(void)
{
	spin_lock(&spin);
	if (!bug)
		spin_unlock(&spin);
	mutex_lock(&lock);
	mutex_unlock(&lock);
	if (bug)
		spin_unlock(&spin);
}

static void (*const variants[])(void) = {
	queued_writer_blocks_readers,
	downgrade_lets_readers_in,
	signal_ends_a_wait,
	masks,
	wrong_unlock,
	bottom_halves_with_interrupts_off,
	allocate_under_a_reclaim_lock,
	many_of_one_class,
	assertion,
	return_with_a_lock,
	free_a_held_lock,
	sleep_under_a_spinlock,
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
