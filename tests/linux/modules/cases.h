/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A module of several cases. `case=NAME` runs one, and with no name all run. `bug=N` plants a case's Nth bug. */

#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/version.h>

static char *chosen;
module_param_named(case, chosen, charp, 0);
static int bug;
module_param(bug, int, 0);

#define EXPECT(condition) WARN(!(condition), "not so: %s", #condition)

struct test_case {
	const char *name;
	void (*run)(void);
};
#define CASE(function)              \
	{                           \
#function, function \
	}

struct actor {
	void (*act)(long number);
	long number;
	struct completion done;
};

static int run_actor(void *argument)
{
	struct actor *actor = argument;

	actor->act(actor->number);
	kthread_complete_and_exit(&actor->done, 0);
}

/* Runs @act in @count threads at once, and waits for them. */
static __maybe_unused void in_threads(int count, void (*act)(long number))
{
	struct actor actors[3];

	for (int i = 0; i < count; i++) {
		actors[i] = (struct actor){ act, i };
		init_completion(&actors[i].done);
		kthread_run(run_actor, &actors[i], "actor%d", i);
	}
	for (int i = 0; i < count; i++)
		wait_for_completion(&actors[i].done);
}

#define MODULE_OF_CASES(list...)                                         \
	static int __init start(void)                                    \
	{                                                                \
		static const struct test_case cases[] = { list };        \
		int error = -EINVAL;                                     \
                                                                         \
		for (int i = 0; i < ARRAY_SIZE(cases); i++) {            \
			if (!chosen || !strcmp(chosen, cases[i].name)) { \
				cases[i].run();                          \
				error = 0;                               \
			}                                                \
		}                                                        \
		return error;                                            \
	}                                                                \
	static void __exit stop(void)                                    \
	{                                                                \
	}                                                                \
	module_init(start);                                              \
	module_exit(stop);                                               \
	MODULE_LICENSE("Dual BSD/GPL")
