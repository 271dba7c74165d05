// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/kernel/net/netlink_message.hpp"
#include "core/kernel/task.hpp"

/// Netlink sockets. Each protocol has one kernel socket, at port 0, which has no queue: its input function runs
/// inside the sender's call, with whatever locks the sender holds.
///
/// Functions that have the kernel's names are not inlined, so that a report's stacks read like the kernel's.
namespace verbsim::kernel {

struct NetlinkSocket;

/// What a packet carries in its `cb`.
struct NetlinkParameters {
    /// The sending socket's port. Unlike `nlmsg_pid`, which the sender writes, it can be trusted.
    u32 portid;
    u32 dst_group;
    /// The sending socket, while a kernel socket handles the packet.
    NetlinkSocket* sk;
};

/// The kernel's NETLINK_CB.
inline NetlinkParameters& netlink_cb(sk_buff& skb) {
    return *reinterpret_cast<NetlinkParameters*>(skb.cb);
}

struct NetlinkCallback;

/// Appends the next messages of a dump to `skb`. A positive result asks to be called again; any other ends the dump
/// and goes into its NLMSG_DONE.
using DumpFunction = int (*)(sk_buff* skb, NetlinkCallback* callback);

/// A dump in progress.
struct NetlinkCallback {
    /// The request.
    sk_buff* skb = nullptr;
    const nlmsghdr* nlh = nullptr;
    DumpFunction dump = nullptr;
    /// Where `dump` keeps its place. It starts as zeroes.
    std::array<long, 6> args{};
};

// The kernel's side. A call that sends a packet consumes it, even when it fails.

/// Null if the protocol has a kernel socket already. It is no switch point.
NetlinkSocket* netlink_kernel_create(int protocol, void (*input)(sk_buff* skb));
/// Waits up to `timeout` jiffies for room at the receiver. The packet's length, or -ECONNREFUSED, -EAGAIN or -EINTR.
int netlink_unicast(NetlinkSocket& sender, sk_buff* skb, u32 port, long timeout);
/// 0, or -ESRCH if nobody got it.
int netlink_broadcast(NetlinkSocket& sender, sk_buff* skb, u32 group, gfp_t flags);
/// Whether the request's sender has CAP_NET_ADMIN.
bool netlink_capable(sk_buff& request);
/// Answers with NLMSG_ERROR. For an error it quotes the whole message, and otherwise only the header.
void netlink_ack(sk_buff& request, const nlmsghdr& message, int error);
/// Starts a dump to the request's sender, and runs `dump` once under that socket's `cb_mutex`. -EINTR means success,
/// and that no ack is due.
int __netlink_dump_start(sk_buff& request, const nlmsghdr& message, DumpFunction dump);

/// The default send buffer, less what Linux keeps back.
inline constexpr std::size_t longest_netlink_datagram = 212'992 - 32;

// A process's side: the system calls on one of its sockets.

NetlinkSocket& netlink_create(int protocol, bool net_admin);
/// No other call on the socket may be under way, or follow.
void netlink_release(NetlinkSocket& socket);
/// Port 0 picks one: the process's id if that is free. Bit N - 1 of `groups` joins group N.
int netlink_bind(NetlinkSocket& socket, u32 port, u32 groups);
/// 0 before the socket is bound.
u32 netlink_port(const NetlinkSocket& socket);
/// Sends to the kernel, after binding the socket if need be. The length, or a negative errno.
int netlink_sendmsg(NetlinkSocket& socket, Bytes datagram);

struct Received {
    /// The datagram's whole length, which may exceed the buffer's, or a negative errno.
    int length = 0;
    u32 port = 0;
    u32 group = 0;
};

enum class Receive : std::uint8_t { take, peek };

/// Waits up to `timeout` jiffies for a datagram, then gives -EAGAIN. -ENOBUFS says, once, that some were dropped.
Received netlink_recvmsg(NetlinkSocket& socket, std::span<unsigned char> buffer, long timeout = no_timeout,
                         Receive how = Receive::take);
/// The same, but gives the packet itself, for `kfree_skb`; or an ERR_PTR.
sk_buff* netlink_receive(NetlinkSocket& socket, long timeout, Receive how);

/// Sends the packet to another port, or to the kernel's, 0. It waits up to `timeout` jiffies for room.
int netlink_send(NetlinkSocket& socket, sk_buff* skb, u32 port, long timeout);
u32 netlink_groups(const NetlinkSocket& socket);
void netlink_set_groups(NetlinkSocket& socket, u32 groups);

/// What `setsockopt` changes.
struct NetlinkOptions {
    unsigned receive_buffer_bytes;
    /// An error's acknowledgement quotes only the header.
    bool cap_ack;
    /// An overrun drops packets silently.
    bool no_enobufs;
};

NetlinkOptions netlink_options(NetlinkSocket& socket);
void netlink_set_options(NetlinkSocket& socket, NetlinkOptions options);
/// SO_ERROR: the positive errno that the next receive would give, which is then forgotten.
int netlink_take_error(NetlinkSocket& socket);

/// Told whether a receive would return at once, whenever that may have changed. It must not reach a switch point.
using NetlinkWatcher = void (*)(void* context, bool readable);
/// Null ends the watch, as `netlink_release` does.
void netlink_watch(NetlinkSocket& socket, NetlinkWatcher watcher, void* context);

}  // namespace verbsim::kernel
