// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Starts lib/locking-selftest.c, which is no module, as start_kernel() does. The
 * self-test prints its table in the log, and leaves `debug_locks` 0 if a case
 * did not give the expected result.
 */
#include <linux/debug_locks.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "glue/locks.h"

static int __init start_locking_selftest(void)
{
	bool passed;

	verbsim_readers_are_recursive = &force_read_lock_recursive;
	migrate_disable();
	locking_selftest();
	migrate_enable();
	verbsim_readers_are_recursive = NULL;

	passed = xchg(&debug_locks, 1);
	WARN(!passed, "the locking self-test failed; the log marks the cases");
	return 0;
}
module_init(start_locking_selftest);

static void __exit end_locking_selftest(void)
{
}
module_exit(end_locking_selftest);

MODULE_LICENSE("Dual BSD/GPL");
