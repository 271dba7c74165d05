/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/container_of.h>

struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

#define LLIST_HEAD_INIT(name) \
	{                     \
		NULL          \
	}
#define LLIST_HEAD(name) struct llist_head name = LLIST_HEAD_INIT(name)
#define init_llist_head(head) ((void)((head)->first = NULL))
#define llist_empty(head) (!READ_ONCE((head)->first))
#define llist_next(node) READ_ONCE((node)->next)
#define llist_del_all(head) xchg(&(head)->first, NULL)

/* True if the list was empty. */
static __always_inline bool llist_add_batch(struct llist_node *first,
					    struct llist_node *last,
					    struct llist_head *head)
{
	struct llist_node *top = READ_ONCE(head->first);
	do {
		last->next = top;
	} while (!try_cmpxchg(&head->first, &top, first));
	return !top;
}

static __always_inline bool llist_add(struct llist_node *node,
				      struct llist_head *head)
{
	return llist_add_batch(node, node, head);
}

static __always_inline struct llist_node *
llist_del_first(struct llist_head *head)
{
	struct llist_node *top = smp_load_acquire(&head->first);
	while (top && !try_cmpxchg(&head->first, &top, llist_next(top)))
		continue;
	return top;
}

static __always_inline struct llist_node *
llist_reverse_order(struct llist_node *node)
{
	struct llist_node *reversed = NULL;
	for (struct llist_node *ahead; node; reversed = node, node = ahead) {
		ahead = node->next;
		node->next = reversed;
	}
	return reversed;
}

#define llist_entry(node, type, member) container_of(node, type, member)
#define __llist_owner(node, at, member)                                     \
	({                                                                  \
		struct llist_node *__node = (node);                         \
		__node ? llist_entry(__node, typeof(*(at)), member) : NULL; \
	})
#define llist_for_each(at, first) for (at = (first); at; at = at->next)
#define llist_for_each_safe(at, ahead, first) \
	for (at = (first); at && (ahead = at->next, 1); at = ahead)
#define llist_for_each_entry(at, first, member)         \
	for (at = __llist_owner(first, at, member); at; \
	     at = __llist_owner(at->member.next, at, member))
#define llist_for_each_entry_safe(at, ahead, first, member)                 \
	for (at = __llist_owner(first, at, member);                         \
	     at && (ahead = __llist_owner(at->member.next, at, member), 1); \
	     at = ahead)
