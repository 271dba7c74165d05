/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/rculist.h>

#define DECLARE_HASHTABLE(name, bits) struct hlist_head name[1 << (bits)]
#define DEFINE_HASHTABLE(name, bits) DECLARE_HASHTABLE(name, bits) = {}
#define HASH_SIZE(table) ARRAY_SIZE(table)
#define HASH_BITS(table) const_ilog2(HASH_SIZE(table))
#define hash_min(key, bits) \
	(sizeof(key) > 4 ? hash_64(key, bits) : hash_32(key, bits))
#define __hash_bucket(table, key) (&(table)[hash_min(key, HASH_BITS(table))])

#define hash_init(table) ((void)memset(table, 0, sizeof(table)))
#define hash_empty(table) mem_is_zero(table, sizeof(table))
#define hash_add(table, node, key) \
	hlist_add_head(node, __hash_bucket(table, key))
#define hash_add_rcu(table, node, key) \
	hlist_add_head_rcu(node, __hash_bucket(table, key))
#define hash_hashed(node) (!hlist_unhashed(node))
#define hash_del(node) hlist_del_init(node)
#define hash_del_rcu(node) hlist_del_init_rcu(node)

/* A break in the inner loop leaves @at set, which ends this one too. */
#define __hash_buckets(table, bucket, at)                                 \
	for ((bucket) = 0, at = NULL; !at && (bucket) < HASH_SIZE(table); \
	     (bucket)++)
#define hash_for_each(table, bucket, at, member) \
	__hash_buckets(table, bucket, at)        \
		hlist_for_each_entry(at, &(table)[bucket], member)
#define hash_for_each_rcu(table, bucket, at, member) \
	__hash_buckets(table, bucket, at)            \
		hlist_for_each_entry_rcu(at, &(table)[bucket], member)
#define hash_for_each_safe(table, bucket, ahead, at, member) \
	__hash_buckets(table, bucket, at)                    \
		hlist_for_each_entry_safe(at, ahead, &(table)[bucket], member)
#define hash_for_each_possible(table, at, member, key) \
	hlist_for_each_entry(at, __hash_bucket(table, key), member)
#define hash_for_each_possible_rcu(table, at, member, key, ...)         \
	hlist_for_each_entry_rcu(at, __hash_bucket(table, key), member, \
				 ##__VA_ARGS__)
#define hash_for_each_possible_safe(table, at, ahead, member, key) \
	hlist_for_each_entry_safe(at, ahead, __hash_bucket(table, key), member)
