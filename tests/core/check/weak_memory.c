// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Lockless idioms, each as it should be and with `bug` taking one barrier out.
// expect: explore --schedules 3000 --param idiom=flag => clean
// expect: explore --schedules 3000 --param idiom=flag --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=flag --param bug=2 => warning
// expect: explore --schedules 3000 --param idiom=flag --param bug=2 --memory-model sc => clean
// expect: explore --schedules 3000 --param idiom=pointer => clean
// expect: explore --schedules 3000 --param idiom=pointer --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=index => clean
// expect: explore --schedules 3000 --param idiom=index --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=dekker => clean
// expect: explore --schedules 3000 --param idiom=dekker --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=bit => clean
// expect: explore --schedules 3000 --param idiom=bit --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=handover => clean
// expect: explore --schedules 3000 --param idiom=handover --param bug=1 => warning
// expect: explore --schedules 3000 --param idiom=sleeper => clean
// expect: explore --schedules 3000 --param idiom=sleeper --param bug=1 => deadlock
// expect: explore --schedules 3000 --param idiom=kernel => clean
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/seqlock.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/wait.h>
#include <linux/wait_bit.h>

static char *idiom = "";
module_param(idiom, charp, 0);
static int bug;
module_param(bug, int, 0);

static DECLARE_COMPLETION(done);
static int data, flag, slots[4], cursor, copied_cursor;
static int wants[2], saw[2];
static int __rcu *published;
static unsigned long bits = 1;
static refcount_t users = REFCOUNT_INIT(2);
static DEFINE_SEQLOCK(pair_lock);
static int pair[2];

static void pass_flag(int side)
{
	if (side == 0) {
		data = 1;
		if (bug != 1)
			smp_wmb();
		WRITE_ONCE(flag, 1);
	} else if (READ_ONCE(flag)) {
		if (bug != 2)
			smp_rmb();
		WARN_ON(data != 1);
	}
}

static noinline int follow(const int *pointer)
{
	return *pointer;
}

static void pass_pointer(int side)
{
	int *pointer;

	if (side == 0) {
		data = 1;
		if (bug)
			RCU_INIT_POINTER(published, &data);
		else
			rcu_assign_pointer(published, &data);
		return;
	}
	rcu_read_lock();
	pointer = rcu_dereference(published);
	WARN_ON(pointer && follow(pointer) != 1);
	rcu_read_unlock();
}

static noinline int read_cursor(void)
{
	return READ_ONCE(cursor);
}

/* The reader has only an address dependency, which goes three ways. */
static void pass_index(int side)
{
	int index;

	if (side == 0) {
		slots[1] = slots[2] = slots[3] = 1;
		if (!bug)
			smp_wmb();
		WRITE_ONCE(cursor, 1);
		return;
	}
	index = READ_ONCE(cursor);
	WARN_ON(index && slots[index] != 1);
	index = read_cursor();
	WARN_ON(index && slots[index + 1] != 1);
	copied_cursor = READ_ONCE(cursor);
	barrier();
	WARN_ON(copied_cursor && slots[copied_cursor + 2] != 1);
}

static void dekker(int side)
{
	WRITE_ONCE(wants[side], 1);
	if (side == 0 || !bug)
		smp_mb();
	saw[side] = READ_ONCE(wants[!side]) ? 1 : -1;
}

static void pass_bit(int side)
{
	if (side == 0) {
		data = 1;
		if (!bug)
			smp_mb__before_atomic();
		clear_bit(0, &bits);
	} else if (!test_bit_acquire(0, &bits)) {
		WARN_ON(data != 1);
	}
}

/* One side gives up a busy bit and looks for a request; the other makes one and tries for the bit. */
static void hand_over(int side)
{
	if (side == 0) {
		clear_bit(0, &bits);
		if (!bug)
			smp_mb__after_atomic();
		saw[0] = READ_ONCE(flag) ? 1 : -1;
	} else {
		WRITE_ONCE(flag, 1);
		smp_mb();
		saw[1] = test_and_set_bit(0, &bits) ? -1 : 1;
	}
}

static void wake_sleeper(int side)
{
	static DECLARE_WAIT_QUEUE_HEAD(queue);

	if (side == 0) {
		WRITE_ONCE(flag, 1);
		if (bug ? waitqueue_active(&queue) : wq_has_sleeper(&queue))
			wake_up(&queue);
	} else {
		wait_event(queue, READ_ONCE(flag));
	}
}

/* Here the order comes from kernel functions, whose accesses have no hooks. */
static void use_kernel_functions(int side)
{
	unsigned int start;
	int difference;

	if (side == 0) {
		write_seqlock(&pair_lock);
		WRITE_ONCE(pair[0], 1);
		WRITE_ONCE(pair[1], 1);
		write_sequnlock(&pair_lock);
		data = 1;
		clear_bit_unlock(0, &bits);
		smp_mb__after_atomic();
		wake_up_bit(&bits, 0);
	} else {
		do {
			start = read_seqbegin(&pair_lock);
			difference = READ_ONCE(pair[0]) - READ_ONCE(pair[1]);
		} while (read_seqretry(&pair_lock, start));
		WARN_ON(difference);
		wait_on_bit(&bits, 0, TASK_UNINTERRUPTIBLE);
		WARN_ON(data != 1);
	}
	slots[side] = 1;
	WARN_ON(refcount_dec_and_test(&users) && slots[!side] != 1);
}

static void (*run_side)(int side);

static int thread(void *side)
{
	run_side((long)side);
	complete(&done);
	return 0;
}

static int __init start(void)
{
	run_side = !strcmp(idiom, "flag")     ? pass_flag :
		   !strcmp(idiom, "pointer")  ? pass_pointer :
		   !strcmp(idiom, "index")    ? pass_index :
		   !strcmp(idiom, "dekker")   ? dekker :
		   !strcmp(idiom, "bit")      ? pass_bit :
		   !strcmp(idiom, "handover") ? hand_over :
		   !strcmp(idiom, "sleeper")  ? wake_sleeper :
						use_kernel_functions;
	for (long side = 0; side < 2; side++)
		kthread_run(thread, (void *)side, "side%ld", side);
	wait_for_completion(&done);
	wait_for_completion(&done);
	WARN_ON(saw[0] < 0 && saw[1] < 0);
	return 0;
}

module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
