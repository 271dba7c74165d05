// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs `first` to `last` each nest rwlocks of their own at random, as
 * writers and as recursive readers, which is where a cycle is hardest to judge.
 */
#include <linux/bottom_half.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/spinlock.h>

#define PROGRAMS 100
#define LOCKS 5
#define NESTINGS 7

static int first, last = PROGRAMS - 1;
module_param(first, int, 0);
module_param(last, int, 0);

static struct named_lock {
	rwlock_t lock;
	struct lock_class_key key;
	char name[16];
} locks[PROGRAMS][LOCKS];

static u32 below(u64 *state, u32 limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (u32)(*state >> 33) % limit;
}

static void take(rwlock_t *lock, bool writes)
{
	if (writes)
		write_lock(lock);
	else
		read_lock(lock);
}

static void release(rwlock_t *lock, bool writes)
{
	if (writes)
		write_unlock(lock);
	else
		read_unlock(lock);
}

static void run_program(int program)
{
	struct named_lock *own = locks[program];
	u64 state = program;

	for (int i = 0; i < LOCKS; i++) {
		snprintf(own[i].name, sizeof(own[i].name), "%d_%d", program, i);
		rwlock_init(&own[i].lock);
		lockdep_set_class_and_name(&own[i].lock, &own[i].key,
					   own[i].name);
	}
	/* This makes every reader a recursive one. */
	local_bh_disable();
	for (int i = 0; i < NESTINGS; i++) {
		u32 outer = below(&state, LOCKS);
		u32 inner = (outer + 1 + below(&state, LOCKS - 1)) % LOCKS;
		bool outer_writes = below(&state, 3) == 0;
		bool inner_writes = below(&state, 3) == 0;

		take(&own[outer].lock, outer_writes);
		take(&own[inner].lock, inner_writes);
		release(&own[inner].lock, inner_writes);
		release(&own[outer].lock, outer_writes);
	}
	local_bh_enable();
}

static int __init start(void)
{
	if (first < 0 || last >= PROGRAMS)
		return -EINVAL;
	for (int program = first; program <= last; program++)
		run_program(program);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Random nestings of rwlocks");
MODULE_LICENSE("Dual BSD/GPL");
