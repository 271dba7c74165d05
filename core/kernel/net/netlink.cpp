// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Sending and receiving netlink datagrams.
#include <algorithm>

#include "core/abi/slab.h"
#include "core/check/lockdep.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netlink_socket.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

/// Under the socket's guard.
void tell_watcher(const NetlinkSocket& socket) {
    if (socket.watcher != nullptr) {
        socket.watcher(socket.watcher_context, socket.sk_err != 0 || socket.sk_receive_queue.first() != nullptr);
    }
}

bool has_room(const NetlinkSocket& socket, const sk_buff& skb) {
    return !socket.congested && (socket.sk_rmem_alloc == 0 || socket.sk_rmem_alloc + skb.truesize <= socket.sk_rcvbuf);
}

void enqueue(NetlinkSocket& socket, sk_buff& skb) {
    skb.sk = &socket;
    socket.sk_rmem_alloc += skb.truesize;
    socket.sk_receive_queue.append(skb);
    tell_watcher(socket);
    WaiterQueue(socket.sk_waiters).wake_all();
}

void overrun(NetlinkSocket& socket) {
    if (!socket.no_enobufs && !std::exchange(socket.congested, true)) {
        socket.sk_err = ENOBUFS;
        tell_watcher(socket);
        WaiterQueue(socket.sk_waiters).wake_all();
    }
}

int error_of(Woken woken, long timeout) {
    if (woken == Woken::by_deadline) {
        return -EAGAIN;
    }
    return timeout == no_timeout ? -ERESTARTSYS : -EINTR;
}

/// 0 if the socket now owns the packet. With `tells_of_loss`, its reader gets ENOBUFS if not.
int enqueue_if_room(NetlinkSocket& socket, sk_buff& skb, long timeout, bool tells_of_loss, Call call) {
    engine::switch_point(engine::Action::write, &socket, call);
    Guard guard(socket.sk_waiters.guard);
    if (!has_room(socket, skb) && timeout != 0) {
        guard.unlock();
        check::might_sleep(call);
        guard.lock();
        const engine::Wait wait{.call = call, .object = &socket, .what = "room in a netlink socket"};
        const auto ready = [&] { return socket.sk_dead || has_room(socket, skb); };
        if (wait_until(socket.sk_waiters, guard, wait, ready, Sleep::interruptible, deadline_after(timeout)) ==
            Woken::by_signal) {
            return error_of(Woken::by_signal, timeout);
        }
    }
    if (socket.sk_dead) {
        return -ECONNREFUSED;
    }
    if (!has_room(socket, skb)) {
        if (tells_of_loss) {
            overrun(socket);
        }
        return -EAGAIN;
    }
    enqueue(socket, skb);
    return 0;
}

/// The first packet, with a reference for the caller, or an ERR_PTR.
sk_buff* await_packet(NetlinkSocket& socket, long timeout, Receive how, Call call) {
    engine::switch_point(engine::Action::lock, &socket, call);
    Guard guard(socket.sk_waiters.guard);
    const auto ready = [&] { return socket.sk_err != 0 || socket.sk_receive_queue.first() != nullptr; };
    if (!ready()) {
        const engine::Wait wait{.call = call, .object = &socket, .what = "a netlink message", .idle = true};
        const Woken woken = timeout == 0 ? Woken::by_deadline
                                         : wait_until(socket.sk_waiters, guard, wait, ready, Sleep::interruptible,
                                                      deadline_after(timeout));
        if (woken != Woken::normally) {
            return ERR_PTR<sk_buff>(error_of(woken, timeout));
        }
    }
    engine::get().note_progress();
    sk_buff* skb = nullptr;
    if (socket.sk_err != 0) {
        skb = ERR_PTR<sk_buff>(-std::exchange(socket.sk_err, 0));
    } else if (how == Receive::peek) {
        skb = skb_get(socket.sk_receive_queue.first());
    } else {
        skb = socket.sk_receive_queue.take();
        socket.sk_rmem_alloc -= skb->truesize;
    }
    tell_watcher(socket);
    socket.congested = socket.congested && socket.sk_receive_queue.first() != nullptr;
    if (!socket.congested) {
        WaiterQueue(socket.sk_waiters).wake_all();
    }
    return skb;
}

[[gnu::always_inline]] inline void resume_dump(NetlinkSocket& socket) {
    if (queued_bytes(socket) <= netlink_options(socket).receive_buffer_bytes / 2 && socket.cb_running) {
        if (const int error = continue_dump(socket); error != 0) {
            set_error(socket, -error);
        }
    }
}

}  // namespace

void netlink_sendskb(NetlinkSocket& socket, sk_buff& skb) {
    engine::switch_point(engine::Action::write, &socket, caller());
    const Guard guard(socket.sk_waiters.guard);
    enqueue(socket, skb);
}

void set_error(NetlinkSocket& socket, int error) {
    engine::switch_point(engine::Action::write, &socket, caller());
    const Guard guard(socket.sk_waiters.guard);
    socket.sk_err = error;
    tell_watcher(socket);
    WaiterQueue(socket.sk_waiters).wake_all();
}

int netlink_take_error(NetlinkSocket& socket) {
    engine::switch_point(engine::Action::write, &socket, caller());
    const Guard guard(socket.sk_waiters.guard);
    const int error = std::exchange(socket.sk_err, 0);
    tell_watcher(socket);
    return error;
}

void netlink_watch(NetlinkSocket& socket, NetlinkWatcher watcher, void* context) {
    const Guard guard(socket.sk_waiters.guard);
    socket.watcher = watcher;
    socket.watcher_context = context;
    tell_watcher(socket);
}

unsigned queued_bytes(NetlinkSocket& socket) {
    engine::switch_point(engine::Action::read, &socket, caller());
    const Guard guard(socket.sk_waiters.guard);
    return socket.sk_rmem_alloc;
}

[[gnu::noinline]] int netlink_unicast(NetlinkSocket& sender, sk_buff* skb, u32 port, long timeout) {
    NetlinkSocket* receiver = netlink_lookup(sender.protocol, port);
    if (receiver == nullptr) {
        kfree_skb(skb);
        return -ECONNREFUSED;
    }
    int result = static_cast<int>(skb->len);
    skb->truesize = skb_truesize(skb->len);
    if (receiver->input != nullptr) {
        skb->sk = receiver;
        netlink_cb(*skb).sk = &sender;
        receiver->input(skb);
        kfree_skb(skb);
    } else if (const int error = enqueue_if_room(*receiver, *skb, timeout, sender.input != nullptr, caller());
               error != 0) {
        kfree_skb(skb);
        result = error;
    }
    sock_put(*receiver);
    return result;
}

[[gnu::noinline]] int netlink_broadcast(NetlinkSocket& sender, sk_buff* skb, u32 group, gfp_t flags) {
    netlink_cb(*skb).dst_group = group;
    bool delivered = false;
    for (NetlinkSocket* listener : netlink_listeners(sender.protocol, group)) {
        if (listener == &sender) {
            sock_put(*listener);
            continue;
        }
        sk_buff* copy = skb_copy(*skb, flags);
        if (copy == nullptr) {
            set_error(*listener, ENOBUFS);
        } else if (enqueue_if_room(*listener, *copy, 0, true, caller()) == 0) {
            delivered = true;
        } else {
            kfree_skb(copy);
        }
        sock_put(*listener);
    }
    kfree_skb(skb);
    return delivered ? 0 : -ESRCH;
}

bool netlink_capable(sk_buff& request) {
    return netlink_cb(request).sk->net_admin;
}

[[gnu::noinline]] void netlink_ack(sk_buff& request, const nlmsghdr& message, int error) {
    const NetlinkParameters& from = netlink_cb(request);
    const bool capped = error == 0 || netlink_options(*from.sk).cap_ack;
    const Bytes quoted = !capped ? nlmsg_payload(message) : Bytes{};
    const std::size_t payload_bytes = sizeof(nlmsgerr) + NLMSG_ALIGN(quoted.size());
    sk_buff* skb = alloc_skb(sizeof(nlmsghdr) + payload_bytes, GFP_KERNEL);
    if (skb == nullptr) {
        set_error(*from.sk, ENOBUFS);
        return;
    }
    nlmsghdr& ack =
        *nlmsg_put(*skb, from.portid, message.nlmsg_seq, NLMSG_ERROR, payload_bytes, capped ? NLM_F_CAPPED : 0);
    const nlmsgerr body{error, message};
    std::memcpy(nlmsg_data(ack), &body, sizeof(body));
    std::copy(quoted.begin(), quoted.end(), nlmsg_data(ack) + sizeof(body));
    netlink_unicast(*static_cast<NetlinkSocket*>(request.sk), skb, from.portid, 0);
}

[[gnu::noinline]] int netlink_sendmsg(NetlinkSocket& socket, Bytes datagram) {
    if (datagram.empty()) {
        return -ENODATA;
    }
    if (socket.port == 0) {
        netlink_bind(socket, 0, 0);
    }
    if (datagram.size() > longest_netlink_datagram) {
        return -EMSGSIZE;
    }
    sk_buff* skb = alloc_skb(datagram.size(), GFP_KERNEL);
    if (skb == nullptr) {
        return -ENOBUFS;
    }
    skb_put_data(*skb, datagram);
    return netlink_send(socket, skb, 0, 0);
}

int netlink_send(NetlinkSocket& socket, sk_buff* skb, u32 port, long timeout) {
    netlink_cb(*skb).portid = socket.port;
    return netlink_unicast(socket, skb, port, timeout);
}

[[gnu::noinline]] sk_buff* netlink_receive(NetlinkSocket& socket, long timeout, Receive how) {
    sk_buff* skb = await_packet(socket, timeout, how, caller());
    if (!IS_ERR(skb)) {
        resume_dump(socket);
    }
    return skb;
}

[[gnu::noinline]] Received netlink_recvmsg(NetlinkSocket& socket, std::span<unsigned char> buffer, long timeout,
                                           Receive how) {
    sk_buff* skb = await_packet(socket, timeout, how, caller());
    if (IS_ERR(skb)) {
        return {PTR_ERR(skb)};
    }
    std::copy_n(skb->data, std::min<std::size_t>(skb->len, buffer.size()), buffer.begin());
    const Received received{static_cast<int>(skb->len), netlink_cb(*skb).portid, netlink_cb(*skb).dst_group};
    kfree_skb(skb);
    resume_dump(socket);
    return received;
}

}  // namespace verbsim::kernel
