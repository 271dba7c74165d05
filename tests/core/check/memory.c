// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Misuse of memory, and faults.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

struct object {
	spinlock_t lock;
	int value;
};

static DEFINE_MUTEX(lock);
static struct object *shared;
static int counter;

// expect: run --param bug=1 --param variant=0 => use-after-free
// expect: run --param variant=0 => clean
static void write_after_free(void)
{
	int *number = kmalloc(sizeof(*number), GFP_KERNEL);

	*number = 1;
	kfree(number);
	if (bug)
		*number = 2;
}

// expect: run --param bug=1 --param variant=1 => use-after-free, ...
// expect: run --param variant=1 => clean
static void lock_after_free(void)
{
	struct object *object = kzalloc(sizeof(*object), GFP_KERNEL);

	spin_lock_init(&object->lock);
	if (bug)
		kfree(object);
	spin_lock(&object->lock);
	spin_unlock(&object->lock);
	if (!bug)
		kfree(object);
}

// expect: run --param bug=1 --param variant=2 => double-free
// expect: run --param variant=2 => clean
static void free_twice(void)
{
	void *memory = kmalloc(8, GFP_KERNEL);

	kfree(memory);
	kfree(bug ? memory : NULL);
}

// expect: run --param bug=1 --param variant=3 => out-of-bounds
// expect: run --param variant=3 => clean
static void one_past_the_end(void)
{
	char *text = kmalloc(13, GFP_KERNEL);

	text[12 + bug] = 0;
	kfree(text);
}

// expect: run --param bug=1 --param variant=4 => out-of-bounds
// expect: run --param variant=4 => clean
static void one_before_the_start(void)
{
	char *text = kmalloc(64, GFP_KERNEL);

	text[-bug] = 0;
	kfree(text);
}

// expect: run --param bug=1 --param variant=5 => out-of-bounds
// expect: run --param variant=5 => clean
static void long_memset(void)
{
	char *text = kmalloc(32, GFP_KERNEL);

	memset(text, 0, 32 + bug);
	kfree(text);
}

static int table[4];

// expect: run --param bug=1 --param variant=6 => out-of-bounds
// expect: run --param variant=6 => clean
static void index_past_a_static_array(void)
{
	table[3 + bug] = counter;
	counter = table[variant % 4];
}

// expect: run --param bug=1 --param variant=7 => leak
// expect: run --param variant=7 => clean
static void forget_to_free(void)
{
	shared = kzalloc(sizeof(*shared), GFP_KERNEL);
	if (!bug)
		kfree(shared);
}

// expect: run --param bug=1 --param variant=8 => warning
// expect: run --param variant=8 => clean
static void wrong_free(void)
{
	void *memory = vmalloc(100);

	if (bug)
		kfree(memory);
	else
		vfree(memory);
}

// expect: run --param bug=1 --param variant=9 => crash
// expect: run --param variant=9 => clean
static void null_pointer(void)
{
	if (bug)
		shared->value = 1;
}

static void (*callback)(void);

// expect: run --param bug=1 --param variant=10 => crash
// expect: run --param variant=10 => clean
static void null_function(void)
{
	WRITE_ONCE(callback, bug ? NULL : null_pointer);
	callback();
}

// expect: run --param bug=1 --param variant=11 => crash
// expect: run --param variant=11 => clean
static void divide_by_zero(void)
{
	counter = variant / (counter + !bug);
}

static int descend(int depth)
{
	return bug || depth < 100 ? descend(depth + 1) + 1 : 0;
}

// expect: run --param bug=1 --param variant=12 => crash
// expect: run --param variant=12 => clean
static void recursion(void)
{
	counter = descend(0);
}

// expect: run --param bug=1 --param variant=13 => warning
// expect: run --param variant=13 => clean
static void uninitialised_lock(void)
{
	shared = kmalloc(sizeof(*shared), GFP_KERNEL);
	if (!bug)
		spin_lock_init(&shared->lock);
	spin_lock(&shared->lock);
	spin_unlock(&shared->lock);
	kfree(shared);
}

static void increment(void)
{
	if (!bug)
		mutex_lock(&lock);
	counter++;
	if (!bug)
		mutex_unlock(&lock);
}

// expect: explore --schedules 300 --param bug=1 --param variant=14 => warning
// expect: explore --schedules 300 --param variant=14 => clean
// expect: explore --schedules 300 --check data-race --param bug=1 --param variant=14 => data-race, ...
// expect: explore --schedules 300 --check data-race --param variant=14 => clean
// expect: explore --strategy exhaustive --param bug=1 --param variant=14 => warning
static void lost_update(void)
{
	run_together(increment, increment);
	WARN_ON(counter != 2);
}

static void publish(void)
{
	WRITE_ONCE(counter, 1);
}

static void peek(void)
{
	WARN_ON(READ_ONCE(counter) > 1);
	WARN_ON(data_race(counter) > 1);
	WARN_ON(bug && counter > 1);
}

// expect: explore --schedules 300 --check data-race --param bug=1 --param variant=15 => data-race
// expect: explore --schedules 300 --check data-race --param variant=15 => clean
// expect: explore --schedules 300 --param bug=1 --param variant=15 => clean
static void marked_accesses(void)
{
	run_together(publish, peek);
}

static void use_object(void)
{
	struct object *object;

	mutex_lock(&lock);
	object = shared;
	if (object && !bug)
		object->value++;
	mutex_unlock(&lock);
	if (object && bug)
		object->value++;
}

static void free_object(void)
{
	struct object *object;

	mutex_lock(&lock);
	object = shared;
	shared = NULL;
	mutex_unlock(&lock);
	kfree(object);
}

// expect: explore --schedules 300 --param bug=1 --param variant=16 => use-after-free
// expect: explore --schedules 300 --param variant=16 => clean
// expect: explore --strategy exhaustive --param bug=1 --param variant=16 => use-after-free
// expect: explore --strategy exhaustive --param variant=16 => clean
static void free_after_the_unlock(void)
{
	shared = kzalloc(sizeof(*shared), GFP_KERNEL);
	run_together(use_object, free_object);
}

static int sleeper(void *unused)
{
	while (!kthread_should_stop())
		msleep(300);
	return 0;
}

// expect: run --param bug=1 --param variant=17 => leak, ...
// expect: run --param variant=17 => clean
static void thread_outlives_the_module(void)
{
	struct task_struct *thread = kthread_run(sleeper, NULL, "sleeper");

	if (!bug)
		kthread_stop(thread);
}

// expect: run --param bug=1 --param variant=18 => incomplete
// expect: run --param variant=18 => clean
static void endless_allocation(void)
{
	do {
		shared = kmalloc(1 << 20, GFP_KERNEL);
	} while (bug);
	kfree(shared);
}

// expect: run --param bug=1 --param variant=19 => use-after-free
// expect: run --param variant=19 => clean
static void pointer_from_before_krealloc(void)
{
	char *small = kmalloc(8, GFP_KERNEL);
	char *large = krealloc(small, 4096, GFP_KERNEL);

	*(bug ? small : large) = 1;
	kfree(large);
}

// expect: run --param bug=1 --param variant=20 => warning
// expect: run --param variant=20 => clean
static void free_to_another_cache(void)
{
	struct kmem_cache *own = KMEM_CACHE(object, 0);
	struct kmem_cache *other = kmem_cache_create("other", 8, 0, 0, NULL);

	kmem_cache_free(bug ? other : own, kmem_cache_zalloc(own, GFP_KERNEL));
	kmem_cache_destroy(other);
	kmem_cache_destroy(own);
}

// expect: run --param bug=1 --param variant=21 => leak
// expect: run --param variant=21 => clean
static void destroy_a_cache_in_use(void)
{
	struct kmem_cache *cache = KMEM_CACHE(object, 0);

	shared = kmem_cache_alloc(cache, GFP_KERNEL);
	if (!bug)
		kmem_cache_free(cache, shared);
	kmem_cache_destroy(cache);
}

static void (*const variants[])(void) = {
	write_after_free,
	lock_after_free,
	free_twice,
	one_past_the_end,
	one_before_the_start,
	long_memset,
	index_past_a_static_array,
	forget_to_free,
	wrong_free,
	null_pointer,
	null_function,
	divide_by_zero,
	recursion,
	uninitialised_lock,
	lost_update,
	marked_accesses,
	free_after_the_unlock,
	thread_outlives_the_module,
	endless_allocation,
	pointer_from_before_krealloc,
	free_to_another_cache,
	destroy_a_cache_in_use,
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
