/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/list.h>

typedef int (*list_cmp_func_t)(void *priv, const struct list_head *left,
			       const struct list_head *right);

/* A merge sort, which is stable. @compare says more than 0 if @left goes last. */
static inline void list_sort(void *priv, struct list_head *head,
			     list_cmp_func_t compare)
{
	struct list_head *place;
	LIST_HEAD(front);

	if (list_empty(head) || list_is_singular(head))
		return;
	for (size_t half = list_count_nodes(head) / 2; half; half--)
		list_move_tail(head->next, &front);
	list_sort(priv, &front, compare);
	list_sort(priv, head, compare);
	for (place = head->next; !list_empty(&front);) {
		if (place != head && compare(priv, front.next, place) > 0)
			place = place->next;
		else
			list_move_tail(front.next, place);
	}
}
