// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Kernel sockets. Each is for UDP, and receives only as a tunnel.
#include "core/kernel/net/udp.hpp"

#include <algorithm>
#include <new>

#include "core/abi/sock.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/rcu.hpp"
#include "core/kernel/net/big_endian.hpp"
#include "core/kernel/net/ip.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/net/route.hpp"
#include "core/kernel/net/skbuff.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

/// Addresses of zeroes, and a peer's port of 0, match any. Ports are in host order.
struct UdpSocket : sock {
    IpAddress local{};
    IpAddress peer{};
    u16 port = 0;
    u16 peer_port = 0;
    bool only_ipv6 = false;
    bool needs_ipv6_checksum = true;
    int (*receive)(sock* sk, sk_buff* skb) = nullptr;
    void (*destroy)(sock* sk) = nullptr;
    rcu_head rcu{};

    [[nodiscard]] bool speaks(bool ipv4) const {
        if (local != IpAddress{}) {
            return is_ipv4(local) == ipv4;
        }
        return ipv4 ? sk_family == AF_INET || !only_ipv6 : sk_family == AF_INET6;
    }
};

struct UdpTable {
    /// Also guards each socket's own members, and its cached route.
    unsigned guard = 0;
    arena::Vector<UdpSocket*> bound;
};

UdpTable& udp_table() {
    return arena::part<UdpTable>();
}

UdpSocket& udp_socket_of(sock* sk, Call call) {
    auto* own = static_cast<UdpSocket*>(sk);
    check::use(own, call);
    return *own;
}

UdpSocket& udp_socket_of(struct socket* handle, Call call) {
    check::use(handle, call);
    return udp_socket_of(handle->sk, call);
}

template <class Value>
bool overlap(const Value& one, const Value& other) {
    return one == Value{} || other == Value{} || one == other;
}

bool is_port_taken(const UdpSocket& wanted, u16 port) {
    return std::any_of(udp_table().bound.begin(), udp_table().bound.end(), [&](const UdpSocket* other) {
        return other->port == port && overlap(other->local, wanted.local) &&
               overlap(other->sk_bound_dev_if, wanted.sk_bound_dev_if) &&
               ((other->speaks(true) && wanted.speaks(true)) || (other->speaks(false) && wanted.speaks(false)));
    });
}

int bind_udp(UdpSocket& own, const IpAddress& address, u16 port, Call call) {
    constexpr u16 first_ephemeral_port = 32768;
    const bool any = address == IpAddress{} || address == mapped_address(0);
    check::might_sleep(call);
    if (!any && !is_multicast(address) && interface_with_address6(address.data()) == nullptr) {
        return -EADDRNOTAVAIL;
    }
    start_receiving(call);
    engine::switch_point(engine::Action::write, &udp_table(), call);
    const Guard guard(udp_table().guard);
    if (own.port != 0) {
        return -EINVAL;
    }
    own.local = any ? IpAddress{} : address;
    if (port == 0) {
        for (port = first_ephemeral_port; port != 0 && is_port_taken(own, port); ++port) {
        }
    }
    if (port == 0 || is_port_taken(own, port)) {
        own.local = {};
        return -EADDRINUSE;
    }
    own.port = port;
    udp_table().bound.push_back(&own);
    return 0;
}

int create_socket(net* space, int family, struct socket** result, Call call) {
    if (family != AF_INET && family != AF_INET6) {
        return -EAFNOSUPPORT;
    }
    void* handle = try_allocate(sizeof(struct socket), GFP_KERNEL, call);
    if (handle == nullptr) {
        return -ENFILE;
    }
    void* memory = try_allocate(sizeof(UdpSocket), GFP_KERNEL, call);
    if (memory == nullptr) {
        release(handle, call);
        return -ENOMEM;
    }
    auto* own = new (memory) UdpSocket{};
    own->sk_family = static_cast<unsigned short>(family);
    own->sk_type = SOCK_DGRAM;
    own->sk_protocol = IPPROTO_UDP;
    own->sk_refcnt = {{1}};
    own->sk_net = {space};
    own->sk_socket = *result = static_cast<struct socket*>(handle);
    **result = {SOCK_DGRAM, own};
    return 0;
}

void free_socket(UdpSocket& own, Call call) {
    release_route(std::exchange(own.sk_dst_cache, nullptr), call);
    // The softirq finds a bound socket under RCU, and takes no reference.
    if (own.port != 0) {
        kvfree_call_rcu(&own.rcu, &own);
    } else {
        release(&own, call);
    }
}

void release_socket(struct socket* handle, Call call) {
    check::might_sleep(call);
    if (!check::use(handle, call)) {
        return;
    }
    UdpSocket& own = udp_socket_of(handle->sk, call);
    if (own.destroy != nullptr) {
        own.destroy(&own);
    }
    if (own.port != 0) {
        engine::switch_point(engine::Action::write, &udp_table(), call);
        const Guard guard(udp_table().guard);
        std::erase(udp_table().bound, &own);
        check::deactivate(&own);
    }
    own.sk_socket = nullptr;
    if (refcount_dec_and_test(&own.sk_refcnt)) {
        free_socket(own, call);
    }
    release(handle, call);
}

UdpSocket* find_tunnel(const net_device& interface, const Datagram& datagram) {
    const UdpHeaders& headers = datagram.headers;
    const bool ipv4 = is_ipv4(headers.destination);
    const bool has_checksum = FieldReader(datagram.payload.data() - 2).take<u16>() != 0;
    const Guard guard(udp_table().guard);
    for (UdpSocket* own : udp_table().bound) {
        if (own->port == headers.destination_port && own->speaks(ipv4) && overlap(own->local, headers.destination) &&
            overlap(own->peer, headers.source) && overlap(own->peer_port, headers.source_port) &&
            overlap(own->sk_bound_dev_if, interface.ifindex) && (ipv4 || has_checksum || !own->needs_ipv6_checksum)) {
            return own->receive != nullptr && !check::is_gone(reinterpret_cast<void*>(own->receive)) ? own : nullptr;
        }
    }
    return nullptr;
}

/// As it stands when the IP layer has done with it.
sk_buff* packet_from(net_device& interface, const Frame& frame, const Datagram& datagram, Call call) {
    // This aligns the IP header.
    constexpr u16 headroom = 64 + 2;
    constexpr u8 for_group = 2;
    const auto length =
        static_cast<std::size_t>(datagram.payload.data() - frame.bytes().data()) + datagram.payload.size();
    sk_buff* skb = allocate_packet(headroom + length, GFP_ATOMIC, call);
    if (skb != nullptr) {
        skb->data += headroom;
        skb->tail += headroom;
        skb_put_data(*skb, {reinterpret_cast<const unsigned char*>(frame.bytes().data()), length});
        skb_pull(*skb, ethernet_header_bytes + datagram.ip_header.size());
        skb->mac_header = headroom;
        skb->network_header = headroom + ethernet_header_bytes;
        skb->transport_header = static_cast<u16>(skb->data - skb->head);
        skb->protocol = htons(is_ipv4(datagram.headers.destination) ? ethertype_ipv4 : ethertype_ipv6);
        skb->pkt_type = is_multicast(datagram.headers.destination) ? for_group : 0;
        skb->dev = &interface;
        skb->skb_iif = interface.ifindex;
    }
    return skb;
}

}  // namespace

void udp_rcv(net_device& interface, const Frame& frame, const Datagram& datagram) {
    rcu_read_lock();
    engine::switch_point(engine::Action::read, &udp_table(), caller());
    if (UdpSocket* tunnel = find_tunnel(interface, datagram)) {
        // The packet is the tunnel's from here on, and so is the blame if it leaks.
        const Call call = call_into("udp_rcv", tunnel->receive);
        if (sk_buff* skb = packet_from(interface, frame, datagram, call)) {
            const CallbackFrame before;
            const int verdict = tunnel->receive(tunnel, skb);
            before.check_return("returns from a tunnel's encap_rcv", call);
            if (verdict != 0) {
                free_packet(skb, call);
            }
        }
    }
    rcu_read_unlock();
}

extern "C" {

int sock_create_kern(net* space, int family, int type, int protocol, struct socket** result) {
    if (type != SOCK_DGRAM) {
        return -ESOCKTNOSUPPORT;
    }
    return protocol == 0 || protocol == IPPROTO_UDP ? create_socket(space, family, result, caller()) : -EPROTONOSUPPORT;
}

int kernel_bind(struct socket* sock, sockaddr* address, int length) {
    const Call call = caller();
    UdpSocket& own = udp_socket_of(sock, call);
    const bool ipv4 = own.sk_family == AF_INET;
    if (length < static_cast<int>(ipv4 ? sizeof(sockaddr_in) : offsetof(sockaddr_in6, sin6_scope_id))) {
        return -EINVAL;
    }
    if (address->sa_family != own.sk_family) {
        return -EAFNOSUPPORT;
    }
    const auto* four = reinterpret_cast<const sockaddr_in*>(address);
    const auto* six = reinterpret_cast<const sockaddr_in6*>(address);
    return bind_udp(own, ipv4 ? mapped_address(four->sin_addr.s_addr) : address_from(six->sin6_addr),
                    ntohs(four->sin_port), call);
}

int kernel_sock_shutdown(struct socket* sock, int how) {
    const Call call = caller();
    if (how < SHUT_RD || how > SHUT_RDWR) {
        return -EINVAL;
    }
    // It only ends reads and writes, and a tunnel does neither.
    check::might_sleep(call);
    return udp_socket_of(sock, call).peer_port != 0 ? 0 : -ENOTCONN;
}

void sock_release(struct socket* sock) {
    release_socket(sock, caller());
}

void sk_free(sock* sk) {
    const Call call = caller();
    free_socket(udp_socket_of(sk, call), call);
}

dst_entry* sk_dst_get(sock* sk) {
    const Call call = caller();
    engine::switch_point(engine::Action::read, &sk->sk_dst_cache, call);
    const UdpSocket& own = udp_socket_of(sk, call);
    const Guard guard(udp_table().guard);
    hold_route(own.sk_dst_cache, call);
    return own.sk_dst_cache;
}

void sk_dst_set(sock* sk, dst_entry* dst) {
    const Call call = caller();
    engine::switch_point(engine::Action::write, &sk->sk_dst_cache, call);
    UdpSocket& own = udp_socket_of(sk, call);
    const Guard guard(udp_table().guard);
    release_route(std::exchange(own.sk_dst_cache, dst), call);
}

int udp_sock_create(net* space, udp_port_cfg* cfg, struct socket** result) {
    const Call call = caller();
    const bool ipv4 = cfg->family == AF_INET;
    struct socket* handle = nullptr;
    *result = nullptr;
    if (const int error = create_socket(space, cfg->family, &handle, call); error != 0) {
        return error == -EAFNOSUPPORT ? -EPFNOSUPPORT : error;
    }
    UdpSocket& own = udp_socket_of(handle, call);
    own.sk_bound_dev_if = cfg->bind_ifindex;
    own.only_ipv6 = cfg->ipv6_v6only != 0;
    own.needs_ipv6_checksum = cfg->use_udp6_rx_checksums != 0;
    if (cfg->peer_udp_port != 0) {
        own.peer = ipv4 ? mapped_address(cfg->peer_ip.s_addr) : address_from(cfg->peer_ip6);
        own.peer_port = ntohs(cfg->peer_udp_port);
    }
    const IpAddress local = ipv4 ? mapped_address(cfg->local_ip.s_addr) : address_from(cfg->local_ip6);
    if (const int error = bind_udp(own, local, ntohs(cfg->local_udp_port), call); error != 0) {
        release_socket(handle, call);
        return error;
    }
    *result = handle;
    return 0;
}

void setup_udp_tunnel_sock(net* /*space*/, struct socket* sock, udp_tunnel_sock_cfg* cfg) {
    const Call call = caller();
    check::might_sleep(call);
    engine::switch_point(engine::Action::write, &udp_table(), call);
    UdpSocket& own = udp_socket_of(sock, call);
    const Guard guard(udp_table().guard);
    own.sk_user_data = cfg->sk_user_data;
    own.receive = cfg->encap_type != 0 ? cfg->encap_rcv : nullptr;
    own.destroy = cfg->encap_destroy;
    if (own.port != 0) {
        check::activate(&own, "a UDP tunnel", reinterpret_cast<const void*>(own.receive), call);
    }
}

void udp_tunnel_sock_release(struct socket* sock) {
    const Call call = caller();
    engine::switch_point(engine::Action::write, &sock->sk->sk_user_data, call);
    __atomic_store_n(&udp_socket_of(sock, call).sk_user_data, nullptr, __ATOMIC_RELEASE);
    synchronize_rcu();
    release_socket(sock, call);
}

}  // extern "C"

VERBSIM_EXPORT(sock_create_kern);
VERBSIM_EXPORT(kernel_bind);
VERBSIM_EXPORT(kernel_sock_shutdown);
VERBSIM_EXPORT(sock_release);
VERBSIM_EXPORT(sk_free);
VERBSIM_EXPORT(sk_dst_get);
VERBSIM_EXPORT(sk_dst_set);
VERBSIM_EXPORT(udp_sock_create);
VERBSIM_EXPORT(setup_udp_tunnel_sock);
VERBSIM_EXPORT(udp_tunnel_sock_release);

}  // namespace verbsim::kernel
