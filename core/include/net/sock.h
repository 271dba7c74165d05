/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/net.h>
#include <linux/refcount.h>
#include <net/dst.h>

#define sock_net(sk) read_pnet(&(sk)->sk_net)
#define sock_hold(sk) refcount_inc(&(sk)->sk_refcnt)
#define sk_dst_reset(sk) sk_dst_set(sk, NULL)
#define rcu_dereference_sk_user_data(sk) rcu_dereference((sk)->sk_user_data)
#define rcu_assign_sk_user_data(sk, data) \
	rcu_assign_pointer((sk)->sk_user_data, data)

static __always_inline void sock_put(struct sock *sk)
{
	if (refcount_dec_and_test(&sk->sk_refcnt))
		sk_free(sk);
}
