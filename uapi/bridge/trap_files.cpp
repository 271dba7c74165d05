// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The filter's calls on simulated files.
#include <fmt/core.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>

#include <chrono>
#include <cstring>

#include "uapi/bridge/interfaces.hpp"
#include "uapi/bridge/mapped_area.hpp"
#include "uapi/bridge/server.hpp"
#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {
namespace {

using namespace std::chrono_literals;
using Given = std::array<std::uint64_t, 5>;

std::optional<bridge_operation> operation_of(int call) {
    constexpr std::array<std::pair<int, bridge_operation>, 13> operations{{
        {SYS_read, BRIDGE_READ},
        {SYS_write, BRIDGE_WRITE},
        {SYS_ioctl, BRIDGE_IOCTL},
        {SYS_bind, BRIDGE_BIND},
        {SYS_connect, BRIDGE_CONNECT},
        {SYS_getsockname, BRIDGE_GETSOCKNAME},
        {SYS_getpeername, BRIDGE_GETPEERNAME},
        {SYS_setsockopt, BRIDGE_SETSOCKOPT},
        {SYS_getsockopt, BRIDGE_GETSOCKOPT},
        {SYS_sendto, BRIDGE_SENDTO},
        {SYS_sendmsg, BRIDGE_SENDMSG},
        {SYS_recvfrom, BRIDGE_RECVFROM},
        {SYS_recvmsg, BRIDGE_RECVMSG},
    }};
    const auto* found = std::ranges::find(operations, call, &std::pair<int, bridge_operation>::first);
    return found != operations.end() ? std::optional(found->second) : std::nullopt;
}

/// The error with which a pending signal ends the thread's wait, or 0. The host restarts a call that gives
/// -ERESTARTSYS, but only if this very thread has been told of a signal, which is sure for its own and for the main
/// thread.
int interruption(const Trap& trap, int process, int& times_unclaimed) {
    constexpr int most_times_unclaimed = 10;
    const std::string status = read_proc(trap.thread(), "status");
    const auto mask = [&](const char* key) { return std::strtoull(status_field(status, key).c_str(), nullptr, 16); };
    const bool for_process = (mask("ShdPnd") & ~mask("SigBlk")) != 0;
    if ((mask("SigPnd") & ~mask("SigBlk")) != 0 || (for_process && trap.thread() == process)) {
        return -ERESTARTSYS;
    }
    times_unclaimed = for_process ? times_unclaimed + 1 : 0;
    return times_unclaimed > most_times_unclaimed ? -EINTR : 0;
}

/// 0 when the file is readable.
int wait_for_file(Trap& trap, const Client& client, int descriptor) {
    constexpr int period_ms = 10;
    const Descriptor theirs = trap.borrow(descriptor);
    if (theirs.get() < 0) {
        trap.server().complain_of_descriptors(errno);
        return -EIO;
    }
    if ((fcntl(theirs.get(), F_GETFL) & O_NONBLOCK) != 0) {
        return -EAGAIN;
    }
    timeval limit{};
    socklen_t bytes = sizeof(limit);
    getsockopt(theirs.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, &bytes);
    const auto deadline = std::chrono::steady_clock::now() + limit.tv_sec * 1s + limit.tv_usec * 1us;
    int times_unclaimed = 0;
    for (pollfd state{theirs.get(), POLLIN, 0}; poll(&state, 1, period_ms) != 1;) {
        if (trap.has_gone() || (timerisset(&limit) && std::chrono::steady_clock::now() > deadline)) {
            return -EAGAIN;
        }
        if (const int error = interruption(trap, client.pid, times_unclaimed)) {
            return error;
        }
    }
    return trap.has_gone() ? -EAGAIN : 0;
}

long call_and_wait(Trap& trap, const Client& client, OpenFile& open, bridge_operation operation, const Given& given) {
    for (;;) {
        const Caller::Outcome outcome = trap.call_file(open, operation, given);
        if (!outcome.would_wait) {
            return outcome.result;
        }
        if (const int error = wait_for_file(trap, client, trap.int_argument(0))) {
            return error;
        }
    }
}

/// `readv` and `writev`, a piece at a time.
long call_for_pieces(Trap& trap, const Client& client, OpenFile& open) {
    long total = 0;
    for (int index = 0; index < trap.int_argument(2); ++index) {
        iovec piece{};
        const long done =
            trap.peek(trap.argument(1) + static_cast<std::size_t>(index) * sizeof(piece), piece)
                ? call_and_wait(trap, client, open, trap.number() == SYS_readv ? BRIDGE_READ : BRIDGE_WRITE,
                                {reinterpret_cast<std::uintptr_t>(piece.iov_base), piece.iov_len})
                : -EFAULT;
        if (done != static_cast<long>(piece.iov_len)) {
            return done < 0 && total != 0 ? total : total + done;
        }
        total += done;
    }
    return total;
}

/// The host is to map the memfd that stands for the file, so the pages move there.
long map_file(Trap& trap, Client& client, OpenFile& open) {
    constexpr std::uintptr_t some_address = 0x7e00'0000'0000;
    const bool is_fixed = (trap.argument(3) & MAP_FIXED) != 0;
    const Given given{is_fixed ? trap.argument(0) : some_address, trap.argument(1), trap.argument(2), trap.argument(3),
                      trap.argument(5)};
    auto area = std::make_shared<MappedArea>(open.file, given);
    if (const int error = open.is_memfd() ? area->fill() : -ENODEV) {
        return error;
    }
    if (!area->mapping.move_into(open.descriptor(), trap.argument(5))) {
        trap.server().complain_once(
            "a program that does not call libc's mmap() can map no registers, and only whole buffers, each from one "
            "file "
            "at "
            "an offset of its own");
        return -ENODEV;
    }
    if (is_fixed) {
        vacate(trap, client, given[0], area->bytes(), "mmap");
        client.add_area(given[0], area->bytes(), area);
    } else {
        client.expect_area(open.inode, trap.argument(5), area);
    }
    return Trap::to_host;
}

long carry_out_on_file(Trap& trap, Client& client, OpenFile& open, int descriptor) {
    client.set_descriptor(open.inode, descriptor);
    if (const auto operation = operation_of(trap.number())) {
        return call_and_wait(
            trap, client, open, *operation,
            {trap.argument(1), trap.argument(2), trap.argument(3), trap.argument(4), trap.argument(5)});
    }
    if (trap.number() == SYS_mmap) {
        return map_file(trap, client, open);
    }
    if (trap.number() == SYS_readv || trap.number() == SYS_writev) {
        return call_for_pieces(trap, client, open);
    }
    // The filter would not see what is done with a copy that has a low number.
    Descriptor copy = trap.borrow(descriptor);
    const bool closes_on_exec = trap.number() == SYS_fcntl && trap.int_argument(1) == F_DUPFD_CLOEXEC;
    return copy.get() >= 0 ? trap.give(std::move(copy), closes_on_exec) : Trap::to_host;
}

/// The descriptor that the call is about, if that may be ours and the host cannot do the call for us; or -1.
int descriptor_in(const Trap& trap) {
    const int second = trap.int_argument(1);
    switch (trap.number()) {
        case SYS_mmap:
            return (trap.argument(3) & MAP_ANONYMOUS) == 0 ? trap.int_argument(4) : -1;
        case SYS_ioctl:
            return second == FIONBIO || second == FIOASYNC || second == FIOCLEX || second == FIONCLEX
                       ? -1
                       : trap.int_argument(0);
        case SYS_fcntl:
            return (second == F_DUPFD || second == F_DUPFD_CLOEXEC) && (trap.argument(1) & BRIDGE_OWN_DUP) == 0
                       ? trap.int_argument(0)
                       : -1;
        case SYS_setsockopt:
        case SYS_getsockopt:
            return bridge_is_host_option(second, trap.int_argument(2)) ? -1 : trap.int_argument(0);
        case SYS_dup:
        case SYS_readv:
        case SYS_writev:
            return trap.int_argument(0);
        default:
            return operation_of(trap.number()) ? trap.int_argument(0) : -1;
    }
}

long open_socket(Trap& trap) {
    const int type = trap.int_argument(1);
    if (trap.int_argument(2) == NETLINK_ROUTE && !shares_our_network(trap.thread())) {
        return Trap::to_host;
    }
    if (trap.act_for_process() == nullptr) {
        return trap.int_argument(2) == NETLINK_ROUTE ? Trap::to_host : -EPERM;
    }
    trap.server().catch_up(trap);
    Socket* socket = kernel::open_netlink(trap.int_argument(2), type);
    if (IS_ERR(socket)) {
        return PTR_ERR(socket);
    }
    static_assert(int{SOCK_CLOEXEC} == O_CLOEXEC && int{SOCK_NONBLOCK} == O_NONBLOCK);
    const int descriptor = trap.install(*socket, type, {.mode = S_IFSOCK | ACCESSPERMS}, "");
    socket->put();
    return descriptor;
}

}  // namespace

Trap::Work file_call(Trap& trap) {
    if (trap.number() == SYS_socket) {
        return kernel::has_netlink(trap.int_argument(2)) ? Trap::Work([&trap] { return open_socket(trap); }) : nullptr;
    }
    const int descriptor = descriptor_in(trap);
    const std::uint32_t inode = descriptor >= 0 ? trap.inode_at(descriptor) : 0;
    if (!trap.server().has_file(inode)) {
        return nullptr;
    }
    return [&trap, descriptor, inode]() -> long {
        Client* client = trap.act_for_process();
        // Its `close` is the host's.
        trap.server().catch_up(trap);
        const auto open = trap.server().file(inode);
        if (client == nullptr || open == nullptr) {
            return client == nullptr ? -EPERM : -EBADF;
        }
        return carry_out_on_file(trap, *client, *open, descriptor);
    };
}

}  // namespace verbsim::uapi::bridge
