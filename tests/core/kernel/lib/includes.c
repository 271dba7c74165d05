// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* All but the version comes with module.h, as it does in Linux. */
// expect: run => clean
#include <linux/module.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0) || \
	LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#error not Linux 6.12
#endif

static int depth;
module_param(depth, int, S_IRUGO | S_IWUSR);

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
