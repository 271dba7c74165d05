// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a module may no longer use once its init function has returned.
#include <linux/delay.h>
#include <linux/module.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

#include "../actors.h"

static int defaults[4] __initdata = { 1, 2, 3, 4 };
static const char *const labels[] __initconst = { "one", "two" };
static const char banner[] __initconst = "loaded";
static int limit __ro_after_init;

static const int *kept_number;
static const char *kept_text;

static void __init sleep_in_init_code(void)
{
	msleep(100);
	pr_info("awake\n");
}

static void __init work_in_init_code(struct work_struct *work)
{
	pr_info("working\n");
}

static struct delayed_work work;

// expect: run --param bug=1 --param variant=0 => use-after-free
// expect: run --param variant=0 => clean
// expect: run --param bug=1 --param variant=1 => use-after-free
// expect: run --param variant=1 => clean
static int __init test_init(void)
{
	limit = defaults[variant % 4];
	pr_info("%s %s\n", banner, labels[bug]);
	kept_number = bug ? defaults : &limit;
	kept_text = bug ? banner : "lasting";
	INIT_DELAYED_WORK(&work, work_in_init_code);
	if (variant == 0) {
		schedule_delayed_work(&work, 1);
		if (!bug)
			flush_delayed_work(&work);
	} else if (variant == 1) {
		start_actor(sleep_in_init_code);
		msleep(bug ? 10 : 200);
	}
	return 0;
}
module_init(test_init);

// expect: run --param bug=1 --param variant=2 => use-after-free
// expect: run --param variant=2 => clean
// expect: explore --schedules 10 --param bug=1 --param variant=3 => use-after-free
// expect: explore --schedules 10 --param variant=3 => clean
// expect: run --param bug=1 --param variant=4 => crash
// expect: run --param variant=4 => clean
static void __exit test_exit(void)
{
	flush_delayed_work(&work);
	if (variant == 1)
		join_actors(1);
	else if (variant == 2)
		pr_info("%d\n", *kept_number);
	else if (variant == 3)
		pr_info("%s\n", kept_text);
	else if (variant == 4 && limit && bug)
		limit = 0;
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
