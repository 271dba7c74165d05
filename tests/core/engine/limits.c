// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A module that runs away ends as a finding, or as incomplete at a limit, in both engines.
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static DECLARE_COMPLETION(finish);
static int counter;

static void empty_loop(void)
{
	if (bug)
		for (;;)
			;
}

// expect: explore --schedules 5 --param bug=1 --param variant=0 => livelock
// expect: run --engine threaded --param bug=1 --param variant=0 => livelock
// expect: run --engine threaded --param variant=0 => clean
static void two_empty_loops(void)
{
	run_together(empty_loop, empty_loop);
}

static int descend(int depth)
{
	return bug || depth < 100 ? descend(depth + 1) + 1 : 0;
}

// expect: explore --schedules 5 --param bug=1 --param variant=1 => crash
// expect: run --engine threaded --param bug=1 --param variant=1 => crash
// expect: run --engine threaded --param variant=1 => clean
static void recursion(void)
{
	counter = descend(0);
}

// expect: run --engine threaded --param bug=1 --param variant=2 => incomplete
// expect: run --engine threaded --param variant=2 => clean
static void endless_allocation(void)
{
	void *memory;

	do {
		memory = kmalloc(1 << 20, GFP_KERNEL);
	} while (bug);
	kfree(memory);
}

static void wait_to_finish(void)
{
	wait_for_completion(&finish);
}

// expect: run --param bug=1 --param variant=3 => incomplete
// expect: run --param variant=3 => clean
// expect: run --engine threaded --param variant=3 => clean
static void endless_spawning(void)
{
	for (int i = 0; bug || i < 100; i++)
		start_actor(wait_to_finish);
	complete_all(&finish);
	join_actors(100);
}

/* It touches no memory, so no hook tells it that the run is over. */
static void count_in_a_register(void)
{
	for (unsigned long i = 0; i < ULONG_MAX; i++)
		asm volatile("" : "+r"(i));
}

// expect: run --engine threaded --param variant=4 => crash
static void crash_beside_a_loop(void)
{
	start_actor(count_in_a_register);
	BUG();
}

/* Next to none of its time is spent in the module's own code. */
// expect: run --param bug=1 --param variant=5 => incomplete
// expect: run --param variant=5 => clean
static void endless_printing(void)
{
	if (bug)
		for (;;)
			dump_stack();
	dump_stack();
}

static void (*const variants[])(void) = {
	two_empty_loops,  recursion,	       endless_allocation,
	endless_spawning, crash_beside_a_loop, endless_printing,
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
