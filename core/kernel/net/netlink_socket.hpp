// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>

#include "core/abi/locks.h"
#include "core/abi/sock.h"
#include "core/base/call.hpp"
#include "core/kernel/net/netlink.hpp"

/// The inside of a netlink socket, for the files that implement netlink.hpp.
namespace verbsim::kernel {

/// A socket with packets that wait to be received.
struct QueueingSocket : sock {
    QueueingSocket() : sock{} {}

    /// Receivers that wait for a packet, and senders that wait for room. Its guard guards the rest of this struct.
    verbsim_waiters sk_waiters{};
    SkbQueue sk_receive_queue;
    unsigned sk_rmem_alloc = 0;
    /// Linux's default.
    unsigned sk_rcvbuf = 212'992;
    /// A positive errno for the next receive to return.
    int sk_err = 0;
    bool sk_dead = false;
};

struct NetlinkSocket : QueueingSocket {
    int protocol = 0;
    bool net_admin = false;
    /// Set for a kernel socket.
    void (*input)(sk_buff* skb) = nullptr;
    std::atomic<int> references = 1;

    /// Changed under the port table's guard.
    std::atomic<u32> port = 0;
    std::atomic<u32> groups = 0;

    // These five are under the socket's guard.
    /// It has overflowed, and takes nothing more until it is empty.
    bool congested = false;
    bool cap_ack = false;
    bool no_enobufs = false;
    NetlinkWatcher watcher = nullptr;
    void* watcher_context = nullptr;

    /// Guards the dump that this socket has asked for. It has one at a time.
    mutex cb_mutex{};
    std::atomic<bool> cb_running = false;
    NetlinkCallback cb;
    /// The dump function's last result.
    int dump_status = 0;
};

/// With a reference for the caller to drop; null if no socket has that port.
NetlinkSocket* netlink_lookup(int protocol, u32 port);
/// The members of a group, each with a reference.
arena::Vector<NetlinkSocket*> netlink_listeners(int protocol, u32 group);
void sock_put(NetlinkSocket& socket);

/// Queues the packet whether or not there is room.
void netlink_sendskb(NetlinkSocket& socket, sk_buff& skb);
void set_error(NetlinkSocket& socket, int error);
/// How full the receive queue is, in bytes of `truesize`.
unsigned queued_bytes(NetlinkSocket& socket);
/// Takes a running dump one packet further.
int continue_dump(NetlinkSocket& socket);

}  // namespace verbsim::kernel
