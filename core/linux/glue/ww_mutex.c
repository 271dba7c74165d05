// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Wound/wait mutexes. Linux sorts the waiters by age, and here they queue as for
 * any mutex. Each thinks again whenever a context takes a lock or is wounded, so
 * no wait that could close a cycle lasts.
 */
#include <linux/sched.h>
#include <linux/ww_mutex.h>

#include "locks.h"

/* A rule of the interface. Linux checks the same ones with DEBUG_MUTEXES. */
#define FORBID(condition, what) \
	WARN((condition) && debug_locks_off(), "a ww_mutex is " what)

/* Guards every lock's `ctx` and every context's `wounded` on real threads. No task is switched under it. */
static bool guard;

static void take_guard(void)
{
	while (__atomic_test_and_set(&guard, __ATOMIC_ACQUIRE))
		__builtin_ia32_pause();
}

static void drop_guard(void)
{
	__atomic_clear(&guard, __ATOMIC_RELEASE);
}

static void set_holder(struct ww_mutex *lock, struct ww_acquire_ctx *context)
{
	take_guard();
	lock->ctx = context;
	drop_guard();
}

/* A context that holds nothing is in nobody's way any more. */
static void heal_if_empty(struct ww_acquire_ctx *context)
{
	if (!context->acquired)
		context->wounded = false;
}

struct attempt {
	struct ww_mutex *lock;
	struct ww_acquire_ctx *context;
};

static enum verbsim_resolve think_again(void *argument)
{
	const struct attempt *attempt = argument;
	struct ww_acquire_ctx *context = attempt->context, *holder;
	enum verbsim_resolve resolve = VERBSIM_WAIT;
	long younger_by;

	if (!context->acquired)
		return VERBSIM_WAIT;
	take_guard();
	holder = attempt->lock->ctx;
	younger_by = holder ? context->stamp - holder->stamp : 0;
	if (context->is_wait_die ? younger_by > 0 : context->wounded) {
		resolve = VERBSIM_BACK_OFF;
	} else if (!context->is_wait_die && younger_by < 0 &&
		   !holder->wounded) {
		holder->wounded = true;
		resolve = VERBSIM_WAIT_AND_ROUSE;
	}
	drop_guard();
	return resolve;
}

static void note_taken(struct ww_mutex *lock, struct ww_acquire_ctx *context)
{
	void *contended = context->contending_lock;

	FORBID(lock->ctx,
	       "taken while it still has a context; was it released with mutex_unlock()?");
	FORBID(context->done_acquire, "taken after ww_acquire_done()");
	FORBID(contended && contended != lock,
	       "taken after -EDEADLK, and it is not the one that gave that error");
	FORBID(contended && context->acquired,
	       "taken after -EDEADLK, before the context has released all others");
	FORBID(context->ww_class != lock->ww_class,
	       "taken with a context of another ww_class");
	context->contending_lock = NULL;
	context->acquired++;
	set_holder(lock, context);
	verbsim_rouse_wary_waiters();
}

/* As with DEBUG_WW_MUTEX_SLOWPATH, a context that holds several locks is told to back off, ever more seldom. */
static bool is_time_for_a_drill(struct ww_acquire_ctx *context)
{
	if (context->acquired < 2 || context->deadlock_inject_countdown--)
		return false;
	context->deadlock_inject_interval = min_t(
		u64, context->deadlock_inject_interval * 7ULL / 2, UINT_MAX);
	context->deadlock_inject_countdown = context->deadlock_inject_interval;
	return true;
}

static int take(struct ww_mutex *lock, struct ww_acquire_ctx *context,
		const struct verbsim_lock_call *call)
{
	int error;

	if (!context)
		return verbsim_sleeping_lock(SLEEPING(&lock->base), call, 0,
					     NULL);
	if (READ_ONCE(lock->ctx) == context) {
		might_sleep();
		return -EALREADY;
	}
	heal_if_empty(context);
	error = verbsim_wary_lock(SLEEPING(&lock->base), call,
				  &context->dep_map, think_again,
				  &(struct attempt){ lock, context });
	if (error == -EDEADLK) {
		FORBID(context->contending_lock,
		       "asked for after -EDEADLK, before the context has backed off");
		context->contending_lock = lock;
	}
	if (error)
		return error;
	note_taken(lock, context);
	if (!is_time_for_a_drill(context))
		return 0;
	context->contending_lock = lock;
	ww_mutex_unlock(lock);
	return -EDEADLK;
}

int ww_mutex_lock(struct ww_mutex *lock, struct ww_acquire_ctx *context)
{
	return take(lock, context,
		    CALL("ww_mutex_lock", false, UNINTERRUPTIBLE));
}

int ww_mutex_lock_interruptible(struct ww_mutex *lock,
				struct ww_acquire_ctx *context)
{
	return take(lock, context,
		    CALL("ww_mutex_lock_interruptible", false, INTERRUPTIBLE));
}

int ww_mutex_trylock(struct ww_mutex *lock, struct ww_acquire_ctx *context)
{
	if (context)
		heal_if_empty(context);
	if (!verbsim_sleeping_trylock(
		    SLEEPING(&lock->base),
		    CALL("ww_mutex_trylock", false, UNINTERRUPTIBLE)))
		return 0;
	if (context)
		note_taken(lock, context);
	return 1;
}

void ww_mutex_unlock(struct ww_mutex *lock)
{
	struct ww_acquire_ctx *context = lock->ctx;

	if (context) {
		FORBID(!context->acquired,
		       "released, but its context holds none");
		context->acquired -= !!context->acquired;
		set_holder(lock, NULL);
	}
	verbsim_sleeping_unlock(
		SLEEPING(&lock->base),
		CALL("ww_mutex_unlock", false, UNINTERRUPTIBLE));
}
