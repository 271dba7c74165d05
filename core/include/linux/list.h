/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Doubly linked lists. The accesses that Linux marks are marked here, since
 * lockless readers depend on them. A deleted entry is poisoned.
 */

#include <asm/barrier.h>
#include <linux/container_of.h>
#include <linux/poison.h>
#include <linux/types.h>

#include "../../abi/list.h"

#ifdef VERBSIM_NO_CHECKS
#define __list_add_valid(entry, before, after) true
#define __list_del_entry_valid(entry) true
#else
#define __list_add_valid __list_add_valid_or_report
#define __list_del_entry_valid __list_del_entry_valid_or_report
#endif

#define LIST_HEAD_INIT(name)     \
	{                        \
		&(name), &(name) \
	}
#define LIST_HEAD(name) struct list_head name = LIST_HEAD_INIT(name)

static __always_inline void INIT_LIST_HEAD(struct list_head *head)
{
	WRITE_ONCE(head->next, head);
	WRITE_ONCE(head->prev, head);
}

static __always_inline void __list_add(struct list_head *entry,
				       struct list_head *before,
				       struct list_head *after)
{
	if (!__list_add_valid(entry, before, after))
		return;
	entry->prev = before;
	entry->next = after;
	after->prev = entry;
	WRITE_ONCE(before->next, entry);
}

static __always_inline void list_add(struct list_head *entry,
				     struct list_head *head)
{
	__list_add(entry, head, head->next);
}

static __always_inline void list_add_tail(struct list_head *entry,
					  struct list_head *head)
{
	__list_add(entry, head->prev, head);
}

static __always_inline void __list_del(struct list_head *before,
				       struct list_head *after)
{
	after->prev = before;
	WRITE_ONCE(before->next, after);
}

static __always_inline void __list_del_entry(struct list_head *entry)
{
	if (__list_del_entry_valid(entry))
		__list_del(entry->prev, entry->next);
}

static __always_inline void list_del(struct list_head *entry)
{
	__list_del_entry(entry);
	entry->next = LIST_POISON1;
	entry->prev = LIST_POISON2;
}

static __always_inline void list_del_init(struct list_head *entry)
{
	__list_del_entry(entry);
	INIT_LIST_HEAD(entry);
}

static __always_inline void list_del_init_careful(struct list_head *entry)
{
	__list_del_entry(entry);
	WRITE_ONCE(entry->prev, entry);
	smp_store_release(&entry->next, entry);
}

static __always_inline void list_replace(struct list_head *old,
					 struct list_head *entry)
{
	/* In this order, an empty @old leaves @entry empty. */
	(entry->next = old->next)->prev = entry;
	(entry->prev = old->prev)->next = entry;
}

static __always_inline void list_replace_init(struct list_head *old,
					      struct list_head *entry)
{
	list_replace(old, entry);
	INIT_LIST_HEAD(old);
}

static __always_inline void list_move(struct list_head *entry,
				      struct list_head *head)
{
	__list_del_entry(entry);
	list_add(entry, head);
}

static __always_inline void list_move_tail(struct list_head *entry,
					   struct list_head *head)
{
	__list_del_entry(entry);
	list_add_tail(entry, head);
}

static __always_inline void list_swap(struct list_head *one,
				      struct list_head *other)
{
	struct list_head place;

	list_replace(one, &place);
	list_replace(other, one);
	list_replace(&place, other);
}

static __always_inline int list_is_head(const struct list_head *entry,
					const struct list_head *head)
{
	return entry == head;
}

static __always_inline int list_is_first(const struct list_head *entry,
					 const struct list_head *head)
{
	return entry->prev == head;
}

static __always_inline int list_is_last(const struct list_head *entry,
					const struct list_head *head)
{
	return entry->next == head;
}

static __always_inline int list_empty(const struct list_head *head)
{
	return READ_ONCE(head->next) == head;
}

static __always_inline int list_empty_careful(const struct list_head *head)
{
	return smp_load_acquire(&head->next) == head &&
	       READ_ONCE(head->prev) == head;
}

static __always_inline int list_is_singular(const struct list_head *head)
{
	return !list_empty(head) && head->next == head->prev;
}

static __always_inline void list_rotate_left(struct list_head *head)
{
	if (!list_empty(head))
		list_move_tail(head->next, head);
}

static __always_inline void list_rotate_to_front(struct list_head *entry,
						 struct list_head *head)
{
	list_move_tail(head, entry);
}

/* Puts the chain from @first to @last between two neighbours. */
static __always_inline void __list_link(struct list_head *before,
					struct list_head *first,
					struct list_head *last,
					struct list_head *after)
{
	first->prev = before;
	last->next = after;
	before->next = first;
	after->prev = last;
}

static __always_inline void list_bulk_move_tail(struct list_head *head,
						struct list_head *first,
						struct list_head *last)
{
	__list_del(first->prev, last->next);
	__list_link(head->prev, first, last, head);
}

static __always_inline void list_cut_position(struct list_head *to,
					      struct list_head *head,
					      struct list_head *last)
{
	if (list_empty(head))
		return;
	INIT_LIST_HEAD(to);
	if (last != head)
		list_bulk_move_tail(to, head->next, last);
}

static __always_inline void list_cut_before(struct list_head *to,
					    struct list_head *head,
					    struct list_head *entry)
{
	INIT_LIST_HEAD(to);
	if (head->next != entry)
		list_bulk_move_tail(to, head->next, entry->prev);
}

static __always_inline void list_splice(const struct list_head *from,
					struct list_head *head)
{
	if (!list_empty(from))
		__list_link(head, from->next, from->prev, head->next);
}

static __always_inline void list_splice_tail(const struct list_head *from,
					     struct list_head *head)
{
	if (!list_empty(from))
		__list_link(head->prev, from->next, from->prev, head);
}

static __always_inline void list_splice_init(struct list_head *from,
					     struct list_head *head)
{
	if (list_empty(from))
		return;
	__list_link(head, from->next, from->prev, head->next);
	INIT_LIST_HEAD(from);
}

static __always_inline void list_splice_tail_init(struct list_head *from,
						  struct list_head *head)
{
	if (list_empty(from))
		return;
	__list_link(head->prev, from->next, from->prev, head);
	INIT_LIST_HEAD(from);
}

#define list_entry(link, type, member) container_of(link, type, member)
#define list_first_entry(head, type, member) \
	list_entry((head)->next, type, member)
#define list_last_entry(head, type, member) \
	list_entry((head)->prev, type, member)
#define list_next_entry(at, member) \
	list_entry((at)->member.next, typeof(*(at)), member)
#define list_prev_entry(at, member) \
	list_entry((at)->member.prev, typeof(*(at)), member)
#define list_entry_is_head(at, head, member) (&(at)->member == (head))
#define list_first_entry_or_null(head, type, member)                          \
	({                                                                    \
		const struct list_head *__list = (head);                      \
		struct list_head *__front = READ_ONCE(__list->next);          \
		__front == __list ? NULL : list_entry(__front, type, member); \
	})
#define list_next_entry_circular(at, head, member)                            \
	list_entry(                                                           \
		((at)->member.next == (head) ? (head) : &(at)->member)->next, \
		typeof(*(at)), member)
#define list_prev_entry_circular(at, head, member)                            \
	list_entry(                                                           \
		((at)->member.prev == (head) ? (head) : &(at)->member)->prev, \
		typeof(*(at)), member)
#define list_prepare_entry(at, head, member) \
	((at) ?: list_entry(head, typeof(*(at)), member))
#define list_safe_reset_next(at, ahead, member) \
	((ahead) = list_next_entry(at, member))

/* Every loop below is one of these four. @way is next or prev. */
#define __list_walk(at, start, head, way) \
	for (at = (start)->way; at != (head); at = at->way)
#define __list_walk_safe(at, ahead, head, way) \
	for (at = (head)->way; ahead = at->way, at != (head); at = ahead)
#define __list_walk_entries(at, start, head, member, way) \
	for (at = list_entry(start, typeof(*at), member); \
	     !list_entry_is_head(at, head, member);       \
	     at = list_entry(at->member.way, typeof(*at), member))
#define __list_walk_entries_safe(at, ahead, start, head, member, way) \
	for (at = list_entry(start, typeof(*at), member);             \
	     ahead = list_entry(at->member.way, typeof(*at), member), \
	    !list_entry_is_head(at, head, member);                    \
	     at = ahead)

#define list_for_each(at, head) __list_walk(at, head, head, next)
#define list_for_each_prev(at, head) __list_walk(at, head, head, prev)
#define list_for_each_continue(at, head) __list_walk(at, at, head, next)
#define list_for_each_safe(at, ahead, head) \
	__list_walk_safe(at, ahead, head, next)
#define list_for_each_prev_safe(at, ahead, head) \
	__list_walk_safe(at, ahead, head, prev)
#define list_for_each_entry(at, head, member) \
	__list_walk_entries(at, (head)->next, head, member, next)
#define list_for_each_entry_reverse(at, head, member) \
	__list_walk_entries(at, (head)->prev, head, member, prev)
#define list_for_each_entry_continue(at, head, member) \
	__list_walk_entries(at, at->member.next, head, member, next)
#define list_for_each_entry_continue_reverse(at, head, member) \
	__list_walk_entries(at, at->member.prev, head, member, prev)
#define list_for_each_entry_from(at, head, member) \
	__list_walk_entries(at, &at->member, head, member, next)
#define list_for_each_entry_from_reverse(at, head, member) \
	__list_walk_entries(at, &at->member, head, member, prev)
#define list_for_each_entry_safe(at, ahead, head, member) \
	__list_walk_entries_safe(at, ahead, (head)->next, head, member, next)
#define list_for_each_entry_safe_reverse(at, ahead, head, member) \
	__list_walk_entries_safe(at, ahead, (head)->prev, head, member, prev)
#define list_for_each_entry_safe_continue(at, ahead, head, member) \
	__list_walk_entries_safe(at, ahead, at->member.next, head, member, next)
#define list_for_each_entry_safe_from(at, ahead, head, member) \
	__list_walk_entries_safe(at, ahead, &at->member, head, member, next)

static __always_inline size_t list_count_nodes(const struct list_head *head)
{
	const struct list_head *at;
	size_t count = 0;

	list_for_each(at, head)
		count++;
	return count;
}

#define HLIST_HEAD_INIT \
	{               \
		NULL    \
	}
#define HLIST_HEAD(name) struct hlist_head name = HLIST_HEAD_INIT
#define INIT_HLIST_HEAD(head) ((head)->first = NULL)

static __always_inline void INIT_HLIST_NODE(struct hlist_node *node)
{
	node->next = NULL;
	node->pprev = NULL;
}

static __always_inline int hlist_unhashed(const struct hlist_node *node)
{
	return !node->pprev;
}

static __always_inline int
hlist_unhashed_lockless(const struct hlist_node *node)
{
	return !READ_ONCE(node->pprev);
}

static __always_inline int hlist_empty(const struct hlist_head *head)
{
	return !READ_ONCE(head->first);
}

/* Makes @link point at @node, which may be NULL, and @node point back. */
static __always_inline void __hlist_link(struct hlist_node **link,
					 struct hlist_node *node)
{
	if (node)
		WRITE_ONCE(node->pprev, link);
	WRITE_ONCE(*link, node);
}

static __always_inline void __hlist_del(struct hlist_node *node)
{
	__hlist_link(node->pprev, node->next);
}

static __always_inline void hlist_del(struct hlist_node *node)
{
	__hlist_del(node);
	node->next = LIST_POISON1;
	node->pprev = LIST_POISON2;
}

static __always_inline void hlist_del_init(struct hlist_node *node)
{
	if (hlist_unhashed(node))
		return;
	__hlist_del(node);
	INIT_HLIST_NODE(node);
}

static __always_inline void __hlist_insert(struct hlist_node *node,
					   struct hlist_node **link)
{
	__hlist_link(&node->next, *link);
	__hlist_link(link, node);
}

#define hlist_add_head(node, head) __hlist_insert(node, &(head)->first)
#define hlist_add_before(node, after) __hlist_insert(node, (after)->pprev)
#define hlist_add_behind(node, before) __hlist_insert(node, &(before)->next)

static __always_inline bool hlist_is_singular_node(struct hlist_node *node,
						   struct hlist_head *head)
{
	return node->pprev == &head->first && !node->next;
}

static __always_inline void hlist_move_list(struct hlist_head *from,
					    struct hlist_head *to)
{
	__hlist_link(&to->first, from->first);
	from->first = NULL;
}

#define hlist_entry(link, type, member) container_of(link, type, member)
#define hlist_entry_safe(link, type, member)                       \
	({                                                         \
		typeof(link) __link = (link);                      \
		__link ? hlist_entry(__link, type, member) : NULL; \
	})

#define __hlist_walk_entries(at, start, member)                       \
	for (at = hlist_entry_safe(start, typeof(*(at)), member); at; \
	     at = hlist_entry_safe((at)->member.next, typeof(*(at)), member))

#define hlist_for_each(at, head) for (at = (head)->first; at; at = at->next)
#define hlist_for_each_safe(at, ahead, head) \
	for (at = (head)->first; at && (ahead = at->next, 1); at = ahead)
#define hlist_for_each_entry(at, head, member) \
	__hlist_walk_entries(at, (head)->first, member)
#define hlist_for_each_entry_continue(at, member) \
	__hlist_walk_entries(at, (at)->member.next, member)
#define hlist_for_each_entry_from(at, member) \
	for (; at;                            \
	     at = hlist_entry_safe((at)->member.next, typeof(*(at)), member))
#define hlist_for_each_entry_safe(at, ahead, head, member)              \
	for (at = hlist_entry_safe((head)->first, typeof(*at), member); \
	     at && (ahead = at->member.next, 1);                        \
	     at = hlist_entry_safe(ahead, typeof(*at), member))
