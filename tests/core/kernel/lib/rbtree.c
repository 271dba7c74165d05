// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Random changes to a red-black tree, against an array of flags.
// expect: run => clean
// expect: run --param bug=1 => use-after-free ...
#include <linux/module.h>
#include <linux/rbtree.h>
#include <linux/slab.h>

#define KEYS 64

static bool bug;
module_param(bug, bool, 0);

static struct item {
	struct rb_node node;
	int key;
} * items[KEYS];
static struct rb_root root = RB_ROOT;

static int compare(const void *key, const struct rb_node *node)
{
	return *(const int *)key - rb_entry(node, struct item, node)->key;
}

static bool less(struct rb_node *one, const struct rb_node *other)
{
	return compare(&rb_entry(one, struct item, node)->key, other) < 0;
}

static int black_height(struct rb_node *node, struct rb_node *parent)
{
	int height;

	if (!node)
		return 0;
	WARN_ON(rb_parent(node) != parent);
	WARN_ON(__rb_is_red(node) && (!parent || __rb_is_red(parent)));
	height = black_height(node->rb_left, node);
	WARN_ON(height != black_height(node->rb_right, node));
	return height + !__rb_is_red(node);
}

static void check(void)
{
	struct rb_node *node = rb_first(&root), *before = NULL;

	black_height(root.rb_node, NULL);
	for (int key = 0; key < KEYS; key++) {
		if (!items[key])
			continue;
		BUG_ON(node != &items[key]->node || rb_prev(node) != before);
		before = node;
		node = rb_next(node);
	}
	WARN_ON(node || before != rb_last(&root));
}

static int __init start(void)
{
	struct item *item, *next;

	for (int round = 0; round < 2000; round++) {
		const int key = get_random_u32_below(KEYS);

		WARN_ON(rb_find(&key, &root, compare) != (void *)items[key]);
		if (items[key]) {
			if (!bug)
				rb_erase(&items[key]->node, &root);
			kfree(items[key]);
			items[key] = NULL;
		} else {
			items[key] = kmalloc(sizeof(*item), GFP_KERNEL);
			items[key]->key = key;
			rb_add(&items[key]->node, &root, less);
		}
		check();
	}
	rbtree_postorder_for_each_entry_safe(item, next, &root, node)
		kfree(item);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
