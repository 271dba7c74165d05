// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --fabric drop=10%,delay=1us-2ms --fabric down=1%:5ms => clean
// expect: run --param freed=1 => use-after-free
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <verbsim/fabric.h>

static bool freed;
module_param(freed, bool, 0);

static DEFINE_SPINLOCK(lock);

static int __init control_init(void)
{
	struct verbsim_fabric_counts *counts;

	counts = kmalloc(sizeof(*counts), GFP_KERNEL);
	if (!counts)
		return -ENOMEM;

	spin_lock_irq(&lock);
	WARN_ON(verbsim_fabric_set("drop=100%,after=2,limit=1"));
	WARN_ON(verbsim_fabric_set("drop=10") != -EINVAL);
	WARN_ON(verbsim_fabric_set(NULL));
	verbsim_fabric_count(counts);
	spin_unlock_irq(&lock);

	WARN_ON(counts->sent || counts->dropped);
	kfree(counts);
	if (freed)
		verbsim_fabric_count(counts);
	return 0;
}
module_init(control_init);

MODULE_LICENSE("GPL");
