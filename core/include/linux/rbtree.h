/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Red-black trees. They are compiled into the module, so that the checkers see
 * each access to a node.
 */

#include <linux/container_of.h>
#include <linux/rcupdate.h>
#include <linux/types.h>

struct rb_node {
	/* The lowest bit is set in a black node. */
	unsigned long __rb_parent_color;
	struct rb_node *rb_right;
	struct rb_node *rb_left;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct rb_root_cached {
	struct rb_root rb_root;
	struct rb_node *rb_leftmost;
};

#define RB_ROOT ((struct rb_root){ NULL })
#define RB_ROOT_CACHED ((struct rb_root_cached){ { NULL }, NULL })
#define RB_EMPTY_ROOT(root) (!READ_ONCE((root)->rb_node))
#define RB_EMPTY_NODE(node) ((node)->__rb_parent_color == (unsigned long)(node))
#define RB_CLEAR_NODE(node) ((node)->__rb_parent_color = (unsigned long)(node))

#define rb_parent(node) ((struct rb_node *)((node)->__rb_parent_color & ~3UL))
#define rb_entry(node, type, member) container_of(node, type, member)
#define rb_entry_safe(node, type, member)                         \
	({                                                        \
		struct rb_node *__found = (node);                 \
		__found ? rb_entry(__found, type, member) : NULL; \
	})

#define __rb_child(node, right) \
	(*((right) ? &(node)->rb_right : &(node)->rb_left))
#define __rb_is_red(node) ((node) && !((node)->__rb_parent_color & 1))

static inline void __rb_paint(struct rb_node *node, bool red)
{
	node->__rb_parent_color = (unsigned long)rb_parent(node) | !red;
}

static inline void __rb_adopt(struct rb_node *parent, struct rb_node *child)
{
	if (child)
		child->__rb_parent_color =
			(unsigned long)parent | (child->__rb_parent_color & 1);
}

/* Hangs @replacement, which may be NULL, where @node hangs. */
static inline void __rb_transplant(struct rb_root *root, struct rb_node *node,
				   struct rb_node *replacement)
{
	struct rb_node *parent = rb_parent(node);

	if (parent)
		__rb_child(parent, parent->rb_right == node) = replacement;
	else
		WRITE_ONCE(root->rb_node, replacement);
	__rb_adopt(parent, replacement);
}

/* Rotates @node into its parent's place. */
static inline void __rb_lift(struct rb_root *root, struct rb_node *node)
{
	struct rb_node *parent = rb_parent(node);
	const bool right = parent->rb_right == node;

	__rb_child(parent, right) = __rb_child(node, !right);
	__rb_adopt(parent, __rb_child(node, !right));
	__rb_transplant(root, parent, node);
	__rb_child(node, !right) = parent;
	__rb_adopt(node, parent);
}

static inline struct rb_node *__rb_end(struct rb_node *node, bool right)
{
	while (node && __rb_child(node, right))
		node = __rb_child(node, right);
	return node;
}

static inline struct rb_node *__rb_step(const struct rb_node *node, bool right)
{
	struct rb_node *parent;

	if (RB_EMPTY_NODE(node))
		return NULL;
	if (__rb_child(node, right))
		return __rb_end(__rb_child(node, right), !right);
	while ((parent = rb_parent(node)) && __rb_child(parent, right) == node)
		node = parent;
	return parent;
}

#define rb_first(root) __rb_end((root)->rb_node, false)
#define rb_last(root) __rb_end((root)->rb_node, true)
#define rb_next(node) __rb_step(node, true)
#define rb_prev(node) __rb_step(node, false)

static inline void rb_link_node(struct rb_node *node, struct rb_node *parent,
				struct rb_node **link)
{
	*node = (struct rb_node){ (unsigned long)parent };
	*link = node;
}

static inline void rb_insert_color(struct rb_node *node, struct rb_root *root)
{
	struct rb_node *parent;

	while (parent = rb_parent(node), __rb_is_red(parent)) {
		struct rb_node *grandparent = rb_parent(parent);
		const bool right = grandparent->rb_right == parent;
		struct rb_node *uncle = __rb_child(grandparent, !right);

		__rb_paint(grandparent, true);
		if (!__rb_is_red(uncle)) {
			if (__rb_child(parent, !right) == node) {
				__rb_lift(root, node);
				parent = node;
			}
			__rb_lift(root, parent);
			__rb_paint(parent, false);
			return;
		}
		__rb_paint(uncle, false);
		__rb_paint(parent, false);
		node = grandparent;
	}
	if (!parent)
		__rb_paint(node, false);
}

/* The paths through @node, a child of @parent or NULL, lack one black node. */
static inline void __rb_make_up(struct rb_root *root, struct rb_node *parent,
				struct rb_node *node)
{
	while (parent && !__rb_is_red(node)) {
		const bool right = parent->rb_left != node;
		struct rb_node *sibling = __rb_child(parent, !right);
		struct rb_node *near = __rb_child(sibling, right);
		struct rb_node *far = __rb_child(sibling, !right);

		if (__rb_is_red(sibling)) {
			__rb_paint(sibling, false);
			__rb_paint(parent, true);
			__rb_lift(root, sibling);
		} else if (__rb_is_red(far)) {
			__rb_paint(sibling, __rb_is_red(parent));
			__rb_paint(parent, false);
			__rb_paint(far, false);
			__rb_lift(root, sibling);
			return;
		} else if (__rb_is_red(near)) {
			__rb_paint(near, false);
			__rb_paint(sibling, true);
			__rb_lift(root, near);
		} else {
			__rb_paint(sibling, true);
			node = parent;
			parent = rb_parent(node);
		}
	}
	if (node)
		__rb_paint(node, false);
}

static inline void rb_replace_node(struct rb_node *node,
				   struct rb_node *replacement,
				   struct rb_root *root)
{
	*replacement = *node;
	__rb_adopt(replacement, replacement->rb_left);
	__rb_adopt(replacement, replacement->rb_right);
	__rb_transplant(root, node, replacement);
}

static inline void rb_erase(struct rb_node *node, struct rb_root *root)
{
	/* What leaves its place has one child at most. */
	struct rb_node *leaver =
		node->rb_left && node->rb_right ? rb_next(node) : node;
	struct rb_node *child = leaver->rb_left ?: leaver->rb_right;
	struct rb_node *parent = rb_parent(leaver);
	const bool was_red = __rb_is_red(leaver);

	__rb_transplant(root, leaver, child);
	if (leaver != node)
		rb_replace_node(node, leaver, root);
	if (!was_red)
		__rb_make_up(root, parent == node ? leaver : parent, child);
}

static inline struct rb_node *__rb_first_leaf(struct rb_node *node)
{
	while (node && (node->rb_left || node->rb_right))
		node = node->rb_left ?: node->rb_right;
	return node;
}

#define rb_first_postorder(root) __rb_first_leaf((root)->rb_node)

static inline struct rb_node *rb_next_postorder(const struct rb_node *node)
{
	struct rb_node *parent = node ? rb_parent(node) : NULL;

	return parent && parent->rb_left == node && parent->rb_right ?
		       __rb_first_leaf(parent->rb_right) :
		       parent;
}

#define rbtree_postorder_for_each_entry_safe(entry, next, root, member)        \
	for (entry = rb_entry_safe(rb_first_postorder(root), typeof(*entry),   \
				   member);                                    \
	     entry && (next = rb_entry_safe(rb_next_postorder(&entry->member), \
					    typeof(*entry), member),           \
		      true);                                                   \
	     entry = next)

static inline void rb_add(struct rb_node *node, struct rb_root *root,
			  bool (*less)(struct rb_node *,
				       const struct rb_node *))
{
	struct rb_node **link = &root->rb_node, *parent = NULL;

	while (*link) {
		parent = *link;
		link = less(node, parent) ? &parent->rb_left :
					    &parent->rb_right;
	}
	rb_link_node(node, parent, link);
	rb_insert_color(node, root);
}

static inline struct rb_node *
rb_find(const void *key, const struct rb_root *root,
	int (*compare)(const void *key, const struct rb_node *))
{
	struct rb_node *node = root->rb_node;

	for (int order; node && (order = compare(key, node));)
		node = __rb_child(node, order > 0);
	return node;
}

#define rb_first_cached(root) ((root)->rb_leftmost)

static inline void rb_insert_color_cached(struct rb_node *node,
					  struct rb_root_cached *root,
					  bool leftmost)
{
	if (leftmost)
		root->rb_leftmost = node;
	rb_insert_color(node, &root->rb_root);
}

static inline struct rb_node *rb_erase_cached(struct rb_node *node,
					      struct rb_root_cached *root)
{
	struct rb_node *leftmost = NULL;

	if (root->rb_leftmost == node)
		leftmost = root->rb_leftmost = rb_next(node);
	rb_erase(node, &root->rb_root);
	return leftmost;
}
