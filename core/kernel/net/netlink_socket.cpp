// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The life of netlink sockets, and the table of their ports.
#include "core/kernel/net/netlink_socket.hpp"

#include <cerrno>

#include "core/base/arena_containers.hpp"
#include "core/check/lockdep.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

using Address = std::pair<int, u32>;

struct Ports {
    unsigned guard = 0;
    arena::Map<Address, NetlinkSocket*> sockets;
    /// All sockets of one protocol share a lock class.
    std::array<lock_class_key, MAX_LINKS> cb_mutex_keys{};
};

Ports& visit_ports(engine::Action action, Call call) {
    Ports& ports = arena::part<Ports>();
    engine::switch_point(action, &ports, call);
    return ports;
}

const char* cb_mutex_name(int protocol) {
    switch (protocol) {
        case NETLINK_ROUTE:
            return "nlk_cb_mutex-ROUTE";
        case NETLINK_GENERIC:
            return "nlk_cb_mutex-GENERIC";
        case NETLINK_RDMA:
            return "nlk_cb_mutex-RDMA";
        default:
            return "nlk_cb_mutex";
    }
}

/// The process's id, or else the first free number down from -4097.
u32 pick_port(const Ports& ports, int protocol, int process) {
    auto port = static_cast<u32>(process);
    for (auto spare = static_cast<u32>(-4097); ports.sockets.contains({protocol, port}); --spare) {
        port = spare;
    }
    return port;
}

}  // namespace

NetlinkSocket& netlink_create(int protocol, bool net_admin) {
    NetlinkSocket& socket = *arena::create<NetlinkSocket>();
    socket.protocol = protocol;
    socket.net_admin = net_admin;
    const lock_class_key& key = arena::part<Ports>().cb_mutex_keys[static_cast<std::size_t>(protocol) % MAX_LINKS];
    check::init_lock(socket.cb_mutex.dep_map, cb_mutex_name(protocol), &key, LD_WAIT_SLEEP);
    return socket;
}

NetlinkSocket* netlink_kernel_create(int protocol, void (*input)(sk_buff*)) {
    Ports& ports = arena::part<Ports>();
    const Guard guard(ports.guard);
    const auto [entry, added] = ports.sockets.try_emplace({protocol, 0});
    if (!added) {
        return nullptr;
    }
    entry->second = &netlink_create(protocol, true);
    entry->second->input = input;
    return entry->second;
}

int netlink_bind(NetlinkSocket& socket, u32 port, u32 groups) {
    const int process = current_task_struct().tgid;
    Ports& ports = visit_ports(engine::Action::write, caller());
    const Guard guard(ports.guard);
    if (socket.port == 0) {
        port = port != 0 ? port : pick_port(ports, socket.protocol, process);
        if (!ports.sockets.try_emplace({socket.protocol, port}, &socket).second) {
            return -EADDRINUSE;
        }
        socket.port = port;
    } else if (port != socket.port) {
        return -EINVAL;
    }
    socket.groups = groups;
    return 0;
}

u32 netlink_port(const NetlinkSocket& socket) {
    return socket.port;
}

u32 netlink_groups(const NetlinkSocket& socket) {
    return socket.groups;
}

void netlink_set_groups(NetlinkSocket& socket, u32 groups) {
    Ports& ports = visit_ports(engine::Action::write, caller());
    const Guard guard(ports.guard);
    socket.groups = groups;
}

NetlinkOptions netlink_options(NetlinkSocket& socket) {
    const Guard guard(socket.sk_waiters.guard);
    return {socket.sk_rcvbuf, socket.cap_ack, socket.no_enobufs};
}

void netlink_set_options(NetlinkSocket& socket, NetlinkOptions options) {
    engine::switch_point(engine::Action::write, &socket, caller());
    const Guard guard(socket.sk_waiters.guard);
    socket.sk_rcvbuf = options.receive_buffer_bytes;
    socket.cap_ack = options.cap_ack;
    socket.no_enobufs = options.no_enobufs;
    socket.congested = socket.congested && !options.no_enobufs;
    WaiterQueue(socket.sk_waiters).wake_all();
}

void netlink_release(NetlinkSocket& socket) {
    const Call call = caller();
    if (socket.port != 0) {
        Ports& ports = visit_ports(engine::Action::write, call);
        const Guard guard(ports.guard);
        ports.sockets.erase({socket.protocol, socket.port});
    }
    engine::switch_point(engine::Action::write, &socket, call);
    {
        const Guard guard(socket.sk_waiters.guard);
        socket.sk_dead = true;
        socket.watcher = nullptr;
        WaiterQueue(socket.sk_waiters).wake_all();
    }
    sock_put(socket);
}

NetlinkSocket* netlink_lookup(int protocol, u32 port) {
    Ports& ports = visit_ports(engine::Action::read, caller());
    const Guard guard(ports.guard);
    const auto found = ports.sockets.find(Address{protocol, port});
    if (found == ports.sockets.end()) {
        return nullptr;
    }
    ++found->second->references;
    return found->second;
}

arena::Vector<NetlinkSocket*> netlink_listeners(int protocol, u32 group) {
    Ports& ports = visit_ports(engine::Action::read, caller());
    const u32 mask = group >= 1 && group <= 32 ? 1U << (group - 1) : 0;
    arena::Vector<NetlinkSocket*> listeners;
    const Guard guard(ports.guard);
    for (const auto& [address, socket] : ports.sockets) {
        if (address.first == protocol && (socket->groups & mask) != 0) {
            ++socket->references;
            listeners.push_back(socket);
        }
    }
    return listeners;
}

void sock_put(NetlinkSocket& socket) {
    if (--socket.references != 0) {
        return;
    }
    while (sk_buff* skb = socket.sk_receive_queue.take()) {
        kfree_skb(skb);
    }
    if (socket.cb_running) {
        kfree_skb(socket.cb.skb);
    }
    arena::destroy(&socket);
}

}  // namespace verbsim::kernel
