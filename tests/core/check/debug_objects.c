// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the debug options of a kernel report about its objects.
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/semaphore.h>
#include <linux/slab.h>
#include <linux/string.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

struct object {
	struct completion done;
	struct semaphore slots;
	struct timer_list timer;
	struct hrtimer hrtimer;
	struct delayed_work work;
	struct list_head link;
	struct rcu_head rcu;
	char name[8];
};

static struct object *object;
static DEFINE_MUTEX(lock);
static LIST_HEAD(list);
static DEFINE_IDR(idr);
static DEFINE_IDA(ida);
static DEFINE_XARRAY(array);

// expect: run --param bug=1 --param variant=0 => warning
// expect: run --param variant=0 => clean
static void completion_only_reinitialised(void)
{
	if (!bug)
		init_completion(&object->done);
	reinit_completion(&object->done);
	complete(&object->done);
	wait_for_completion(&object->done);
}

// expect: run --param bug=1 --param variant=1 => warning
// expect: run --param variant=1 => clean
static void completion_that_has_moved(void)
{
	init_completion(&object->done);
	object = krealloc(object, 2 * sizeof(*object), GFP_KERNEL);
	if (!bug)
		init_completion(&object->done);
	complete_all(&object->done);
}

// expect: run --param bug=1 --param variant=2 => warning
// expect: run --param variant=2 => clean
static void zeroed_semaphore(void)
{
	if (!bug)
		sema_init(&object->slots, 0);
	up(&object->slots);
	down(&object->slots);
}

static void idle_timer(struct timer_list *timer)
{
}

// expect: run --param bug=1 --param variant=3 => warning
// expect: run --param variant=3 => clean
static void timer_with_only_a_function(void)
{
	if (!bug)
		timer_setup(&object->timer, NULL, 0);
	object->timer.function = idle_timer;
	mod_timer(&object->timer, jiffies + HZ);
	timer_delete_sync(&object->timer);
}

// expect: run --param bug=1 --param variant=4 => crash
// expect: run --param variant=4 => clean
static void zeroed_hrtimer(void)
{
	if (!bug)
		hrtimer_init(&object->hrtimer, CLOCK_MONOTONIC,
			     HRTIMER_MODE_REL);
	hrtimer_cancel(&object->hrtimer);
}

static void idle_work(struct work_struct *work)
{
}

// expect: run --param bug=1 --param variant=5 => crash
// expect: run --param variant=5 => clean
static void work_full_of_garbage(void)
{
	struct work_struct *work = kmalloc(sizeof(*work), GFP_KERNEL);

	if (!bug)
		INIT_WORK(work, idle_work);
	schedule_work(work);
	flush_work(work);
	kfree(work);
}

// expect: run --param bug=1 --param variant=6 => warning
// expect: run --param variant=6 => clean
static void zeroed_work_cancelled(void)
{
	if (!bug)
		INIT_DELAYED_WORK(&object->work, idle_work);
	cancel_delayed_work(&object->work);
}

// expect: run --param bug=1 --param variant=7 => warning
// expect: explore --schedules 5 --param bug=1 --param variant=7 => warning
// expect: run --param variant=7 => clean
static void destroyed_mutex(void)
{
	for (int round = 0; round < 2; round++) {
		mutex_lock(&lock);
		mutex_unlock(&lock);
	}
	mutex_destroy(&lock);
	if (!bug)
		mutex_init(&lock);
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

static bool is_ready(int *tests)
{
	if (bug) {
		mutex_lock(&lock);
		mutex_unlock(&lock);
	}
	return ++*tests > 2;
}

// expect: explore --schedules 5 --param bug=1 --param variant=8 => warning
// expect: run --param variant=8 => clean
static void mutex_in_a_wait_condition(void)
{
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(queue);
	int tests = 0;

	wait_event_timeout(queue, is_ready(&tests), 1);
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=9 => warning
// expect: run --param variant=9 => clean
static void allocation_with_a_state_set(void)
{
	set_current_state(TASK_INTERRUPTIBLE);
	kfree(kmalloc(8, bug ? GFP_KERNEL : GFP_ATOMIC));
	cond_resched();
	msleep(1);
	kfree(kmalloc(8, GFP_KERNEL));
}

// expect: run --param bug=1 --param variant=10 => warning
// expect: run --param variant=10 => clean
static void deleted_twice(void)
{
	list_add_tail(&object->link, &list);
	if (bug)
		list_del(&object->link);
	else
		list_del_init(&object->link);
	list_del(&object->link);
}

// expect: run --param bug=1 --param variant=11 => warning
// expect: run --param variant=11 => clean
static void entry_on_two_lists(void)
{
	struct list_head second;
	LIST_HEAD(other);

	list_add_rcu(&object->link, &list);
	if (!bug)
		list_del_rcu(&object->link);
	list_add(&object->link, &other);
	list_add_tail(&second, &list);
}

// expect: run --param bug=1 --param variant=12 => rcu-usage
// expect: run --param variant=12 => clean
static void walk_without_its_lock(void)
{
	struct object *each;

	if (!bug)
		mutex_lock(&lock);
	list_for_each_entry_rcu(each, &list, link, lockdep_is_held(&lock))
		pr_info("%s\n", each->name);
	if (!bug)
		mutex_unlock(&lock);
}

static char *shared_name;

static void print_the_name(void)
{
	char *name;

	mutex_lock(&lock);
	name = shared_name;
	if (bug)
		mutex_unlock(&lock);
	pr_info("%d %s\n", 1, name);
	if (!bug)
		mutex_unlock(&lock);
}

static void free_the_name(void)
{
	char *name;

	mutex_lock(&lock);
	name = shared_name;
	shared_name = NULL;
	mutex_unlock(&lock);
	kfree(name);
}

// expect: explore --schedules 300 --param bug=1 --param variant=13 => use-after-free
// expect: explore --schedules 300 --param variant=13 => clean
static void name_freed_while_it_is_printed(void)
{
	shared_name = kstrdup("queue", GFP_KERNEL);
	run_together(print_the_name, free_the_name);
}

// expect: explore --schedules 5 --param bug=1 --param variant=14 => use-after-free, use-after-free
// expect: run --param variant=14 => clean
static void freed_bytes_printed(void)
{
	u8 *address = kzalloc(6, GFP_KERNEL);

	if (bug)
		kfree(address);
	pr_info("%pM\n", address);
	msleep(1);
	print_hex_dump(KERN_INFO, "", DUMP_PREFIX_NONE, 16, 1, address, 6,
		       false);
	if (!bug)
		kfree(address);
}

// expect: run --param bug=1 --param variant=15 => leak
// expect: run --param variant=15 => clean
static void id_left_in_an_idr(void)
{
	int id = idr_alloc(&idr, &idr, 0, 0, GFP_KERNEL);

	if (!bug)
		idr_remove(&idr, id);
}

// Linux needs no memory for low IDs, nor for an entry at index 0.
// expect: run --param bug=1 --param variant=16 => leak, leak
// expect: run --param variant=16 => clean
static void entries_left_behind(void)
{
	ida_alloc_min(&ida, bug ? 63 : 62, GFP_KERNEL);
	xa_store(&array, 0, &array, GFP_KERNEL);
	xa_store(&array, 1, &array, GFP_KERNEL);
	if (!bug)
		xa_erase(&array, 1);
}

static void allocate_an_id(void)
{
	mutex_lock(&lock);
	idr_alloc(&idr, &idr, 1, 0, GFP_KERNEL);
	mutex_unlock(&lock);
}

static void remove_an_id(void)
{
	rcu_read_lock();
	idr_find(&idr, 1);
	rcu_read_unlock();
	if (!bug)
		mutex_lock(&lock);
	idr_remove(&idr, 0);
	if (!bug)
		mutex_unlock(&lock);
}

// expect: explore --schedules 300 --param bug=1 --param variant=17 => data-race, ...
// expect: explore --strategy exhaustive --param bug=1 --param variant=17 => data-race, ...
// expect: explore --check data-race --schedules 300 --param variant=17 => clean
static void idr_changed_without_its_lock(void)
{
	idr_alloc(&idr, &idr, 0, 0, GFP_KERNEL);
	run_together(allocate_an_id, remove_an_id);
	idr_destroy(&idr);
}

static void format_the_name(void)
{
	if (!bug)
		mutex_lock(&lock);
	snprintf(object->name, sizeof(object->name), "q%d", 1);
	if (!bug)
		mutex_unlock(&lock);
}

// expect: explore --check data-race --schedules 50 --param bug=1 --param variant=18 => data-race
// expect: explore --check data-race --schedules 50 --param variant=18 => clean
static void buffer_formatted_by_two(void)
{
	run_together(format_the_name, format_the_name);
}

static struct kmem_cache *cache;

static void free_to_the_cache(struct rcu_head *head)
{
	kfree(container_of(head, struct object, rcu));
}

// expect: explore --schedules 50 --param bug=1 --param variant=19 => leak
// expect: explore --schedules 50 --param variant=19 => clean
static void cache_destroyed_before_a_callback(void)
{
	struct object *one;

	cache = KMEM_CACHE(object, 0);
	one = kmem_cache_alloc(cache, GFP_KERNEL);
	if (bug)
		call_rcu(&one->rcu, free_to_the_cache);
	else
		kfree_rcu(one, rcu);
	kmem_cache_destroy(cache);
	rcu_barrier();
}

// expect: run --param bug=1 --param variant=20 => warning
// expect: run --param variant=20 => clean
static void pinned_lock_released(void)
{
	struct pin_cookie cookie;

	mutex_lock(&lock);
	cookie = lockdep_pin_lock(&lock);
	if (!bug)
		lockdep_unpin_lock(&lock, cookie);
	mutex_unlock(&lock);
}

// expect: run --param bug=1 --param variant=21 => warning
// expect: run --param variant=21 => clean
static void too_many_locks(void)
{
	static struct mutex locks[48];
	int count = ARRAY_SIZE(locks) - !bug;

	for (int i = 0; i < count; i++) {
		mutex_init(&locks[i]);
		WARN_ON(!mutex_trylock(&locks[i]));
	}
	while (count--)
		mutex_unlock(&locks[count]);
}

// expect: run --param bug=1 --param variant=22 => leak
// expect: run --param variant=22 => clean
static void mask_not_freed(void)
{
	cpumask_var_t mask;

	if (zalloc_cpumask_var(&mask, GFP_KERNEL) && !bug)
		free_cpumask_var(mask);
}

static DEFINE_SPINLOCK(count_lock);
static int count;

static void count_a_callback(struct rcu_head *head)
{
	if (!bug)
		spin_lock(&count_lock);
	WRITE_ONCE(count, READ_ONCE(count) + 1);
	if (!bug)
		spin_unlock(&count_lock);
	kfree(head);
}

static void queue_a_callback(void)
{
	call_rcu(kmalloc(sizeof(struct rcu_head), GFP_KERNEL),
		 count_a_callback);
}

// expect: explore --schedules 1000 --param bug=1 --param variant=23 => warning
// expect: explore --schedules 1000 --param variant=23 => clean
static void callbacks_on_two_cpus(void)
{
	run_together(queue_a_callback, queue_a_callback);
	rcu_barrier();
	WARN_ON(READ_ONCE(count) != 2);
}

// expect: explore --schedules 50 --param bug=1 --param variant=24 => sleep-in-atomic
// expect: explore --schedules 50 --param variant=24 => clean
static void yield_when_asked(void)
{
	spin_lock(&count_lock);
	if (need_resched()) {
		if (bug)
			cond_resched();
		else
			cond_resched_lock(&count_lock);
	}
	spin_unlock(&count_lock);
}

static void (*const variants[])(void) = {
	completion_only_reinitialised,
	completion_that_has_moved,
	zeroed_semaphore,
	timer_with_only_a_function,
	zeroed_hrtimer,
	work_full_of_garbage,
	zeroed_work_cancelled,
	destroyed_mutex,
	mutex_in_a_wait_condition,
	allocation_with_a_state_set,
	deleted_twice,
	entry_on_two_lists,
	walk_without_its_lock,
	name_freed_while_it_is_printed,
	freed_bytes_printed,
	id_left_in_an_idr,
	entries_left_behind,
	idr_changed_without_its_lock,
	buffer_formatted_by_two,
	cache_destroyed_before_a_callback,
	pinned_lock_released,
	too_many_locks,
	mask_not_freed,
	callbacks_on_two_cpus,
	yield_when_asked,
};

static int __init test_init(void)
{
	object = kzalloc(sizeof(*object), GFP_KERNEL);
	variants[variant]();
	kfree(object);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
