// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The filter's calls on the host's sockets. The preloaded library has replaced a simulated address before we see it, so
// one that gets here is from a program without it, and we carry out the call on a copy of its socket.
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>

#include "uapi/bridge/loopback.h"
#include "uapi/bridge/server.hpp"
#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {
namespace {

struct SocketAddress {
    sockaddr_storage storage{};
    socklen_t bytes = 0;

    sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
    bool is_simulated() { return is_simulated_address(get(), bytes); }
};

/// Empty if it cannot be read.
SocketAddress read_address(Trap& trap, std::uintptr_t from, std::uint64_t length, bool is_destination) {
    SocketAddress address;
    const std::size_t bytes = std::min<std::size_t>(static_cast<socklen_t>(length), sizeof(address.storage));
    if (from != 0 && trap.peek(from, &address.storage, bytes) == bytes) {
        address.bytes = static_cast<socklen_t>(bytes);
    }
    // UDP sends to such an address too.
    if (is_destination && address.storage.ss_family == AF_UNSPEC) {
        address.storage.ss_family = AF_INET;
    }
    return address;
}

struct Datagram {
    SocketAddress to;
    msghdr header{};
};

Datagram read_datagram(Trap& trap, std::uintptr_t header) {
    Datagram datagram;
    if (trap.peek(header, datagram.header)) {
        datagram.to = read_address(trap, reinterpret_cast<std::uintptr_t>(datagram.header.msg_name),
                                   datagram.header.msg_namelen, true);
    }
    return datagram;
}

long result_or_errno(long result) {
    return result < 0 ? -errno : result;
}

long send_pieces(Trap& trap, int socket, SocketAddress to, std::span<const iovec> pieces, iovec control, int flags) {
    // No datagram is as long, and a stream takes what it is given.
    constexpr std::size_t most_bytes = 1U << 17U;
    std::string data;
    std::string options(std::min(control.iov_len, most_bytes), '\0');
    for (const iovec& piece : pieces) {
        const std::size_t bytes = std::min(piece.iov_len, most_bytes - data.size());
        data.resize(data.size() + bytes);
        if (trap.peek(reinterpret_cast<std::uintptr_t>(piece.iov_base), data.data() + data.size() - bytes, bytes) !=
            bytes) {
            return -EFAULT;
        }
    }
    if (trap.peek(reinterpret_cast<std::uintptr_t>(control.iov_base), options.data(), options.size()) !=
        options.size()) {
        return -EFAULT;
    }
    iovec whole{data.data(), data.size()};
    msghdr message{to.bytes != 0 ? to.get() : nullptr, to.bytes, &whole, 1, options.data(), options.size(), 0};
    host_address room{};
    return result_or_errno(to_host_message(&trap.server().settings(), socket, &message, &room)
                               ? sendmsg(socket, &message, (flags | MSG_NOSIGNAL) & ~MSG_ZEROCOPY)
                               : -1);
}

long send_datagram(Trap& trap, int socket, const Datagram& datagram, int flags) {
    const msghdr& header = datagram.header;
    if (header.msg_iovlen > IOV_MAX) {
        return -EMSGSIZE;
    }
    std::vector<iovec> pieces(header.msg_iovlen);
    const std::size_t bytes = pieces.size() * sizeof(iovec);
    return trap.peek(reinterpret_cast<std::uintptr_t>(header.msg_iov), pieces.data(), bytes) == bytes
               ? send_pieces(trap, socket, datagram.to, pieces, {header.msg_control, header.msg_controllen}, flags)
               : -EFAULT;
}

long send_datagrams(Trap& trap, int socket, std::span<const Datagram> datagrams) {
    long done = 0;
    for (const Datagram& datagram : datagrams) {
        const long bytes = send_datagram(trap, socket, datagram, trap.int_argument(3));
        if (bytes < 0) {
            return done != 0 ? done : bytes;
        }
        trap.poke(trap.argument(1) + static_cast<std::size_t>(done++) * sizeof(mmsghdr) + offsetof(mmsghdr, msg_len),
                  static_cast<unsigned>(bytes));
    }
    return done;
}

long bind_or_connect(Trap& trap, int socket, SocketAddress given) {
    const bridge_machine* settings = &trap.server().settings();
    const bool binds = trap.number() == SYS_bind;
    const sockaddr* address = given.get();
    host_address room{};
    if (!to_host_address(settings, socket, binds ? USE_AS_LOCAL : USE_AS_PEER, &address, given.bytes, &room) ||
        (binds ? bind : connect)(socket, address, given.bytes) != 0) {
        return -errno;
    }
    if (binds) {
        note_bound(settings, socket, given.get(), given.bytes);
    }
    return 0;
}

template <class Action>
Trap::Work on_socket(Trap& trap, Action action) {
    return [&trap, action]() -> long {
        if (trap.act_for_process() == nullptr) {
            return -EPERM;
        }
        const Descriptor socket = trap.borrow(trap.int_argument(0));
        if (socket.get() < 0 && errno != EBADF) {
            trap.server().complain_of_descriptors(errno);
            return -ENETUNREACH;
        }
        return action(socket.get());
    };
}

Trap::Work question_about_address(Trap& trap) {
    const Descriptor socket = trap.borrow(trap.int_argument(0));
    SocketAddress address{.bytes = sizeof(sockaddr_storage)};
    if ((trap.number() == SYS_getsockname ? getsockname : getpeername)(socket.get(), address.get(), &address.bytes) !=
        0) {
        return nullptr;
    }
    to_simulated_address(&trap.server().settings(), socket.get(), address.get(), address.bytes);
    int room = 0;
    if (!address.is_simulated() || !trap.peek(trap.argument(2), room) || room < 0) {
        return nullptr;
    }
    return [&trap, address, bytes = std::min<std::size_t>(address.bytes, static_cast<std::size_t>(room))] {
        return trap.poke(trap.argument(1), &address.storage, bytes) == bytes
                   ? trap.poke(trap.argument(2), address.bytes)
                   : -EFAULT;
    };
}

Trap::Work work_for_address(Trap& trap) {
    if (trap.number() == SYS_bind || trap.number() == SYS_connect) {
        if (SocketAddress address = read_address(trap, trap.argument(1), trap.argument(2), false);
            address.is_simulated()) {
            return on_socket(trap, [&trap, address](int socket) { return bind_or_connect(trap, socket, address); });
        }
    } else if (trap.number() == SYS_sendto) {
        if (SocketAddress to = read_address(trap, trap.argument(4), trap.argument(5), true); to.is_simulated()) {
            return on_socket(trap, [&trap, to](int socket) {
                const iovec piece{reinterpret_cast<void*>(trap.argument(1)), trap.argument(2)};
                return send_pieces(trap, socket, to, {&piece, 1}, {}, trap.int_argument(3));
            });
        }
    } else if (trap.number() == SYS_sendmsg) {
        if (Datagram datagram = read_datagram(trap, trap.argument(1)); datagram.to.is_simulated()) {
            return on_socket(trap, [&trap, datagram](int socket) {
                return send_datagram(trap, socket, datagram, trap.int_argument(2));
            });
        }
    } else if (trap.number() == SYS_sendmmsg) {
        std::vector<Datagram> datagrams;
        while (datagrams.size() < std::min<unsigned>(static_cast<unsigned>(trap.argument(2)), IOV_MAX)) {
            datagrams.push_back(read_datagram(trap, trap.argument(1) + datagrams.size() * sizeof(mmsghdr)));
        }
        if (std::ranges::any_of(datagrams, [](Datagram& datagram) { return datagram.to.is_simulated(); })) {
            return on_socket(trap, [&trap, datagrams](int socket) { return send_datagrams(trap, socket, datagrams); });
        }
    } else {
        return nullptr;
    }
    // Where it is aimed is unknown.
    return trap.is_out_of_reach() ? Trap::Work([] { return -EPERM; }) : nullptr;
}

}  // namespace

Trap::Work address_call(Trap& trap) {
    const bool asks = trap.number() == SYS_getsockname || trap.number() == SYS_getpeername;
    return asks ? question_about_address(trap) : work_for_address(trap);
}

}  // namespace verbsim::uapi::bridge
