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

// expect: run --param variant=12 => clean
static void tries_and_raw_locks(void)
{
	static DEFINE_RAW_SPINLOCK(raw);
	unsigned long flags;

	WARN_ON(spin_is_locked(&spin) || !spin_trylock_irq(&spin));
	WARN_ON(!spin_is_locked(&spin) || !irqs_disabled());
	spin_unlock_irq(&spin);

	/* A try that fails leaves interrupts as they were. */
	raw_spin_lock_bh(&raw);
	WARN_ON(!in_softirq() || !raw_spin_is_locked(&raw) ||
		raw_spin_trylock(&raw));
	WARN_ON(raw_spin_trylock_irqsave(&raw, flags) || irqs_disabled());
	raw_spin_unlock_bh(&raw);
	WARN_ON(!raw_spin_trylock_irqsave(&raw, flags) || !irqs_disabled());
	raw_spin_unlock_irqrestore(&raw, flags);
	WARN_ON(raw_spin_is_locked(&raw) || irqs_disabled() || preempt_count());
}

// expect: run --param bug=1 --param variant=13 => recursive-locking(&sems[i]), recursive-locking(&raws[i])
// expect: run --param variant=13 => clean
static void subclasses(void)
{
	static struct rw_semaphore sems[4];
	static raw_spinlock_t raws[4];

	for (int i = 0; i < 4; i++) {
		init_rwsem(&sems[i]);
		raw_spin_lock_init(&raws[i]);
	}
	down_write(&sems[0]);
	down_write_nested(&sems[1], bug ? 0 : 1);
	WARN_ON(down_write_killable_nested(&sems[2], 2));
	WARN_ON(down_read_killable_nested(&sems[3], 3));
	raw_spin_lock(&raws[0]);
	raw_spin_lock_nested(&raws[1], bug ? 0 : 1);
	WARN_ON(lockdep_depth(current) != 6);
	raw_spin_unlock(&raws[1]);
	raw_spin_unlock(&raws[0]);
	up_read(&sems[3]);
	for (int i = 0; i < 3; i++)
		up_write(&sems[i]);
}

// expect: run --param bug=1 --param variant=14 => bad-unlock(lock), ...
// expect: run --param variant=14 => clean
static void nest_locks(void)
{
	static struct rw_semaphore sems[2];
	static spinlock_t spins[2];

	if (!bug)
		mutex_lock(&lock);
	for (int i = 0; i < 2; i++) {
		init_rwsem(&sems[i]);
		down_write_nest_lock(&sems[i], &lock);
	}
	for (int i = 0; i < 2; i++) {
		spin_lock_init(&spins[i]);
		spin_lock_nest_lock(&spins[i], &lock);
	}
	for (int i = 0; i < 2; i++)
		spin_unlock(&spins[i]);
	for (int i = 0; i < 2; i++)
		up_write(&sems[i]);
	if (!bug)
		mutex_unlock(&lock);
}

static void read_through_signals(void)
{
	allow_signal(SIGUSR1);
	allow_signal(SIGKILL);
	WARN_ON(down_read_interruptible(&sem) != -EINTR);
	WRITE_ONCE(order, 1);
	WARN_ON(down_read_killable(&sem) != -EINTR);
	WRITE_ONCE(order, 2);
}

// expect: explore --schedules 50 --param variant=15 => clean
static void only_a_fatal_signal_ends_a_killable_wait(void)
{
	struct task_struct *waiter;

	down_write(&sem);
	waiter = start_actor(read_through_signals);
	msleep(100);
	send_sig(SIGUSR1, waiter, 1);
	msleep(100);
	WARN_ON(READ_ONCE(order) != 1);
	send_sig(SIGKILL, waiter, 1);
	join_actors(1);
	up_write(&sem);
}

static void read_for_another(void)
{
	if (bug)
		down_read(&sem);
	else
		down_read_non_owner(&sem);
}

// expect: run --param bug=1 --param variant=16 => lock-held-at-exit(sem), ...
// expect: run --param variant=16 => clean
static void hand_a_read_lock_over(void)
{
	start_actor(read_for_another);
	join_actors(1);
	WARN_ON(!rwsem_is_locked(&sem) || down_write_trylock(&sem));
	up_read_non_owner(&sem);
	WARN_ON(rwsem_is_locked(&sem));
}

// expect: run --param bug=1 --param variant=17 => circular-locking(lock;sem)
// expect: run --param variant=17 => clean
static void validator_switched_off(void)
{
	down_write(&sem);
	mutex_lock(&lock);
	mutex_unlock(&lock);
	up_write(&sem);
	lockdep_off();
	if (bug)
		lockdep_on();
	mutex_lock(&lock);
	down_write(&sem);
	up_write(&sem);
	mutex_unlock(&lock);
	if (!bug)
		lockdep_on();
}

// expect: run --param bug=1 --param variant=18 => circular-locking(lock;section)
// expect: run --param variant=18 => clean
static void wait_for_a_section(void)
{
	static struct lockdep_map section =
		STATIC_LOCKDEP_MAP_INIT("section", &section);

	lock_map_acquire_read(&section);
	mutex_lock(&lock);
	mutex_unlock(&lock);
	lock_map_release(&section);
	mutex_lock(&lock);
	if (!bug)
		mutex_unlock(&lock);
	lock_map_sync(&section);
	if (bug)
		mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=19 => recursive-locking(&chain[i]/1)
// expect: run --param variant=19 => clean
static void hand_over_hand(void)
{
	static struct mutex chain[3];

	for (int i = 0; i < 3; i++)
		mutex_init(&chain[i]);
	mutex_lock(&chain[0]);
	for (int i = 1; i < 3; i++) {
		mutex_lock_nested(&chain[i], 1);
		mutex_unlock(&chain[i - 1]);
		if (!bug)
			lock_set_subclass(&chain[i].dep_map, 0, _THIS_IP_);
	}
	mutex_unlock(&chain[2]);
}

// expect: run --param bug=1 --param variant=20 => assert-held
// expect: run --param variant=20 => clean
static void assert_that_none_is_held(void)
{
	mutex_lock(&lock);
	if (!bug)
		mutex_unlock(&lock);
	lockdep_assert(!lockdep_depth(current));
	if (bug)
		mutex_unlock(&lock);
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
	tries_and_raw_locks,
	subclasses,
	nest_locks,
	only_a_fatal_signal_ends_a_killable_wait,
	hand_a_read_lock_over,
	validator_switched_off,
	wait_for_a_section,
	hand_over_hand,
	assert_that_none_is_held,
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
