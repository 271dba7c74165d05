// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Misuse of variables on stacks, and of static ones.
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static noinline void fill(u8 *bytes, int first, int end)
{
	while (first < end)
		bytes[first++] = 1;
}

static noinline void fill_from_below(u8 *bytes, int first, int end)
{
	u8 own[8];

	fill(own, 0, sizeof(own));
	fill(bytes, first, end);
}

// expect: run --param bug=1 --param variant=0 => out-of-bounds
// expect: run --engine threaded --param bug=1 --param variant=0 => out-of-bounds
// expect: run --param variant=0 => clean
static void past_an_outer_frames_array(void)
{
	u8 before[32], array[32], after[32];

	fill(before, 0, sizeof(before));
	fill(after, 0, sizeof(after));
	fill_from_below(array, 0, sizeof(array) + bug);
}

// expect: run --param bug=1 --param variant=1 => out-of-bounds
// expect: run --param variant=1 => clean
static void before_an_array(void)
{
	u8 array[5];

	fill(array, -bug, sizeof(array));
}

// expect: run --param bug=1 --param variant=2 => out-of-bounds
// expect: run --param variant=2 => clean
static void long_copy_to_the_stack(void)
{
	static const char text[4096];
	char name[16];

	memcpy(name, text, bug ? sizeof(text) : sizeof(name));
}

// expect: run --param bug=1 --param variant=3 => out-of-bounds
// expect: run --param variant=3 => clean
static void bitmap_that_is_too_narrow(void)
{
	u32 narrow = 0;
	unsigned long wide = 0;

	set_bit(1, bug ? (unsigned long *)&narrow : &wide);
}

// expect: run --param bug=1 --param variant=4 => out-of-bounds
// expect: run --param variant=4 => clean
static void format_too_much(void)
{
	char name[8];

	sprintf(name, "queue%d", bug ? 100 : 10);
}

static u8 *lent;

static void fill_what_was_lent(void)
{
	fill(lent, 0, 24 + bug);
}

// expect: run --param bug=1 --param variant=5 => out-of-bounds
// expect: run --param variant=5 => clean
static void past_another_tasks_array(void)
{
	u8 reply[24];

	lent = reply;
	start_actor(fill_what_was_lent);
	join_actors(1);
}

// expect: run --param bug=1 --param variant=6 => out-of-bounds
// expect: run --param variant=6 => clean
static void past_a_static_array(void)
{
	static u8 first[13], second[16];

	fill(second, 0, sizeof(second));
	fill(first, 0, sizeof(first) + bug);
}

// expect: run --param bug=1 --param variant=7 => out-of-bounds
// expect: run --param variant=7 => clean
static void long_copy_of_a_constant(void)
{
	static const u32 table[16] = { 1, 2, 3 };

	kfree(kmemdup(table, sizeof(table) << bug, GFP_KERNEL));
}

static noinline void use_a_frame_of_6_kib(int depth)
{
	u8 buffer[6 * SZ_1K];

	fill(buffer, 0, 1);
	if (depth > 1)
		use_a_frame_of_6_kib(depth - 1);
}

// expect: run --param bug=1 --param variant=8 => crash
// expect: run --param variant=8 => clean
static void frames_that_add_up(void)
{
	use_a_frame_of_6_kib(2 + bug);
}

static noinline int ping(int depth);

static noinline int pong(int depth)
{
	return depth ? 2 * ping(depth - 1) + 1 : 0;
}

static noinline int ping(int depth)
{
	return depth ? pong(depth - 1) / 3 : 0;
}

// expect: run --param bug=1 --param variant=9 => crash
// expect: run --param variant=9 => clean
static void deep_recursion(void)
{
	pr_info("%d\n", ping(bug ? 1500 : 200));
}

// expect: run --param variant=10 => clean
static void scopes_that_share_memory(void)
{
	{
		u8 one[10 * SZ_1K];

		fill(one, 0, 1);
	}
	{
		u8 other[10 * SZ_1K];

		fill(other, 0, 1);
	}
}

static void idle_work(struct work_struct *work)
{
}

static noinline void queue_from_a_frame(void)
{
	struct delayed_work work;

	INIT_DELAYED_WORK_ONSTACK(&work, idle_work);
	schedule_delayed_work(&work, HZ);
	if (!bug)
		cancel_delayed_work_sync(&work);
}

// expect: run --param bug=1 --param variant=11 => use-after-free
// expect: run --engine threaded --param bug=1 --param variant=11 => use-after-free
// expect: run --param variant=11 => clean
static void work_in_a_dead_frame(void)
{
	queue_from_a_frame();
}

static enum hrtimer_restart idle_hrtimer(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static __always_inline void arm_from_an_inlined_frame(void)
{
	struct hrtimer timer;

	hrtimer_init_on_stack(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer.function = idle_hrtimer;
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL);
	if (!bug)
		hrtimer_cancel(&timer);
}

// expect: run --param bug=1 --param variant=12 => use-after-free
// expect: run --param variant=12 => clean
static void hrtimer_in_a_dead_scope(void)
{
	arm_from_an_inlined_frame();
	msleep(10);
	if (variant == 12)
		pr_info("slept\n");
}

static void idle_tasklet(struct tasklet_struct *tasklet)
{
}

// expect: explore --schedules 50 --param bug=1 --param variant=13 => use-after-free
// expect: explore --schedules 50 --param variant=13 => clean
static void tasklet_in_a_dead_frame(void)
{
	struct tasklet_struct tasklet;

	tasklet_setup(&tasklet, idle_tasklet);
	tasklet_schedule(&tasklet);
	if (!bug)
		tasklet_kill(&tasklet);
}

static void idle_timer(struct timer_list *timer)
{
}

static void arm_and_exit(void)
{
	struct timer_list timer;

	timer_setup_on_stack(&timer, idle_timer, 0);
	mod_timer(&timer, jiffies + HZ);
	if (!bug)
		timer_delete_sync(&timer);
	kthread_complete_and_exit(&actor_done, 0);
}

// expect: run --param bug=1 --param variant=14 => use-after-free
// expect: run --param variant=14 => clean
static void timer_on_the_stack_of_a_thread_that_ends(void)
{
	start_actor(arm_and_exit);
	join_actors(1);
}

static struct completion *awaited;

static void reply_late(void)
{
	msleep(100);
	complete(awaited);
}

static noinline void request(void)
{
	DECLARE_COMPLETION_ONSTACK(done);

	awaited = &done;
	start_actor(reply_late);
	if (!wait_for_completion_timeout(&done, 1) && !bug)
		wait_for_completion(&done);
}

// expect: run --param bug=1 --param variant=15 => use-after-free
// expect: run --param variant=15 => clean
static void completion_in_a_dead_frame(void)
{
	request();
	join_actors(1);
}

// expect: run --param bug=1 --param variant=16 => use-after-free
// expect: run --param variant=16 => clean
static void completion_of_a_thread_that_has_ended(void)
{
	start_actor(request);
	join_actors(2);
}

static noinline void lend_a_local(void)
{
	static u8 lasting[24];
	u8 local[24];

	lent = bug ? local : lasting;
}

// expect: run --param bug=1 --param variant=17 => use-after-free
// expect: run --param variant=17 => clean
static void local_after_its_return(void)
{
	lend_a_local();
	*lent = 1;
}

struct wide {
	u8 bytes[24];
} __aligned(64);

// expect: run --param variant=18 => clean
static void variable_with_a_wide_alignment(void)
{
	struct wide reply;

	WARN_ON((unsigned long)&reply % 64);
	lent = reply.bytes;
	start_actor(fill_what_was_lent);
	join_actors(1);
}

static void (*const variants[])(void) = {
	past_an_outer_frames_array,
	before_an_array,
	long_copy_to_the_stack,
	bitmap_that_is_too_narrow,
	format_too_much,
	past_another_tasks_array,
	past_a_static_array,
	long_copy_of_a_constant,
	frames_that_add_up,
	deep_recursion,
	scopes_that_share_memory,
	work_in_a_dead_frame,
	hrtimer_in_a_dead_scope,
	tasklet_in_a_dead_frame,
	timer_on_the_stack_of_a_thread_that_ends,
	completion_in_a_dead_frame,
	completion_of_a_thread_that_has_ended,
	local_after_its_return,
	variable_with_a_wide_alignment,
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
