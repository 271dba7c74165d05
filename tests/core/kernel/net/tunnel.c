// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A UDP tunnel from eth0 to eth1: packets, routes, sockets and the softirq.
// expect: explore --schedules 100 => clean
// expect: run --engine threaded => clean
// expect: run --param bug=1 => leak, leak
// expect: run --param bug=2 => leak
// expect: run --param bug=3 => rcu-usage, sleep-in-atomic
// expect: run --param bug=4 => irq-inconsistent(state_lock) ...
// expect: run --param bug=5 => out-of-bounds
// expect: run --param bug=6 => double-free
// expect: run --param bug=7 => use-after-free, leak
// expect: run --param bug=8 => refcount
// expect: run --param bug=9 => warning
// expect: run --param bug=10 => warning
#include <linux/igmp.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/udp_tunnel.h>

enum {
	KEEP_PACKET = 1,
	KEEP_ROUTE,
	SLEEP,
	PLAIN_LOCK,
	READ_PAST,
	FREE_TWICE,
	KEEP_TUNNEL,
	PUT_ROUTE_TWICE,
	NO_HEADER,
	NO_RTNL,
};

#define PORT htons(6081)

static int bug;
module_param(bug, int, 0);

static DEFINE_SPINLOCK(state_lock);
static struct sk_buff_head arrived;
static DECLARE_COMPLETION(freed);
static struct net_device *eth0, *eth1;

static int receive(struct sock *sk, struct sk_buff *skb)
{
	WARN_ON(!in_serving_softirq() || !rcu_read_lock_held());
	WARN_ON(rcu_dereference_sk_user_data(sk) != &arrived &&
		sk->sk_user_data);
	if (bug == SLEEP)
		might_sleep();
	spin_lock(&state_lock);
	skb_queue_tail(&arrived, skb);
	spin_unlock(&state_lock);
	return 0;
}

static void on_freed(struct sk_buff *skb)
{
	complete(&freed);
}

static int open_tunnel(int family, struct socket **tunnel)
{
	struct udp_port_cfg port = { .family = family,
				     .local_udp_port = PORT,
				     .ipv6_v6only = 1 };
	struct udp_tunnel_sock_cfg use = { &arrived, 1, receive };
	int error = udp_sock_create(&init_net, &port, tunnel);

	if (!error)
		setup_udp_tunnel_sock(&init_net, *tunnel, &use);
	return error;
}

static struct sk_buff *datagram(int length, struct dst_entry *route)
{
	struct sk_buff *skb = alloc_skb(64 + length, GFP_KERNEL);

	skb_reserve(skb, 64);
	memset(skb_put(skb, length), 'x', length);
	*(struct udphdr *)skb_push(skb, 8) =
		(struct udphdr){ htons(7), PORT, htons(length + 8) };
	skb_dst_set(skb, route);
	skb->destructor = on_freed;
	return skb;
}

static int send4(const char *to, int length)
{
	struct flowi4 flow = { .flowi4_oif = eth0->ifindex,
			       .daddr = in_aton(to) };
	struct rtable *route = ip_route_output_key(&init_net, &flow);
	struct sk_buff *skb = datagram(length, &route->dst);
	int error;

	WARN_ON(flow.saddr != in_aton("192.0.2.1") || route->dst.dev != eth0);
	if (bug == KEEP_ROUTE)
		dst_hold(&route->dst);
	*(struct iphdr *)skb_push(skb, 20) =
		(struct iphdr){ .version = 4,
				.ihl = 5,
				.ttl = 9,
				.protocol = IPPROTO_UDP,
				.saddr = flow.saddr,
				.daddr = flow.daddr };
	if (bug != NO_HEADER)
		skb_reset_network_header(skb);
	error = ip_local_out(&init_net, NULL, skb);
	wait_for_completion(&freed);
	if (bug == PUT_ROUTE_TWICE)
		ip_rt_put(route);
	return error;
}

static int send6(const char *to)
{
	struct flowi6 flow = { .flowi6_oif = eth0->ifindex };
	struct dst_entry *route;
	struct sk_buff *skb;
	int error;

	in6_pton(to, -1, flow.daddr.s6_addr, -1, NULL);
	route = ipv6_stub->ipv6_dst_lookup_flow(&init_net, NULL, &flow, NULL);
	if (IS_ERR(route))
		return PTR_ERR(route);
	skb = datagram(5, route);
	*(struct ipv6hdr *)skb_push(skb, 40) =
		(struct ipv6hdr){ .version = 6,
				  .nexthdr = IPPROTO_UDP,
				  .saddr = flow.saddr,
				  .daddr = flow.daddr };
	skb_reset_network_header(skb);
	error = ip6_local_out(&init_net, NULL, skb);
	wait_for_completion(&freed);
	return error;
}

static struct sk_buff *next_packet(void)
{
	struct sk_buff *skb;

	while (!(skb = skb_dequeue(&arrived)))
		msleep(1);
	return skb;
}

static void check_ipv4(void)
{
	struct sk_buff *skb, *clone;

	WARN_ON(send4("192.0.2.2", 100));
	skb = next_packet();
	WARN_ON(skb->dev != eth1 || skb->protocol != htons(ETH_P_IP));
	WARN_ON(skb->len != 108 || (void *)udp_hdr(skb) != skb->data);
	WARN_ON(ip_hdr(skb)->ttl != 9 || ip_hdr(skb)->tot_len != htons(128));
	WARN_ON(ip_hdr(skb)->check != htons(0x2d6a));
	clone = skb_clone(skb, GFP_KERNEL);
	WARN_ON(!skb_cloned(skb) || skb_pull(clone, 8) != skb->data + 8);
	kfree_skb(skb);
	if (bug == FREE_TWICE)
		kfree_skb(skb);
	WARN_ON(skb_cloned(clone) || memchr_inv(clone->data, 'x', 100));
	if (bug == READ_PAST)
		READ_ONCE(clone->data[100]);
	if (bug != KEEP_PACKET)
		kfree_skb(clone);
}

static void change_group(void (*change)(struct in_device *, __be32),
			 __be32 group)
{
	if (bug != NO_RTNL)
		rtnl_lock();
	change(eth1->ip_ptr, group);
	if (bug != NO_RTNL)
		rtnl_unlock();
}

/* Packets keep their order, so the first to arrive shows which were dropped. */
static void check_drops(void)
{
	const __be32 group = in_aton("239.1.1.1");
	struct sk_buff *skb;

	WARN_ON(send4("192.0.2.2", 1473) != -EMSGSIZE);
	WARN_ON(send4("192.0.2.99", 1));
	WARN_ON(send4("239.1.1.2", 2));
	WARN_ON(send6("2001:db8::1") != -ENETUNREACH);
	change_group(ip_mc_inc_group, group);
	WARN_ON(send4("239.1.1.1", 3));
	skb = next_packet();
	WARN_ON(skb->len != 11 || skb->dev != eth1);
	WARN_ON(skb->pkt_type != PACKET_MULTICAST);
	kfree_skb(skb);
	change_group(ip_mc_dec_group, group);

	WARN_ON(send6("fe80::ff:fe00:2"));
	skb = next_packet();
	WARN_ON(skb->protocol != htons(ETH_P_IPV6) || skb->dev != eth1);
	WARN_ON(ipv6_hdr(skb)->payload_len != htons(13));
	WARN_ON(ipv6_hdr(skb)->saddr.s6_addr[15] != 1);
	kfree_skb(skb);
}

static void check_addresses(void)
{
	struct flowi4 far = { .saddr = in_aton("192.0.2.1"),
			      .daddr = in_aton("198.51.100.1") };
	const char *end;
	__be32 address;

	WARN_ON(PTR_ERR(ip_route_output_key(&init_net, &far)) != -ENETUNREACH);
	WARN_ON(!in4_pton("192.000.002.001:4420", -1, (u8 *)&address, 0,
			  &end) ||
		address != far.saddr || *end != ':');
	WARN_ON(in4_pton("192.0.2.1a", -1, (u8 *)&address, -1, NULL) ||
		in4_pton("192.0.2.256", -1, (u8 *)&address, -1, NULL) ||
		in4_pton("192.0.2", -1, (u8 *)&address, -1, NULL) ||
		in4_pton("192.0.2.1.", -1, (u8 *)&address, -1, NULL) ||
		!in4_pton("192.0.2.1 x", -1, (u8 *)&address, -1, NULL));
}

static int __init start(void)
{
	struct socket *four, *six, *second;

	eth0 = dev_get_by_name(&init_net, "eth0");
	eth1 = dev_get_by_name(&init_net, "eth1");
	skb_queue_head_init(&arrived);
	WARN_ON(open_tunnel(AF_INET, &four));
	if (bug == PLAIN_LOCK) {
		spin_lock(&state_lock);
		spin_unlock(&state_lock);
	}
	check_addresses();
	check_ipv4();
	if (!bug || bug == NO_RTNL) {
		WARN_ON(open_tunnel(AF_INET, &second) != -EADDRINUSE);
		WARN_ON(open_tunnel(AF_INET6, &six));
		check_drops();
		udp_tunnel_sock_release(six);
	}
	if (bug != KEEP_TUNNEL)
		udp_tunnel_sock_release(four);
	WARN_ON(!skb_queue_empty(&arrived));
	dev_put(eth0);
	dev_put(eth1);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
