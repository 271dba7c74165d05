// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/fs/socket.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <array>

#include "core/abi/services.h"
#include "core/base/arena.hpp"
#include "core/base/export.hpp"
#include "core/kernel/errno.hpp"

namespace verbsim::kernel {
namespace {

using OpenNetlink = verbsim_file* (*)(int protocol, int type);

struct NetlinkProtocols {
    std::array<std::atomic<OpenNetlink>, MAX_LINKS> open{};
};

OpenNetlink opener_of(int protocol) {
    const auto index = static_cast<std::size_t>(protocol);
    return index < MAX_LINKS ? arena::part<NetlinkProtocols>().open.at(index).load() : nullptr;
}

}  // namespace

bool has_netlink(int protocol) {
    return opener_of(protocol) != nullptr;
}

Socket* open_netlink(int protocol, int type) {
    type &= ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (type < 0 || type > SOCK_PACKET) {
        return ERR_PTR<Socket>(-EINVAL);
    }
    const OpenNetlink open = opener_of(protocol);
    verbsim_file* file = open != nullptr ? open(protocol, type) : ERR_PTR<verbsim_file>(-EPROTONOSUPPORT);
    return IS_ERR(file) ? ERR_CAST<Socket>(file) : static_cast<File*>(file)->as_socket();
}

extern "C" void verbsim_register_netlink(int protocol, OpenNetlink open) {
    arena::part<NetlinkProtocols>().open.at(static_cast<std::size_t>(protocol)) = open;
}

VERBSIM_EXPORT(verbsim_register_netlink);

}  // namespace verbsim::kernel
