// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The locks and the annotations that only a tree's headers have.
//
// with a tree: explore --schedules 200 => clean
// with a tree: run --engine threaded => clean
// with a tree: run --param case=wait_die --param bug=1 => warning, ...
// with a tree: explore --param case=wound_wait --param bug=2 => recursive-locking, ...
// with a tree: run --param case=rt_mutexes --param bug=1 => circular-locking
// with a tree: explore --param case=percpu_rwsem --param bug=1 => warning
// with a tree: run --param case=percpu_rwsem --param bug=2 => circular-locking
// with a tree: run --param case=local_locks --param bug=1 => irq-inconsistent
// with a tree: run --param case=downgrades --param bug=1 => assert-held
// with a tree: run --param case=freed_locks --param bug=1 => held-lock-freed
// with a tree since 6.5: run --param case=comparisons --param bug=1 => recursive-locking
// with a tree since 6.5: run --param case=wait_overrides --param bug=1 => invalid-wait-context
// with a tree since 6.11: run --param case=untracked --param bug=1 => circular-locking
#include <linux/local_lock.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/ww_mutex.h>

#include "cases.h"

static DEFINE_MUTEX(mutex);

enum { ACCOUNTS = 3 };
static struct ww_class *class;
static struct account {
	struct ww_mutex lock;
	int visits;
} accounts[ACCOUNTS];

static void release(unsigned long held)
{
	int i;

	for_each_set_bit(i, &held, ACCOUNTS)
		ww_mutex_unlock(&accounts[i].lock);
}

/* Each actor takes all the locks, and starts from another. */
static void visit_all(long first)
{
	struct ww_acquire_ctx context;
	unsigned long held = 0;

	ww_acquire_init(&context, class);
	for (int turn = first; held != BIT(ACCOUNTS) - 1; turn++) {
		int i = turn % ACCOUNTS;
		int error = held & BIT(i) && bug ?
				    -EALREADY :
				    ww_mutex_lock(&accounts[i].lock,
						  bug == 2 ? NULL : &context);

		EXPECT((error == -EALREADY) == !!(held & BIT(i)));
		if (error == -EDEADLK) {
			if (bug != 1) {
				release(held);
				held = 0;
			}
			ww_mutex_lock_slow(&accounts[i].lock, &context);
		}
		held |= BIT(i);
	}
	ww_acquire_done(&context);
	for (int i = 0; i < ACCOUNTS; i++)
		accounts[i].visits++;
	release(held);
	ww_acquire_fini(&context);
}

static void visit_under(struct ww_class *chosen_class)
{
	/* With bug 1 nothing contends, and only the drill of DEBUG_WW_MUTEX_SLOWPATH makes a context back off. */
	int actors = bug == 1 ? 1 : 3;

	class = chosen_class;
	for (int i = 0; i < ACCOUNTS; i++) {
		ww_mutex_init(&accounts[i].lock, class);
		accounts[i].visits = 0;
	}
	in_threads(actors, visit_all);
	for (int i = 0; i < ACCOUNTS; i++)
		EXPECT(accounts[i].visits == actors &&
		       !ww_mutex_is_locked(&accounts[i].lock));
}

static void wait_die(void)
{
	static DEFINE_WD_CLASS(dying);

	visit_under(&dying);
}

static void wound_wait(void)
{
	static DEFINE_WW_CLASS(wounding);

	visit_under(&wounding);
}

static DEFINE_RT_MUTEX(rt_mutex);
static int count;

static void count_under_rt_mutex(long number)
{
	rt_mutex_lock(&rt_mutex);
	EXPECT(!rt_mutex_trylock(&rt_mutex) &&
	       rt_mutex_base_is_locked(&rt_mutex.rtmutex));
	mutex_lock(&mutex);
	mutex_unlock(&mutex);
	count++;
	rt_mutex_unlock(&rt_mutex);
}

static void rt_mutexes(void)
{
	in_threads(2, count_under_rt_mutex);
	EXPECT(count == 2 && !rt_mutex_base_is_locked(&rt_mutex.rtmutex));
	if (bug) {
		mutex_lock(&mutex);
		EXPECT(!rt_mutex_lock_interruptible(&rt_mutex));
		rt_mutex_unlock(&rt_mutex);
		mutex_unlock(&mutex);
	}
}

DEFINE_STATIC_PERCPU_RWSEM(gate);
static bool changing;

static void pass_gate(long writes)
{
	if (writes && bug != 1)
		percpu_down_write(&gate);
	else
		percpu_down_read(&gate);
	EXPECT(!READ_ONCE(changing));
	mutex_lock(&mutex);
	mutex_unlock(&mutex);
	if (writes) {
		WRITE_ONCE(changing, true);
		WRITE_ONCE(changing, false);
	}
	if (writes && bug != 1)
		percpu_up_write(&gate);
	else
		percpu_up_read(&gate);
}

static void percpu_rwsem(void)
{
	struct percpu_rw_semaphore other;

	in_threads(2, pass_gate);
	EXPECT(!percpu_init_rwsem(&other));
	mutex_lock(&mutex);
	percpu_down_read(bug == 2 ? &gate : &other);
	percpu_up_read(bug == 2 ? &gate : &other);
	mutex_unlock(&mutex);
	percpu_free_rwsem(&other);
	/* A writer leaves a callback behind. */
	rcu_barrier();
}

struct tally {
	local_lock_t lock;
	int count;
};
static DEFINE_PER_CPU(struct tally, tally) = { INIT_LOCAL_LOCK(lock) };

static void tally_with_interrupts_off(void *unused)
{
	unsigned long flags;

	local_lock_irqsave(&tally.lock, flags);
	this_cpu_ptr(&tally)->count++;
	local_unlock_irqrestore(&tally.lock, flags);
}

static void local_locks(void)
{
	/* Every CPU's copy of the lock is of one class. */
	migrate_disable();
	smp_call_function(tally_with_interrupts_off, NULL, true);
	tally_with_interrupts_off(NULL);
	if (bug) {
		local_lock(&tally.lock);
		local_unlock(&tally.lock);
	}
	migrate_enable();
	EXPECT(per_cpu(tally, 0).count == 1 && per_cpu(tally, 1).count == 1);
}

static struct lock_class_key key;
static struct annotated {
	struct lockdep_map dep_map;
} annotated = { STATIC_LOCKDEP_MAP_INIT("annotated", &key) };

static void downgrades(void)
{
	lock_map_acquire(&annotated.dep_map);
	if (!bug)
		lock_downgrade(&annotated.dep_map, _THIS_IP_);
	lockdep_assert_held_read(&annotated);
	lock_map_release(&annotated.dep_map);
}

static void freed_locks(void)
{
	lock_map_acquire(&annotated.dep_map);
	debug_check_no_locks_freed(&annotated + !bug, sizeof(annotated));
	lock_map_release(&annotated.dep_map);
}

#ifdef lock_set_cmp_fn
static int by_address(const struct lockdep_map *one,
		      const struct lockdep_map *other)
{
	return (one > other) - (one < other);
}
#endif

static void comparisons(void)
{
#ifdef lock_set_cmp_fn
	struct mutex pair[2];

	for (int i = 0; i < 2; i++) {
		mutex_init(&pair[i]);
		lock_set_cmp_fn(&pair[i], by_address, NULL);
	}
	for (int first = 0; first <= bug; first++) {
		mutex_lock(&pair[first]);
		mutex_lock(&pair[!first]);
		mutex_unlock(&pair[first]);
		mutex_unlock(&pair[!first]);
	}
#endif
}

static void wait_overrides(void)
{
#ifdef DEFINE_WAIT_OVERRIDE_MAP
	static DEFINE_WAIT_OVERRIDE_MAP(override, LD_WAIT_SLEEP);
	static struct lockdep_map sleeper = { .name = "sleeper",
					      .wait_type_inner =
						      LD_WAIT_SLEEP };
	static DEFINE_SPINLOCK(spinlock);

	spin_lock(&spinlock);
	if (!bug)
		lock_map_acquire_try(&override);
	lock_map_acquire(&sleeper);
	lock_map_release(&sleeper);
	if (!bug)
		lock_map_release(&override);
	spin_unlock(&spinlock);
#endif
}

static void untracked(void)
{
#ifdef lockdep_set_notrack_class
	struct mutex unseen;

	mutex_init(&unseen);
	if (!bug)
		lockdep_set_notrack_class(&unseen);
	mutex_lock(&unseen);
	EXPECT(lockdep_depth(current) == bug && !mutex_trylock(&unseen));
	mutex_lock(&mutex);
	mutex_unlock(&unseen);
	mutex_lock(&unseen);
	mutex_unlock(&unseen);
	mutex_unlock(&mutex);
#endif
}

MODULE_OF_CASES(CASE(wait_die), CASE(wound_wait), CASE(rt_mutexes),
		CASE(percpu_rwsem), CASE(local_locks), CASE(downgrades),
		CASE(freed_locks), CASE(comparisons), CASE(wait_overrides),
		CASE(untracked));
