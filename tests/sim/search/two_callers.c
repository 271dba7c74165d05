// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One faulty line, which each schedule reaches from one of two callers.
#include <linux/module.h>
#include <linux/workqueue.h>

static atomic_t turn;

static noinline void complain(void)
{
	WARN_ON(1);
}

static void in_work(struct work_struct *work)
{
	if (atomic_inc_return(&turn) == 1)
		complain();
}

static DECLARE_WORK(work, in_work);

static int __init in_init(void)
{
	schedule_work(&work);
	if (atomic_inc_return(&turn) == 1)
		complain();
	flush_work(&work);
	return 0;
}
module_init(in_init);

MODULE_LICENSE("Dual BSD/GPL");
