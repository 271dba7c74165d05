// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Many work items pending at once, on a workqueue that may run them side by side. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static int count = 1000;
module_param(count, int, 0);

static atomic_t done;

static void finish(struct work_struct *work)
{
	kfree(work);
	atomic_inc(&done);
}

static int __init work_init(void)
{
	struct workqueue_struct *queue = alloc_workqueue("items", 0, 0);

	if (!queue)
		return -ENOMEM;
	for (int i = 0; i < count; i++) {
		struct work_struct *work =
			kmalloc(sizeof(*work), GFP_KERNEL | __GFP_NOFAIL);

		INIT_WORK(work, finish);
		queue_work(queue, work);
	}
	destroy_workqueue(queue);
	WARN_ON(atomic_read(&done) != count);
	return 0;
}
module_init(work_init);

MODULE_DESCRIPTION("Scale in work items");
MODULE_LICENSE("GPL");
