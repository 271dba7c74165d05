/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>
#include <linux/kthread.h>

static DECLARE_COMPLETION(actor_done);

static inline int actor_main(void *function)
{
	((void (*)(void))function)();
	kthread_complete_and_exit(&actor_done, 0);
}

#define start_actor(function) kthread_run(actor_main, function, #function)

static inline void join_actors(int count)
{
	while (count--)
		wait_for_completion(&actor_done);
}

#define run_together(one, other) \
	(start_actor(one), start_actor(other), join_actors(2))
