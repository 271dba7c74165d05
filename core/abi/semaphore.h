/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

struct semaphore {
	unsigned int count;
	struct verbsim_waiters wait_list;
	/* Its own address, once it has been initialised. */
	const void *self;
};

void sema_init(struct semaphore *sem, int count);
void down(struct semaphore *sem);
int down_interruptible(struct semaphore *sem);
int down_killable(struct semaphore *sem);
int down_timeout(struct semaphore *sem, long timeout);
/* 0 for success, unlike the other trylocks. */
int down_trylock(struct semaphore *sem);
void up(struct semaphore *sem);

#ifdef __cplusplus
}
#endif
