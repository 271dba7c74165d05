// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A process's netlink socket: its addresses and its datagrams.
#include "core/kernel/net/netlink_file.hpp"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/abi/slab.h"
#include "core/kernel/errno.hpp"
#include "core/kernel/fs/process.hpp"
#include "core/kernel/fs/user_copy.hpp"

namespace verbsim::kernel {
namespace {

UserAddress user_address(const void* pointer) {
    return reinterpret_cast<UserAddress>(pointer);
}

iovec piece_at(UserAddress buffer, std::size_t bytes) {
    return {reinterpret_cast<void*>(buffer),
            std::min<std::size_t>(bytes, INT_MAX)};  // NOLINT(performance-no-int-to-ptr)
}

/// What lies beyond `bytes` reads as zeroes.
int fetch_socket_address(sockaddr_nl& into, UserAddress from, int bytes) {
    sockaddr_storage whole{};
    if (bytes < 0 || static_cast<std::size_t>(bytes) > sizeof(whole)) {
        return -EINVAL;
    }
    const int error = fetch(&whole, from, static_cast<std::size_t>(bytes));
    std::memcpy(&into, &whole, sizeof(into));
    return error;
}

bool is_netlink(const sockaddr_nl& address, int bytes) {
    return static_cast<std::size_t>(bytes) >= sizeof(address) && address.nl_family == AF_NETLINK;
}

/// As much of it as fits; the length that is reported is the whole.
int deliver_socket_address(const sockaddr_nl& address, UserAddress to, UserAddress bytes) {
    int room = 0;
    if (const int error = fetch(room, bytes)) {
        return error;
    }
    if (room < 0) {
        return -EINVAL;
    }
    const int error = deliver(to, &address, std::min(sizeof(address), static_cast<std::size_t>(room)));
    return error != 0 ? error : deliver(bytes, int{sizeof(address)});
}

u32 mask_of_group(u32 group) {
    return group != 0 ? 1U << (group - 1) : 0;
}

u32 first_group(u32 mask) {
    return mask != 0 ? static_cast<u32>(std::countr_zero(mask)) + 1 : 0;
}

int fetch_message(msghdr& header, arena::Vector<iovec>& pieces, UserAddress message) {
    if (const int error = fetch(header, message)) {
        return error;
    }
    if (header.msg_name == nullptr) {
        header.msg_namelen = 0;
    }
    if (header.msg_namelen > INT_MAX) {
        return -EINVAL;
    }
    header.msg_namelen = std::min<socklen_t>(header.msg_namelen, sizeof(sockaddr_storage));
    if (header.msg_iovlen > UIO_MAXIOV) {
        return -EMSGSIZE;
    }
    pieces.resize(header.msg_iovlen);
    if (const int error = fetch(pieces.data(), user_address(header.msg_iov), pieces.size() * sizeof(iovec))) {
        return error;
    }
    for (iovec& piece : pieces) {
        if (piece.iov_len > SSIZE_MAX) {
            return -EINVAL;
        }
        piece.iov_len = std::min<std::size_t>(piece.iov_len, INT_MAX);
    }
    return 0;
}

/// NETLINK_PKTINFO's control message. It gives the number of bytes used.
std::size_t deliver_group(const msghdr& header, u32 group, int& flags) {
    constexpr std::size_t whole = CMSG_LEN(sizeof(group));
    const std::size_t room = header.msg_control != nullptr ? header.msg_controllen : 0;
    flags |= room < whole ? MSG_CTRUNC : 0;
    if (room < sizeof(cmsghdr)) {
        return 0;
    }
    const std::size_t length = std::min(room, whole);
    const cmsghdr control{length, SOL_NETLINK, NETLINK_PKTINFO};
    const UserAddress to = user_address(header.msg_control);
    if (deliver(to, control) != 0 || deliver(to + sizeof(control), &group, length - sizeof(control)) != 0) {
        return 0;
    }
    return std::min(room, CMSG_SPACE(sizeof(group)));
}

}  // namespace

NetlinkFile::NetlinkFile(int protocol, int type)
    : Socket("socket:[netlink]"), socket_(netlink_create(protocol, is_privileged())), protocol_(protocol), type_(type) {
    const auto changed = [](void* self, bool readable) {
        static_cast<NetlinkFile*>(self)->set_readiness({.readable = readable});
    };
    netlink_watch(socket_, changed, this);
}

void NetlinkFile::release() {
    netlink_release(socket_);
    arena::destroy(this);
}

void NetlinkFile::autobind() {
    if (netlink_port(socket_) == 0) {
        netlink_bind(socket_, 0, netlink_groups(socket_));
    }
}

int NetlinkFile::bind(UserAddress address, int bytes) {
    sockaddr_nl wanted{};
    if (const int error = fetch_socket_address(wanted, address, bytes)) {
        return error;
    }
    return is_netlink(wanted, bytes) ? netlink_bind(socket_, wanted.nl_pid, wanted.nl_groups) : -EINVAL;
}

int NetlinkFile::connect(UserAddress address, int bytes) {
    sockaddr_nl peer{};
    if (const int error = fetch_socket_address(peer, address, bytes)) {
        return error;
    }
    if (static_cast<std::size_t>(bytes) >= sizeof(peer.nl_family) && peer.nl_family == AF_UNSPEC) {
        peer = {};
    } else if (!is_netlink(peer, bytes)) {
        return -EINVAL;
    } else if ((peer.nl_pid != 0 || peer.nl_groups != 0) && !is_privileged()) {
        return -EPERM;
    } else {
        autobind();
    }
    peer_port_ = peer.nl_pid;
    peer_group_ = first_group(peer.nl_groups);
    return 0;
}

int NetlinkFile::getsockname(UserAddress address, UserAddress bytes) {
    return deliver_socket_address({AF_NETLINK, 0, netlink_port(socket_), netlink_groups(socket_)}, address, bytes);
}

int NetlinkFile::getpeername(UserAddress address, UserAddress bytes) {
    return deliver_socket_address({AF_NETLINK, 0, peer_port_, mask_of_group(peer_group_)}, address, bytes);
}

long NetlinkFile::send(std::span<const iovec> pieces, int flags, UserAddress to, int to_bytes) {
    constexpr std::size_t overhead_bytes = 32;
    sockaddr_nl peer{AF_NETLINK, 0, peer_port_, mask_of_group(peer_group_)};
    if (const int error = to_bytes != 0 ? fetch_socket_address(peer, to, to_bytes) : 0) {
        return error;
    }
    std::size_t length = 0;
    for (const iovec& piece : pieces) {
        length += piece.iov_len;
    }
    if ((flags & MSG_OOB) != 0) {
        return -EOPNOTSUPP;
    }
    if (length == 0) {
        return -ENODATA;
    }
    if (to_bytes != 0 && !is_netlink(peer, to_bytes)) {
        return -EINVAL;
    }
    if (to_bytes != 0 && (peer.nl_pid != 0 || peer.nl_groups != 0) && !is_privileged()) {
        return -EPERM;
    }
    autobind();
    if (length + overhead_bytes > send_buffer_bytes_) {
        return -EMSGSIZE;
    }
    sk_buff* skb = length <= longest_netlink_datagram ? alloc_skb(length, GFP_KERNEL) : nullptr;
    if (skb == nullptr) {
        return -ENOBUFS;
    }
    for (const iovec& piece : pieces) {
        if (fetch(skb_put_zero(*skb, piece.iov_len), user_address(piece.iov_base), piece.iov_len) != 0) {
            kfree_skb(skb);
            return -EFAULT;
        }
    }
    netlink_cb(*skb).portid = netlink_port(socket_);
    if (sk_buff* copy = peer.nl_groups != 0 ? skb_copy(*skb, GFP_KERNEL) : nullptr) {
        netlink_broadcast(socket_, copy, first_group(peer.nl_groups), GFP_KERNEL);
    }
    return netlink_send(socket_, skb, peer.nl_pid, (flags & MSG_DONTWAIT) != 0 ? 0 : send_timeout_.load());
}

long NetlinkFile::receive(std::span<const iovec> pieces, int flags, Datagram& datagram) {
    if ((flags & MSG_OOB) != 0) {
        return -EOPNOTSUPP;
    }
    sk_buff* skb = netlink_receive(socket_, (flags & MSG_DONTWAIT) != 0 ? 0 : receive_timeout_.load(),
                                   (flags & MSG_PEEK) != 0 ? Receive::peek : Receive::take);
    if (IS_ERR(skb)) {
        return PTR_ERR(skb);
    }
    const std::size_t length = skb->len;
    std::size_t copied = 0;
    int error = 0;
    for (const iovec& piece : pieces) {
        const std::size_t bytes = std::min(piece.iov_len, length - copied);
        error = error != 0 ? error : deliver(user_address(piece.iov_base), skb->data + copied, bytes);
        copied += bytes;
    }
    const NetlinkParameters& from = netlink_cb(*skb);
    datagram = {{AF_NETLINK, 0, from.portid, mask_of_group(from.dst_group)}, copied < length};
    kfree_skb(skb);
    return error != 0 ? error : static_cast<long>((flags & MSG_TRUNC) != 0 ? length : copied);
}

long NetlinkFile::sendto(UserAddress buffer, std::size_t bytes, int flags, UserAddress to, int to_bytes) {
    return send(std::array{piece_at(buffer, bytes)}, flags, to, to != 0 ? to_bytes : 0);
}

long NetlinkFile::sendmsg(UserAddress message, int flags) {
    msghdr header{};
    arena::Vector<iovec> pieces;
    const int error = fetch_message(header, pieces, message);
    return error != 0 ? error
                      : send(pieces, flags, user_address(header.msg_name), static_cast<int>(header.msg_namelen));
}

long NetlinkFile::recvfrom(UserAddress buffer, std::size_t bytes, int flags, UserAddress from, UserAddress from_bytes) {
    Datagram datagram;
    const long length = receive(std::array{piece_at(buffer, bytes)}, flags, datagram);
    const int error = length >= 0 && from != 0 ? deliver_socket_address(datagram.sender, from, from_bytes) : 0;
    return error != 0 ? error : length;
}

long NetlinkFile::recvmsg(UserAddress message, int flags) {
    msghdr header{};
    arena::Vector<iovec> pieces;
    if (const int error = fetch_message(header, pieces, message)) {
        return error;
    }
    Datagram datagram;
    const long length = receive(pieces, flags, datagram);
    if (length < 0) {
        return length;
    }
    int error = header.msg_name != nullptr ? deliver_socket_address(datagram.sender, user_address(header.msg_name),
                                                                    message + offsetof(msghdr, msg_namelen))
                                           : 0;
    int outcome = datagram.truncated ? MSG_TRUNC : 0;
    const std::size_t control_bytes =
        has_flag(NETLINK_PKTINFO) ? deliver_group(header, first_group(datagram.sender.nl_groups), outcome) : 0;
    error = error != 0 ? error : deliver(message + offsetof(msghdr, msg_flags), outcome);
    error = error != 0 ? error : deliver(message + offsetof(msghdr, msg_controllen), control_bytes);
    return error != 0 ? error : length;
}

long NetlinkFile::read(UserAddress buffer, std::size_t bytes, bool nonblocking) {
    return bytes != 0 ? recvfrom(buffer, bytes, nonblocking ? MSG_DONTWAIT : 0, 0, 0) : 0;
}

long NetlinkFile::write(UserAddress buffer, std::size_t bytes, bool nonblocking) {
    return sendto(buffer, bytes, nonblocking ? MSG_DONTWAIT : 0, 0, 0);
}

verbsim_file* open_netlink_file(int protocol, int type) {
    return type == SOCK_RAW || type == SOCK_DGRAM ? arena::create<NetlinkFile>(protocol, type)
                                                  : ERR_PTR<verbsim_file>(-ESOCKTNOSUPPORT);
}

}  // namespace verbsim::kernel
