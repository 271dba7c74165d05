// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The system calls of a workload's programs. They are the threads of one simulated process.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <ctime>
#include <optional>

#include "core/abi/time.h"
#include "core/base/export.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/fs/nodes.hpp"
#include "core/kernel/fs/socket.hpp"
#include "sim/workloads/fuzz/blocking_call.hpp"
#include "uapi/simulated_process.hpp"

namespace verbsim::sim {
namespace {

constexpr int workload_pid = 4000;

struct Descriptor {
    /// It lacks O_NONBLOCK.
    bool blocks = false;
    std::uint8_t watched_calls = 0;
    std::uint8_t other_calls = 0;
};

struct WorkloadProcess {
    uapi::SimulatedProcess process{workload_pid, "program"};
    bool has_run = false;
    std::array<Descriptor, 1024> descriptors = {};
};

using Text = std::array<char, 128>;

Text text_at(uapi::SimulatedProcess& process, long address) {
    Text text{};
    process.read(static_cast<std::uintptr_t>(address), std::as_writable_bytes(std::span(text).first(text.size() - 1)));
    return text;
}

/// Each file starts with O_NONBLOCK.
long dispatch(WorkloadProcess& workload, long number, const std::array<long, 6>& arguments, Call call) {
    uapi::SimulatedProcess& process = workload.process;
    const auto descriptor = static_cast<int>(arguments[0]);
    const auto second = static_cast<std::uintptr_t>(arguments[1]);
    const auto third = static_cast<std::size_t>(arguments[2]);
    const bool is_in_range = static_cast<std::size_t>(descriptor) < workload.descriptors.size();
    const auto transfer = [&](bool nonblocking) {
        std::optional<BlockingCall> blocking;
        nonblocking = nonblocking || !blocking.emplace(process, descriptor, call).is_watched();
        return number == SYS_read ? process.read(descriptor, second, third, nonblocking)
                                  : process.write(descriptor, second, third, nonblocking);
    };
    switch (number) {
        case SYS_open:
            return process.adopt(kernel::open_node(text_at(process, arguments[0]).data(), static_cast<int>(second)));
        case SYS_socket:
            return arguments[0] != AF_NETLINK || !kernel::has_netlink(static_cast<int>(third))
                       ? -EPROTONOSUPPORT
                       : process.adopt(kernel::open_netlink(static_cast<int>(third),
                                                            static_cast<int>(second & ~std::uintptr_t{SOCK_NONBLOCK})));
        case SYS_bind: {
            uapi::File* file = process.find(descriptor);
            if (file == nullptr) {
                return -EBADF;
            }
            kernel::Socket* socket = file->as_socket();
            const long result = socket != nullptr ? socket->bind(second, static_cast<int>(third)) : -ENOTSOCK;
            file->put();
            return result;
        }
        case SYS_close:
            if (is_in_range) {
                workload.descriptors[descriptor].blocks = false;
            }
            return process.close(descriptor);
        case SYS_read:
        case SYS_write: {
            if (!is_in_range) {
                return -EBADF;
            }
            // Calls that overlap share the file's flags, so either all of them are watched or none may block.
            Descriptor& state = workload.descriptors[descriptor];
            const bool blocks = state.watched_calls != 0 || (state.blocks && state.other_calls == 0);
            std::uint8_t& calls = blocks ? state.watched_calls : state.other_calls;
            ++calls;
            const long result = transfer(!blocks);
            --calls;
            return result;
        }
        case SYS_ioctl:
            return process.ioctl(descriptor, static_cast<unsigned>(second), third);
        case SYS_fcntl:
            if (second != F_SETFL || !is_in_range) {
                return -EINVAL;
            }
            workload.descriptors[descriptor].blocks = (third & O_NONBLOCK) == 0;
            return 0;
        case SYS_mmap:
            return (arguments[3] & MAP_ANONYMOUS) != 0
                       ? static_cast<long>(process.allocate(second))
                       : process.mmap(static_cast<int>(arguments[4]), second, static_cast<std::uint64_t>(arguments[5]));
        case SYS_munmap:
            return process.munmap(static_cast<std::uintptr_t>(arguments[0]));
        case SYS_nanosleep: {
            const auto time = process.peek<timespec>(static_cast<std::uintptr_t>(arguments[0]));
            const auto microseconds = static_cast<unsigned long>(time.tv_sec * 1'000'000 + time.tv_nsec / 1000);
            usleep_range(microseconds, microseconds);
            return 0;
        }
        case SYS_delete_module:
            // The built-in core, which has no image, does not count the users of its parts.
            return machine().image(0).owner != Owner::core
                       ? -ENOENT
                       : kernel::core().unload_module(text_at(process, arguments[0]).data());
        case SYS_exit_group:
            process.exit();
            return 0;
        default:
            return -ENOSYS;
    }
}

long workload_syscall(long number, long first, long second, long third, long fourth, long fifth, long sixth) {
    auto& workload = arena::part<WorkloadProcess>();
    if (!std::exchange(workload.has_run, true)) {
        if (number == SYS_exit_group) {
            return 0;
        }
        kernel::core().load_module("rdma_ucm");
    }
    workload.process.enter();
    const long result = dispatch(workload, number, {first, second, third, fourth, fifth, sixth}, caller("syscall"));
    kernel::use_user_memory(nullptr);
    return result;
}

void workload_store(std::uintptr_t address, const std::byte* bytes, std::size_t size) {
    arena::part<WorkloadProcess>().process.write(address, std::span(bytes, size));
}

void workload_load(std::byte* bytes, std::uintptr_t address, std::size_t size) {
    arena::part<WorkloadProcess>().process.read(address, std::span(bytes, size));
}

}  // namespace

VERBSIM_EXPORT_AS(verbsim_syscall, workload_syscall);
VERBSIM_EXPORT_AS(verbsim_store, workload_store);
VERBSIM_EXPORT_AS(verbsim_load, workload_load);

}  // namespace verbsim::sim
