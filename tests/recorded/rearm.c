// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Linux's lockdep turns itself off after one report. This turns it on again. */
#include <linux/debug_locks.h>
#include <linux/module.h>

static int __init start(void)
{
	debug_locks = 1;
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Turns lockdep on again");
MODULE_LICENSE("Dual BSD/GPL");
