// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --param bug=1 => sleep-in-atomic, ...
#include <linux/iopoll.h>
#include <linux/module.h>

static bool bug;
module_param(bug, bool, 0);

static int next(int *reads)
{
	return ++*reads;
}

static int __init iopoll_init(void)
{
	ktime_t start = ktime_get();
	int reads = 0, value;

	WARN_ON(readx_poll_timeout(next, &reads, value, value < 0, 100, 1000) !=
		-ETIMEDOUT);
	WARN_ON(ktime_us_delta(ktime_get(), start) < 1000);
	reads = 0;
	WARN_ON(read_poll_timeout(next, value, value == 3, 100, 0, true,
				  &reads));
	WARN_ON(reads != 3);

	preempt_disable();
	WARN_ON(readx_poll_timeout_atomic(next, &reads, value, value == 5, 1,
					  100));
	WARN_ON(readx_poll_timeout_atomic(next, &reads, value, value < 0, 1,
					  100) != -ETIMEDOUT);
	if (bug)
		WARN_ON(readx_poll_timeout(next, &reads, value, value, 100,
					   1000));
	preempt_enable();
	return 0;
}
module_init(iopoll_init);
MODULE_LICENSE("GPL");
