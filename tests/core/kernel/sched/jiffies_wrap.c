// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: explore --schedules 100 => clean
// expect: explore --schedules 100 --param bug=1 => warning
#include <linux/delay.h>
#include <linux/jiffies.h>
#include <linux/module.h>

static bool bug;
module_param(bug, bool, 0);

static int __init start(void)
{
	const u64 started = get_jiffies_64();
	const unsigned long deadline = jiffies + HZ / 10;

	while (bug ? jiffies < deadline : time_before(jiffies, deadline))
		msleep(20);
	WARN_ON(get_jiffies_64() - started < HZ / 10);
	return 0;
}

module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
