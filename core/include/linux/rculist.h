/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Lists that readers walk without the lock. A node is complete before the link
 * to it is published, and a removed node still leads on to the rest.
 */

#include <linux/list.h>
#include <linux/rcupdate.h>

#define list_next_rcu(node) ((node)->next)
#define list_tail_rcu(head) ((head)->prev)

static __always_inline void INIT_LIST_HEAD_RCU(struct list_head *head)
{
	WRITE_ONCE(head->next, head);
	WRITE_ONCE(head->prev, head);
}

static __always_inline void __list_publish(struct list_head *node,
					   struct list_head *before,
					   struct list_head *after)
{
	node->prev = before;
	node->next = after;
	rcu_assign_pointer(before->next, node);
	after->prev = node;
}

static __always_inline void list_add_rcu(struct list_head *node,
					 struct list_head *head)
{
	struct list_head *first = head->next;

	if (__list_add_valid(node, head, first))
		__list_publish(node, head, first);
}

static __always_inline void list_add_tail_rcu(struct list_head *node,
					      struct list_head *head)
{
	struct list_head *last = head->prev;

	if (__list_add_valid(node, last, head))
		__list_publish(node, last, head);
}

static __always_inline void list_del_rcu(struct list_head *node)
{
	__list_del_entry(node);
	node->prev = LIST_POISON2;
}

static __always_inline void list_replace_rcu(struct list_head *old,
					     struct list_head *node)
{
	__list_publish(node, old->prev, old->next);
	old->prev = LIST_POISON2;
}

static __always_inline void __list_splice_rcu(struct list_head *list,
					      struct list_head *before,
					      struct list_head *after,
					      void (*wait_for_readers)(void))
{
	struct list_head *first = list->next, *last = list->prev;

	INIT_LIST_HEAD_RCU(list);
	wait_for_readers();
	first->prev = before;
	last->next = after;
	rcu_assign_pointer(before->next, first);
	after->prev = last;
}

static __always_inline void list_splice_init_rcu(struct list_head *list,
						 struct list_head *head,
						 void (*wait_for_readers)(void))
{
	if (!list_empty(list))
		__list_splice_rcu(list, head, head->next, wait_for_readers);
}

static __always_inline void
list_splice_tail_init_rcu(struct list_head *list, struct list_head *head,
			  void (*wait_for_readers)(void))
{
	if (!list_empty(list))
		__list_splice_rcu(list, head->prev, head, wait_for_readers);
}

#define list_entry_rcu(link, type, member) \
	container_of(READ_ONCE(link), type, member)
#define list_entry_lockless list_entry_rcu

#define list_next_or_null_rcu(head, node, type, member)                        \
	({                                                                     \
		struct list_head *__following = READ_ONCE((node)->next);       \
		__following == (head) ? NULL :                                 \
					list_entry(__following, type, member); \
	})
#define list_first_or_null_rcu(head, type, member)                     \
	({                                                             \
		struct list_head *__start = (head);                    \
		list_next_or_null_rcu(__start, __start, type, member); \
	})

#define __list_step_rcu(pos, node, member) \
	(pos = list_entry_rcu((node)->next, typeof(*(pos)), member))
#define list_for_each_entry_from_rcu(pos, head, member) \
	for (; &(pos)->member != (head);                \
	     __list_step_rcu(pos, &(pos)->member, member))
#define list_for_each_entry_continue_rcu(pos, head, member) \
	for (__list_step_rcu(pos, &(pos)->member, member);  \
	     &(pos)->member != (head);                      \
	     __list_step_rcu(pos, &(pos)->member, member))
/* A walk that names its lock must hold that or be a reader. */
#define __list_check_rcu(...)                                                                       \
	({                                                                                          \
		__VA_OPT__(                                                                         \
			RCU_LOCKDEP_WARN(                                                           \
				!(__VA_ARGS__) && !rcu_read_lock_any_held(),                        \
				"it walks an RCU list with neither its lock nor rcu_read_lock()");) \
	})
#define list_for_each_entry_rcu(pos, head, member, ...) \
	for (__list_check_rcu(__VA_ARGS__),             \
	     __list_step_rcu(pos, head, member);        \
	     &(pos)->member != (head);                  \
	     __list_step_rcu(pos, &(pos)->member, member))
#define list_for_each_entry_srcu list_for_each_entry_rcu
#define list_for_each_entry_lockless list_for_each_entry_rcu

#define hlist_first_rcu(head) ((head)->first)
#define hlist_next_rcu(node) ((node)->next)
#define hlist_pprev_rcu(node) (*(node)->pprev)

static __always_inline void __hlist_publish(struct hlist_node *node,
					    struct hlist_node **link,
					    struct hlist_node *after)
{
	node->next = after;
	WRITE_ONCE(node->pprev, link);
	rcu_assign_pointer(*link, node);
	if (after)
		WRITE_ONCE(after->pprev, &node->next);
}

static __always_inline void hlist_add_head_rcu(struct hlist_node *node,
					       struct hlist_head *head)
{
	__hlist_publish(node, &head->first, head->first);
}

static __always_inline void hlist_add_tail_rcu(struct hlist_node *node,
					       struct hlist_head *head)
{
	struct hlist_node **link = &head->first;

	while (*link)
		link = &(*link)->next;
	__hlist_publish(node, link, NULL);
}

static __always_inline void hlist_add_before_rcu(struct hlist_node *node,
						 struct hlist_node *after)
{
	__hlist_publish(node, after->pprev, after);
}

static __always_inline void hlist_add_behind_rcu(struct hlist_node *node,
						 struct hlist_node *before)
{
	__hlist_publish(node, &before->next, before->next);
}

static __always_inline void hlist_replace_rcu(struct hlist_node *old,
					      struct hlist_node *node)
{
	__hlist_publish(node, old->pprev, old->next);
	WRITE_ONCE(old->pprev, LIST_POISON2);
}

static __always_inline void hlist_del_rcu(struct hlist_node *node)
{
	__hlist_del(node);
	WRITE_ONCE(node->pprev, LIST_POISON2);
}

static __always_inline void hlist_del_init_rcu(struct hlist_node *node)
{
	if (hlist_unhashed(node))
		return;
	__hlist_del(node);
	WRITE_ONCE(node->pprev, NULL);
}

#define __hlist_step_rcu(pos, link, member) \
	(pos = hlist_entry_safe(READ_ONCE(link), typeof(*(pos)), member))
#define hlist_for_each_entry_from_rcu(pos, member) \
	for (; pos; __hlist_step_rcu(pos, (pos)->member.next, member))
#define hlist_for_each_entry_continue_rcu(pos, member)               \
	for (__hlist_step_rcu(pos, (pos)->member.next, member); pos; \
	     __hlist_step_rcu(pos, (pos)->member.next, member))
#define hlist_for_each_entry_rcu(pos, head, member, ...)   \
	for (__list_check_rcu(__VA_ARGS__),                \
	     __hlist_step_rcu(pos, (head)->first, member); \
	     pos; __hlist_step_rcu(pos, (pos)->member.next, member))
#define hlist_for_each_entry_srcu hlist_for_each_entry_rcu
#define hlist_for_each_entry_rcu_bh hlist_for_each_entry_rcu
