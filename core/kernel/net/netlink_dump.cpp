// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Dumps: answers that are made one packet at a time, as the asking socket reads them.
#include <cerrno>

#include "core/abi/slab.h"
#include "core/kernel/net/netlink_socket.hpp"

namespace verbsim::kernel {
namespace {

/// False if there is no room for it.
bool put_done(sk_buff& skb, NetlinkCallback& callback, int status) {
    nlmsghdr* done = nlmsg_put(skb, netlink_cb(*callback.skb).portid, callback.nlh->nlmsg_seq, NLMSG_DONE,
                               sizeof(status), NLM_F_MULTI);
    if (done != nullptr) {
        std::memcpy(nlmsg_data(*done), &status, sizeof(status));
    }
    return done != nullptr;
}

/// Makes and queues one packet. The caller holds `cb_mutex`.
[[gnu::noinline]] int netlink_dump(NetlinkSocket& socket) {
    sk_buff* skb = alloc_skb(nlmsg_good_size, GFP_KERNEL);
    if (skb == nullptr || queued_bytes(socket) >= socket.sk_rcvbuf) {
        kfree_skb(skb);
        return -ENOBUFS;
    }
    skb->sk = &socket;
    if (socket.dump_status > 0) {
        const int status = socket.cb.dump(skb, &socket.cb);
        // A full packet is no error: the rest goes into the next.
        socket.dump_status = status == -EMSGSIZE && skb->len != 0 ? 1 : status;
    }
    const bool finished = socket.dump_status <= 0 && put_done(*skb, socket.cb, socket.dump_status);
    netlink_sendskb(socket, *skb);
    if (finished) {
        socket.cb_running = false;
        kfree_skb(socket.cb.skb);
    }
    return 0;
}

}  // namespace

[[gnu::noinline]] int __netlink_dump_start(sk_buff& request, const nlmsghdr& message, DumpFunction dump) {
    NetlinkSocket* socket =
        netlink_lookup(static_cast<NetlinkSocket*>(request.sk)->protocol, netlink_cb(request).portid);
    if (socket == nullptr) {
        return -ECONNREFUSED;
    }
    int error = -EBUSY;
    mutex_lock(&socket->cb_mutex);
    if (!socket->cb_running) {
        socket->cb = {.skb = skb_get(&request), .nlh = &message, .dump = dump};
        socket->dump_status = 1;
        socket->cb_running = true;
        error = netlink_dump(*socket);
    }
    mutex_unlock(&socket->cb_mutex);
    sock_put(*socket);
    return error != 0 ? error : -EINTR;
}

int continue_dump(NetlinkSocket& socket) {
    mutex_lock(&socket.cb_mutex);
    const int error = socket.cb_running ? netlink_dump(socket) : -EINVAL;
    mutex_unlock(&socket.cb_mutex);
    return error;
}

}  // namespace verbsim::kernel
