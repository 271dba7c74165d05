// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Uses of locks, right and wrong, none of which hangs. The parameter `name`
 * picks one, and verdicts.tsv has what Linux first reports of each.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/srcu.h>
#include <linux/string.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

static char *name = "";
module_param(name, charp, 0);

static DEFINE_MUTEX(table_lock);
static DEFINE_MUTEX(entry_lock);
static DEFINE_SPINLOCK(queue_lock);
static DEFINE_SPINLOCK(stats_lock);
static DECLARE_RWSEM(config_sem);
static DECLARE_COMPLETION(timer_done);
DEFINE_STATIC_SRCU(clients_srcu);
static int __rcu *published;

static void nest(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void take_queue_lock(struct timer_list *timer)
{
	spin_lock(&queue_lock);
	spin_unlock(&queue_lock);
	complete(&timer_done);
}

static DEFINE_TIMER(queue_timer, take_queue_lock);

static void run_timer(void)
{
	mod_timer(&queue_timer, jiffies + 1);
	wait_for_completion(&timer_done);
	del_timer_sync(&queue_timer);
}

static void take_table_lock(struct work_struct *work)
{
	mutex_lock(&table_lock);
	mutex_unlock(&table_lock);
}

static DECLARE_WORK(table_work, take_table_lock);

static void flush_under(struct mutex *lock)
{
	struct workqueue_struct *queue = alloc_workqueue("recorded", 0, 0);

	queue_work(queue, &table_work);
	flush_workqueue(queue);
	mutex_lock(lock);
	flush_workqueue(queue);
	mutex_unlock(lock);
	destroy_workqueue(queue);
}

static void take_two_of_a_class(unsigned int subclass)
{
	static struct mutex pair[2];

	for (int i = 0; i < 2; i++)
		mutex_init(&pair[i]);
	mutex_lock(&pair[0]);
	mutex_lock_nested(&pair[1], subclass);
	mutex_unlock(&pair[1]);
	mutex_unlock(&pair[0]);
}

static void synchronize_under(struct mutex *lock)
{
	int index = srcu_read_lock(&clients_srcu);

	take_table_lock(NULL);
	srcu_read_unlock(&clients_srcu, index);
	mutex_lock(lock);
	synchronize_srcu(&clients_srcu);
	mutex_unlock(lock);
}

static void allocate_under_spinlock(gfp_t flags)
{
	spin_lock(&stats_lock);
	kfree(kmalloc(8, flags));
	spin_unlock(&stats_lock);
}

static void nest_under_queue_lock(void)
{
	run_timer();
	spin_lock_bh(&queue_lock);
	spin_lock(&stats_lock);
	spin_unlock(&stats_lock);
	spin_unlock_bh(&queue_lock);
}

static bool is(const char *wanted)
{
	return strcmp(name, wanted) == 0;
}

static bool run_ordering_case(void)
{
	if (is("one-order")) {
		nest(&table_lock, &entry_lock);
		nest(&table_lock, &entry_lock);
	} else if (is("two-orders")) {
		nest(&table_lock, &entry_lock);
		nest(&entry_lock, &table_lock);
	} else if (is("second-order-tried")) {
		nest(&table_lock, &entry_lock);
		mutex_lock(&entry_lock);
		if (mutex_trylock(&table_lock))
			mutex_unlock(&table_lock);
		mutex_unlock(&entry_lock);
	} else if (is("two-of-a-class")) {
		take_two_of_a_class(0);
	} else if (is("two-subclasses")) {
		take_two_of_a_class(SINGLE_DEPTH_NESTING);
	} else if (is("rwsem-read-twice")) {
		down_read(&config_sem);
		down_read(&config_sem);
		up_read(&config_sem);
		up_read(&config_sem);
	} else if (is("flush-under-works-lock")) {
		flush_under(&table_lock);
	} else if (is("flush-under-other-lock")) {
		flush_under(&entry_lock);
	} else if (is("srcu-under-readers-lock")) {
		synchronize_under(&table_lock);
	} else if (is("srcu-under-other-lock")) {
		synchronize_under(&entry_lock);
	} else if (is("timer-stopped-under-its-lock")) {
		run_timer();
		spin_lock_bh(&queue_lock);
		del_timer_sync(&queue_timer);
		spin_unlock_bh(&queue_lock);
	} else {
		return false;
	}
	return true;
}

static bool run_context_case(void)
{
	if (is("timers-lock-unmasked")) {
		run_timer();
		spin_lock(&queue_lock);
		spin_unlock(&queue_lock);
	} else if (is("timers-lock-masked")) {
		nest_under_queue_lock();
	} else if (is("inner-lock-unmasked")) {
		nest_under_queue_lock();
		spin_lock(&stats_lock);
		spin_unlock(&stats_lock);
	} else if (is("sleeping-allocation")) {
		allocate_under_spinlock(GFP_KERNEL);
	} else if (is("atomic-allocation")) {
		allocate_under_spinlock(GFP_ATOMIC);
	} else if (is("dereference-outside-reader")) {
		WARN_ON(rcu_dereference(published));
	} else if (is("dereference-inside-reader")) {
		rcu_read_lock();
		WARN_ON(rcu_dereference(published));
		rcu_read_unlock();
	} else if (is("assertion-fails")) {
		lockdep_assert_held(&table_lock);
	} else if (is("freed-while-held")) {
		struct mutex *lock = kmalloc(sizeof(*lock), GFP_KERNEL);

		mutex_init(lock);
		mutex_lock(lock);
		kfree(lock);
	} else {
		return false;
	}
	return true;
}

static int __init start(void)
{
	return run_ordering_case() || run_context_case() ? 0 : -EINVAL;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Uses of locks, right and wrong");
MODULE_LICENSE("Dual BSD/GPL");
