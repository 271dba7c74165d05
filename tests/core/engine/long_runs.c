// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What takes long but ends is clean, and a limit of verbsim's is never the module's fault.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timer.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

static DECLARE_COMPLETION(day_over);
static int minutes;

static void tick(struct timer_list *timer)
{
	if (++minutes == 24 * 60 && !bug)
		complete(&day_over);
	else
		mod_timer(timer, jiffies + 60 * HZ);
}

static DEFINE_TIMER(clock, tick);

// expect: run --param variant=0 --param bug=1 => deadlock
// expect: run --param variant=0 => clean
// expect: run --param variant=0 --max-steps 1000 => incomplete
static void day_of_timers(void)
{
	mod_timer(&clock, jiffies + 60 * HZ);
	wait_for_completion(&day_over);
	del_timer_sync(&clock);
}

// expect: run --param variant=1 => clean
// expect: run --param variant=1 --max-steps 1000 => incomplete
// expect: explore --param variant=1 --max-steps 1000 => incomplete
static void polling(void)
{
	unsigned long deadline = jiffies + HZ;

	while (time_before(jiffies, deadline))
		usleep_range(10, 20);
}

struct table {
	struct rcu_head rcu;
};

static atomic_t live_tables;

static void free_table(struct rcu_head *rcu)
{
	for (int i = 0; i < 8; i++)
		WRITE_ONCE(minutes, i);
	atomic_dec(&live_tables);
	kfree(container_of(rcu, struct table, rcu));
}

// expect: explore --schedules 4 --param variant=2 => clean
static void callbacks_keep_up(void)
{
	for (int i = 0; i < 3000; i++) {
		struct table *table = kmalloc(sizeof(*table), GFP_KERNEL);

		WARN_ON(atomic_inc_return(&live_tables) > 1000);
		call_rcu(&table->rcu, free_table);
	}
	rcu_barrier();
}

// expect: run --param variant=3 => clean
// expect: run --param variant=3 --param bug=1 => incomplete
static void allocating_until_that_fails(void)
{
	void **taken = NULL, **block;

	while ((block = kmalloc(SZ_4M,
				GFP_KERNEL | (bug ? __GFP_NOFAIL : 0)))) {
		*block = taken;
		taken = block;
	}
	for (; taken; taken = block) {
		block = *taken;
		kfree(taken);
	}
}

static void (*const variants[])(void) = {
	day_of_timers,
	polling,
	callbacks_keep_up,
	allocating_until_that_fails,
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
