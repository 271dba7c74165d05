/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For verbsim's own code, all zeroes is a completion that is not done. */
struct completion {
	unsigned int done;
	struct verbsim_waiters wait;
	/* Its own address, once a module has initialised it. */
	const void *self;
};

void init_completion(struct completion *completion);
void reinit_completion(struct completion *completion);
void complete(struct completion *completion);
void complete_all(struct completion *completion);
bool completion_done(struct completion *completion);
bool try_wait_for_completion(struct completion *completion);

void wait_for_completion(struct completion *completion);
int wait_for_completion_interruptible(struct completion *completion);
int wait_for_completion_killable(struct completion *completion);
int wait_for_completion_state(struct completion *completion,
			      unsigned int state);
unsigned long wait_for_completion_timeout(struct completion *completion,
					  unsigned long timeout);
long wait_for_completion_interruptible_timeout(struct completion *completion,
					       unsigned long timeout);
long wait_for_completion_killable_timeout(struct completion *completion,
					  unsigned long timeout);

#ifdef __cplusplus
}
#endif
