// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A warning under a function of a header, a leak from two callers, and a warning while work is unfinished.
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static char *show = "";
module_param(show, charp, 0);

static DECLARE_COMPLETION(started);
static DECLARE_COMPLETION(complained);

static void complain(struct kref *unused)
{
	WARN_ON(1);
}

static noinline void put_last(void)
{
	struct kref count;

	kref_init(&count);
	kref_put(&count, complain);
}

static noinline void *make(void)
{
	return kmalloc(8, GFP_KERNEL);
}

static noinline void make_one(void)
{
	make();
}

static noinline void make_other(void)
{
	make();
}

static void linger(struct work_struct *work)
{
	complete(&started);
	wait_for_completion(&complained);
}

static DECLARE_WORK(work, linger);

static int __init start(void)
{
	if (!strcmp(show, "leaks")) {
		make_one();
		make_other();
		return 0;
	}
	if (!strcmp(show, "overlap")) {
		schedule_work(&work);
		wait_for_completion(&started);
	}
	put_last();
	complete(&complained);
	flush_work(&work);
	return 0;
}
module_init(start);

static void __exit stop(void)
{
}
module_exit(stop);

MODULE_LICENSE("Dual BSD/GPL");
