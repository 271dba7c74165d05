/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Kernel sockets, which are all UDP, and the tunnels on them. */

#include "refcount.h"
#include "route.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It lasts until its last reference goes, which may be after sock_release(). */
struct sock {
	unsigned short sk_family;
	u16 sk_type;
	u16 sk_protocol;
	int sk_bound_dev_if;
	u32 sk_mark;
	u32 sk_priority;
	refcount_t sk_refcnt;
	possible_net_t sk_net;
	struct dst_entry *sk_dst_cache;
	struct socket *sk_socket;
	void *sk_user_data;
};

struct socket {
	short type;
	struct sock *sk;
};

int sock_create_kern(struct net *net, int family, int type, int protocol,
		     struct socket **result);
int kernel_bind(struct socket *sock, struct sockaddr *address, int length);
int kernel_sock_shutdown(struct socket *sock, int how);
void sock_release(struct socket *sock);
void sk_free(struct sock *sk);

/* The route that the socket has cached, with a reference, or NULL. */
struct dst_entry *sk_dst_get(struct sock *sk);
/* Takes over the caller's reference. */
void sk_dst_set(struct sock *sk, struct dst_entry *dst);

struct udp_port_cfg {
	u8 family;
	union {
		struct in_addr local_ip;
		struct in6_addr local_ip6;
	};
	union {
		struct in_addr peer_ip;
		struct in6_addr peer_ip6;
	};
	__be16 local_udp_port;
	__be16 peer_udp_port;
	int bind_ifindex;
	unsigned int use_udp_checksums : 1;
	unsigned int use_udp6_tx_checksums : 1;
	unsigned int use_udp6_rx_checksums : 1;
	unsigned int ipv6_v6only : 1;
};

struct udp_tunnel_sock_cfg {
	void *sk_user_data;
	u8 encap_type;
	/*
	 * Runs in a softirq, under RCU, with the packet's data at its UDP
	 * header. Returns 0 if it has consumed the packet.
	 */
	int (*encap_rcv)(struct sock *sk, struct sk_buff *skb);
	void (*encap_destroy)(struct sock *sk);
};

int udp_sock_create(struct net *net, struct udp_port_cfg *cfg,
		    struct socket **result);
void setup_udp_tunnel_sock(struct net *net, struct socket *sock,
			   struct udp_tunnel_sock_cfg *cfg);
void udp_tunnel_sock_release(struct socket *sock);

#ifdef __cplusplus
}
#endif
