// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Many lock classes. Each nests under one common lock, under its parent in a
 * tree, and under its neighbour, which makes one chain through them all.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

static int count = 5000;
module_param(count, int, 0);

static DEFINE_MUTEX(common);

struct entry {
	struct mutex lock;
	struct lock_class_key key;
};

static void nest(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static int __init classes_init(void)
{
	struct entry *entries = kvcalloc(count, sizeof(*entries), GFP_KERNEL);

	if (!entries)
		return -ENOMEM;
	for (int i = 0; i < count; i++) {
		lockdep_register_key(&entries[i].key);
		__mutex_init(&entries[i].lock, "entry", &entries[i].key);
		nest(&common, &entries[i].lock);
	}
	for (int i = 1; i < count; i++)
		nest(&entries[(i - 1) / 2].lock, &entries[i].lock);
	for (int i = count - 1; i > 0; i--)
		nest(&entries[i - 1].lock, &entries[i].lock);
	for (int i = 0; i < count; i++)
		lockdep_unregister_key(&entries[i].key);
	kvfree(entries);
	return 0;
}
module_init(classes_init);

MODULE_DESCRIPTION("Scale in lock classes");
MODULE_LICENSE("GPL");
