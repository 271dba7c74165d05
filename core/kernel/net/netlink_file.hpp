// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include "core/kernel/fs/socket.hpp"
#include "core/kernel/net/netlink.hpp"

namespace verbsim::kernel {

/// What a process has open of a socket of netlink.hpp.
class NetlinkFile final : public Socket {
public:
    NetlinkFile(int protocol, int type);

    long read(UserAddress buffer, std::size_t bytes, bool nonblocking) override;
    long write(UserAddress buffer, std::size_t bytes, bool nonblocking) override;

    int bind(UserAddress address, int bytes) override;
    int connect(UserAddress address, int bytes) override;
    int getsockname(UserAddress address, UserAddress bytes) override;
    int getpeername(UserAddress address, UserAddress bytes) override;
    int setsockopt(int level, int option, UserAddress value, int bytes) override;
    int getsockopt(int level, int option, UserAddress value, UserAddress bytes) override;

    long sendto(UserAddress buffer, std::size_t bytes, int flags, UserAddress to, int to_bytes) override;
    long sendmsg(UserAddress message, int flags) override;
    long recvfrom(UserAddress buffer, std::size_t bytes, int flags, UserAddress from, UserAddress from_bytes) override;
    long recvmsg(UserAddress message, int flags) override;

    int kernel_bind(u32 port, u32 groups) override { return netlink_bind(socket_, port, groups); }
    int kernel_send(Bytes datagram) override { return netlink_sendmsg(socket_, datagram); }
    int kernel_receive(std::span<unsigned char> buffer, bool waits) override {
        return netlink_recvmsg(socket_, buffer, waits ? no_timeout : 0).length;
    }

private:
    struct Datagram {
        sockaddr_nl sender{};
        bool truncated = false;
    };

    void release() override;
    void autobind();
    [[nodiscard]] bool has_flag(int option) const { return (flags_ >> static_cast<unsigned>(option) & 1U) != 0; }

    long send(std::span<const iovec> pieces, int flags, UserAddress to, int to_bytes);
    long receive(std::span<const iovec> pieces, int flags, Datagram& datagram);

    int set_socket_option(int option, UserAddress value, int bytes);
    int set_netlink_option(int option, unsigned value);
    int get_socket_option(int option, UserAddress value, UserAddress bytes, int room);

    NetlinkSocket& socket_;
    const int protocol_;
    const int type_;
    /// Where `connect` has aimed it.
    std::atomic<u32> peer_port_ = 0;
    std::atomic<u32> peer_group_ = 0;
    /// A bit for each of SOL_NETLINK's switches, by its number.
    std::atomic<unsigned> flags_ = 0;
    /// A bit for each SOL_SOCKET option that means nothing to netlink and is only read back.
    std::atomic<unsigned> idle_switches_ = 0;
    std::atomic<unsigned> send_buffer_bytes_ = 212'992;
    /// In jiffies.
    std::atomic<long> send_timeout_ = no_timeout;
    std::atomic<long> receive_timeout_ = no_timeout;
};

/// For `verbsim_register_netlink`, where the kernel's socket is from `netlink_kernel_create`.
verbsim_file* open_netlink_file(int protocol, int type);

}  // namespace verbsim::kernel
