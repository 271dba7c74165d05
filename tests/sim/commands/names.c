// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a report calls the user's locks and calls. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

static char *show = "";
module_param(show, charp, 0);

static DEFINE_MUTEX(outer);
static DEFINE_MUTEX(inner);
static DECLARE_COMPLETION(done);

DEFINE_GUARD(own, struct mutex *, mutex_lock(_T), mutex_unlock(_T))

static void guard_both(struct mutex *first, struct mutex *second)
{
	guard(mutex)(first);
	guard(own)(second);
}

static void lock_often(struct mutex *lock)
{
	for (int i = 0; i < 4; i++) {
		guard(mutex)(lock);
	}
}

static int bystander(void *unused)
{
	lock_often(&inner);
	kthread_complete_and_exit(&done, 0);
}

static int __init names_init(void)
{
	if (!strcmp(show, "guard")) {
		guard_both(&outer, &inner);
		guard_both(&inner, &outer);
	} else if (!strcmp(show, "inside")) {
		fs_reclaim_acquire(GFP_KERNEL);
		lock_often(&outer);
		fs_reclaim_release(GFP_KERNEL);
		scoped_guard(mutex, &outer)
			kfree(kmalloc(8, GFP_KERNEL));
	} else {
		kthread_run(bystander, NULL, "bystander");
		lock_often(&outer);
		wait_for_completion(&done);
		WARN_ON(!strcmp(show, "warning"));
	}
	return 0;
}

static void __exit names_exit(void)
{
}

module_init(names_init);
module_exit(names_exit);
MODULE_LICENSE("GPL");
