/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/socket.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include "../../abi/skbuff.h"

#define NET_SKB_PAD 64
#define NET_IP_ALIGN 0

#define CHECKSUM_NONE 0
#define CHECKSUM_UNNECESSARY 1
#define CHECKSUM_COMPLETE 2
#define CHECKSUM_PARTIAL 3
#define CSUM_MANGLED_0 ((__sum16)0xffff)

#define PACKET_HOST 0
#define PACKET_BROADCAST 1
#define PACKET_MULTICAST 2

struct sk_buff *alloc_skb(unsigned int size, gfp_t flags);
struct sk_buff *skb_clone(struct sk_buff *skb, gfp_t flags);
struct sk_buff *skb_copy(const struct sk_buff *skb, gfp_t flags);
void kfree_skb(struct sk_buff *skb);
void *skb_put(struct sk_buff *skb, unsigned int length);
void *skb_push(struct sk_buff *skb, unsigned int length);
void dst_release(struct dst_entry *dst);

/* Only tracing tells these from kfree_skb(). */
#define consume_skb(skb) kfree_skb(skb)
#define dev_kfree_skb(skb) kfree_skb(skb)
#define dev_kfree_skb_any(skb) kfree_skb(skb)
#define dev_consume_skb_any(skb) kfree_skb(skb)

#define __skb_put(skb, length) skb_put(skb, length)
#define __skb_push(skb, length) skb_push(skb, length)
#define __skb_pull(skb, length) skb_pull(skb, length)
#define skb_shinfo(skb) ((struct skb_shared_info *)(skb)->head - 1)

/* A packet has no fragments, so all of it can be reached already. */
#define skb_is_nonlinear(skb) ((bool)(skb)->data_len)
#define skb_headlen(skb) ((skb)->len - (skb)->data_len)
#define pskb_may_pull(skb, length) ((length) <= skb_headlen(skb))

static __always_inline int skb_linearize(struct sk_buff *skb)
{
	return skb_is_nonlinear(skb) ? -ENOMEM : 0;
}

static __always_inline struct sk_buff *skb_get(struct sk_buff *skb)
{
	atomic_inc(&skb->users);
	return skb;
}

#define skb_shared(skb) (atomic_read(&(skb)->users) != 1)
#define skb_cloned(skb) (atomic_read(&skb_shinfo(skb)->dataref) != 1)
#define skb_headroom(skb) ((unsigned int)((skb)->data - (skb)->head))
#define skb_tailroom(skb) ((int)((skb)->end - (skb)->tail))
#define skb_tail_pointer(skb) ((skb)->head + (skb)->tail)
#define skb_end_pointer(skb) ((skb)->head + (skb)->end)
#define skb_clear_hash(skb) ((void)((skb)->hash = 0))

static __always_inline void skb_reserve(struct sk_buff *skb, int length)
{
	skb->data += length;
	skb->tail += length;
}

static __always_inline void *skb_pull(struct sk_buff *skb, unsigned int length)
{
	if (length > skb->len)
		return NULL;
	skb->len -= length;
	return skb->data += length;
}

static __always_inline void skb_trim(struct sk_buff *skb, unsigned int length)
{
	if (length < skb->len) {
		skb->tail -= skb->len - length;
		skb->len = length;
	}
}

static __always_inline void *skb_put_zero(struct sk_buff *skb,
					  unsigned int length)
{
	return memset(skb_put(skb, length), 0, length);
}

static __always_inline void *skb_put_data(struct sk_buff *skb, const void *data,
					  unsigned int length)
{
	return memcpy(skb_put(skb, length), data, length);
}

static __always_inline int skb_copy_bits(const struct sk_buff *skb, int offset,
					 void *to, int length)
{
	if (offset > (int)skb->len - length)
		return -EFAULT;
	memcpy(to, skb->data + offset, length);
	return 0;
}

#define __SKB_HEADER(layer)                                         \
	static __always_inline unsigned char *skb_##layer##_header( \
		const struct sk_buff *skb)                          \
	{                                                           \
		return skb->head + skb->layer##_header;             \
	}                                                           \
	static __always_inline int skb_##layer##_offset(            \
		const struct sk_buff *skb)                          \
	{                                                           \
		return skb_##layer##_header(skb) - skb->data;       \
	}                                                           \
	static __always_inline void skb_set_##layer##_header(       \
		struct sk_buff *skb, int offset)                    \
	{                                                           \
		skb->layer##_header = skb_headroom(skb) + offset;   \
	}                                                           \
	static __always_inline void skb_reset_##layer##_header(     \
		struct sk_buff *skb)                                \
	{                                                           \
		skb_set_##layer##_header(skb, 0);                   \
	}

/* clang-format off */
__SKB_HEADER(mac)
__SKB_HEADER(network)
__SKB_HEADER(transport)
/* clang-format on */

#define skb_dst(skb) ((struct dst_entry *)(skb)->_skb_refdst)
/* Takes over the caller's reference. */
#define skb_dst_set(skb, dst) ((void)((skb)->_skb_refdst = (dst)))

static __always_inline void skb_dst_drop(struct sk_buff *skb)
{
	dst_release(skb_dst(skb));
	skb_dst_set(skb, NULL);
}

static __always_inline void skb_orphan(struct sk_buff *skb)
{
	BUG_ON(skb->sk && !skb->destructor);
	if (skb->destructor)
		skb->destructor(skb);
	skb->destructor = NULL;
	skb->sk = NULL;
}

static __always_inline void skb_scrub_packet(struct sk_buff *skb,
					     bool crosses_namespaces)
{
	skb_dst_drop(skb);
	skb->pkt_type = PACKET_HOST;
	skb->ignore_df = skb->skb_iif = 0;
	if (crosses_namespaces)
		skb->tstamp = skb->mark = 0;
}

/* A ring through its packets, in which it poses as one. */
struct sk_buff_head {
	struct sk_buff *next;
	struct sk_buff *prev;
	u32 qlen;
	spinlock_t lock;
};

#define skb_queue_len(list) ((u32)(list)->qlen)
#define skb_queue_empty(list) ((list)->next == (const struct sk_buff *)(list))
#define skb_queue_walk(list, skb)                                 \
	for (skb = (list)->next; skb != (struct sk_buff *)(list); \
	     skb = skb->next)
#define skb_queue_walk_safe(list, skb, following)                    \
	for (skb = (list)->next;                                     \
	     following = skb->next, skb != (struct sk_buff *)(list); \
	     skb = following)

static __always_inline void __skb_queue_head_init(struct sk_buff_head *list)
{
	list->next = list->prev = (struct sk_buff *)list;
	list->qlen = 0;
}

/* As in Linux, the queues that one source file initialises share a class. */
static __always_inline void skb_queue_head_init(struct sk_buff_head *list)
{
	spin_lock_init(&list->lock);
	__skb_queue_head_init(list);
}

static __always_inline struct sk_buff *skb_peek(const struct sk_buff_head *list)
{
	struct sk_buff *first = list->next;

	return first == (const struct sk_buff *)list ? NULL : first;
}

static __always_inline void __skb_queue_after(struct sk_buff_head *list,
					      struct sk_buff *before,
					      struct sk_buff *skb)
{
	skb->prev = before;
	skb->next = before->next;
	skb->next->prev = skb;
	WRITE_ONCE(before->next, skb);
	list->qlen++;
}

#define __skb_queue_head(list, skb) \
	__skb_queue_after(list, (struct sk_buff *)(list), skb)
#define __skb_queue_tail(list, skb) __skb_queue_after(list, (list)->prev, skb)

static __always_inline void __skb_unlink(struct sk_buff *skb,
					 struct sk_buff_head *list)
{
	list->qlen--;
	skb->next->prev = skb->prev;
	WRITE_ONCE(skb->prev->next, skb->next);
	skb->next = skb->prev = NULL;
}

static __always_inline struct sk_buff *__skb_dequeue(struct sk_buff_head *list)
{
	struct sk_buff *skb = skb_peek(list);

	if (skb)
		__skb_unlink(skb, list);
	return skb;
}

#define __skb_with_lock(list, statement)                        \
	do {                                                    \
		unsigned long __flags;                          \
		spin_lock_irqsave(&(list)->lock, __flags);      \
		statement;                                      \
		spin_unlock_irqrestore(&(list)->lock, __flags); \
	} while (0)

static __always_inline void skb_queue_head(struct sk_buff_head *list,
					   struct sk_buff *skb)
{
	__skb_with_lock(list, __skb_queue_head(list, skb));
}

static __always_inline void skb_queue_tail(struct sk_buff_head *list,
					   struct sk_buff *skb)
{
	__skb_with_lock(list, __skb_queue_tail(list, skb));
}

static __always_inline void skb_unlink(struct sk_buff *skb,
				       struct sk_buff_head *list)
{
	__skb_with_lock(list, __skb_unlink(skb, list));
}

static __always_inline struct sk_buff *skb_dequeue(struct sk_buff_head *list)
{
	struct sk_buff *skb;

	__skb_with_lock(list, skb = __skb_dequeue(list));
	return skb;
}

static __always_inline void __skb_queue_purge(struct sk_buff_head *list)
{
	while (!skb_queue_empty(list))
		kfree_skb(__skb_dequeue(list));
}

static __always_inline void skb_queue_purge(struct sk_buff_head *list)
{
	for (struct sk_buff *skb; (skb = skb_dequeue(list));)
		kfree_skb(skb);
}
