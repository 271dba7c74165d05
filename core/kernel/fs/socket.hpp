// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/kernel/fs/file.hpp"

namespace verbsim::kernel {

/// A socket. Each call is the system call of that name, with its arguments as the process gave them: addresses are
/// the process's, and `flags` holds MSG_PEEK, MSG_TRUNC and MSG_DONTWAIT. `read` and `write` work too.
class Socket : public File {
public:
    using File::File;

    virtual int bind(UserAddress address, int bytes) = 0;
    virtual int connect(UserAddress address, int bytes) = 0;
    virtual int getsockname(UserAddress address, UserAddress bytes) = 0;
    virtual int getpeername(UserAddress address, UserAddress bytes) = 0;
    virtual int setsockopt(int level, int option, UserAddress value, int bytes) = 0;
    virtual int getsockopt(int level, int option, UserAddress value, UserAddress bytes) = 0;

    virtual long sendto(UserAddress buffer, std::size_t bytes, int flags, UserAddress to, int to_bytes) = 0;
    virtual long sendmsg(UserAddress message, int flags) = 0;
    /// For a socket with O_NONBLOCK, the caller adds MSG_DONTWAIT.
    virtual long recvfrom(UserAddress buffer, std::size_t bytes, int flags, UserAddress from,
                          UserAddress from_bytes) = 0;
    virtual long recvmsg(UserAddress message, int flags) = 0;

    /// For a daemon that we play, whose buffers are the kernel's own. It talks to port 0.
    virtual int kernel_bind(std::uint32_t port, std::uint32_t groups) = 0;
    virtual int kernel_send(std::span<const unsigned char> datagram) = 0;
    virtual int kernel_receive(std::span<unsigned char> buffer, bool waits) = 0;

    Socket* as_socket() override { return this; }

protected:
    ~Socket() = default;
};

/// `socket(AF_NETLINK, type, protocol)` for the current process, or an ERR_PTR. SOCK_NONBLOCK and SOCK_CLOEXEC in
/// `type` are the caller's business. The protocol is one that was given to `verbsim_register_netlink`.
Socket* open_netlink(int protocol, int type);
bool has_netlink(int protocol);

}  // namespace verbsim::kernel
