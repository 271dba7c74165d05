// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Everything here comes with the one header, as it does in Linux. */
// expect: run => clean
#include <linux/module.h>

static DEFINE_MUTEX(lock);
static DECLARE_RWSEM(semaphore);
static DEFINE_XARRAY(table);
static DEFINE_IDA(ids);
static LLIST_HEAD(queue);
static struct kref users = KREF_INIT(1);
static struct timer_list timer;
DEFINE_STATIC_SRCU(readers);

static void look(struct work_struct *work)
{
	guard(mutex)(&lock);
	guard(rwsem_read)(&semaphore);
	WARN_ON(!xa_empty(&table) || !ida_is_empty(&ids) ||
		!llist_empty(&queue));
	WARN_ON(kref_read(&users) != 1 || timer_pending(&timer));
	synchronize_srcu(&readers);
}
static DECLARE_WORK(work, look);

static int __init includes_init(void)
{
	timer_setup(&timer, NULL, 0);
	schedule_work(&work);
	flush_work(&work);
	return 0;
}
module_init(includes_init);
MODULE_LICENSE("GPL");
