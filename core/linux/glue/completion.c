// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The simulated kernel's completion fits at the start of Linux's, whose own queue then only shows that it was set up. */
#include <linux/completion.h>

#include "glue.h"

static_assert(offsetof(struct completion, wait.lock.raw_lock) == 8);

/* Linux's inline code cannot leave the mark that the simulated kernel looks for, which is the completion's own address. */
static struct completion *checked(struct completion *completion)
{
	if (completion->wait.task_list.next == &completion->wait.task_list)
		completion->wait.lock.raw_lock.words[3] =
			(unsigned long)completion;
	return completion;
}

#define DEFINE_CALL(type, name)                         \
	SIMULATED(type, name, struct completion *);     \
	type name(struct completion *completion)        \
	{                                               \
		return sim_##name(checked(completion)); \
	}
#define DEFINE_CALL_WITH(type, name, argument_type)                      \
	SIMULATED(type, name, struct completion *, argument_type);       \
	type name(struct completion *completion, argument_type argument) \
	{                                                                \
		return sim_##name(checked(completion), argument);        \
	}

DEFINE_CALL(void, complete)
DEFINE_CALL(void, complete_all)
DEFINE_CALL(bool, completion_done)
DEFINE_CALL(bool, try_wait_for_completion)
DEFINE_CALL(void, wait_for_completion)
DEFINE_CALL(int, wait_for_completion_interruptible)
DEFINE_CALL(int, wait_for_completion_killable)
DEFINE_CALL_WITH(int, wait_for_completion_state, unsigned int)
DEFINE_CALL_WITH(unsigned long, wait_for_completion_timeout, unsigned long)
DEFINE_CALL_WITH(long, wait_for_completion_interruptible_timeout, unsigned long)
DEFINE_CALL_WITH(long, wait_for_completion_killable_timeout, unsigned long)
ALIAS(wait_for_completion_io, wait_for_completion);
ALIAS(wait_for_completion_io_timeout, wait_for_completion_timeout);
