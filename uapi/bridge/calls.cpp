// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The system calls that come over a channel.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "core/engine/engine.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "uapi/bridge/channel.hpp"
#include "uapi/bridge/client.hpp"
#include "uapi/bridge/server.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

/// What a successful `mmap` leaves. It keeps the file open.
class MappedArea {
public:
    MappedArea(File& file, std::unique_ptr<kernel::UserMapping> mapping) : file_(file), mapping_(std::move(mapping)) {
        file.get();
    }
    MappedArea(const MappedArea&) = delete;
    MappedArea& operator=(const MappedArea&) = delete;
    ~MappedArea() {
        if (engine::in_task()) {
            mapping_->close();
            mapping_.reset();
            file_.put();
        }
    }

private:
    File& file_;
    std::unique_ptr<kernel::UserMapping> mapping_;
};

namespace {

using Arguments = std::span<const std::uint64_t, 5>;

int as_int(std::uint64_t argument) {
    return static_cast<int>(argument);
}

long describe_interface(std::size_t position, UserAddress result) {
    const auto interfaces = kernel::list_interfaces();
    return position < interfaces.size() ? deliver(result, interfaces[position]) : -ENODEV;
}

long call_socket(Socket& socket, std::uint32_t operation, Arguments given) {
    switch (operation) {
        case BRIDGE_BIND:
            return socket.bind(given[0], as_int(given[1]));
        case BRIDGE_CONNECT:
            return socket.connect(given[0], as_int(given[1]));
        case BRIDGE_GETSOCKNAME:
            return socket.getsockname(given[0], given[1]);
        case BRIDGE_GETPEERNAME:
            return socket.getpeername(given[0], given[1]);
        case BRIDGE_SETSOCKOPT:
            return socket.setsockopt(as_int(given[0]), as_int(given[1]), given[2], as_int(given[3]));
        case BRIDGE_GETSOCKOPT:
            return socket.getsockopt(as_int(given[0]), as_int(given[1]), given[2], given[3]);
        case BRIDGE_SENDTO:
            return socket.sendto(given[0], given[1], as_int(given[2]), given[3], as_int(given[4]));
        case BRIDGE_SENDMSG:
            return socket.sendmsg(given[0], as_int(given[1]));
        case BRIDGE_RECVFROM:
            return socket.recvfrom(given[0], given[1], as_int(given[2]) | MSG_DONTWAIT, given[3], given[4]);
        case BRIDGE_RECVMSG:
            return socket.recvmsg(given[0], as_int(given[1]) | MSG_DONTWAIT);
        default:
            return -ENOSYS;
    }
}

/// Whether a call that gave -EAGAIN would have slept on a blocking file.
bool would_wait(const OpenFile& open, const bridge_request& request) {
    switch (request.operation) {
        case BRIDGE_READ:
            return true;
        case BRIDGE_WRITE:
            return open.waits_in_write();
        case BRIDGE_RECVFROM:
            return (request.arguments[2] & MSG_DONTWAIT) == 0;
        case BRIDGE_RECVMSG:
            return (request.arguments[1] & MSG_DONTWAIT) == 0;
        default:
            return false;
    }
}

}  // namespace

long Channel::carry_out() {
    const bridge_request& request = incoming_.request;
    const Arguments given(request.arguments);
    switch (request.operation) {
        case BRIDGE_LOOK_UP:
            server_.catch_up();
            return server_.mirror().refresh(data(), static_cast<unsigned>(given[0]), reply_.node);
        case BRIDGE_OPEN:
            server_.catch_up();
            return open_path();
        case BRIDGE_SOCKET_OPEN: {
            server_.catch_up();
            Socket* socket = kernel::open_netlink(as_int(given[1]), as_int(given[0]));
            if (IS_ERR(socket)) {
                return PTR_ERR(socket);
            }
            static_assert(int{SOCK_CLOEXEC} == O_CLOEXEC && int{SOCK_NONBLOCK} == O_NONBLOCK);
            const int descriptor = install(*socket, as_int(given[0]), {.mode = S_IFSOCK | ACCESSPERMS}, "");
            socket->put();
            return descriptor;
        }
        case BRIDGE_MUNMAP:
            client_->remove_areas(given[0], given[1]);
            return 0;
        case BRIDGE_INTERFACE:
            return describe_interface(given[0], given[1]);
        default:
            break;
    }
    const bool known = client_->has(request.inode);
    auto open = known ? server_.file(request.inode) : shown(request.descriptor);
    if (open == nullptr) {
        return -EBADF;
    }
    if (request.operation == BRIDGE_CLOSE) {
        close(request.descriptor, std::move(open));
        return 0;
    }
    if (!known) {
        client_->set_has(open->inode, true);
    }
    const long result = carry_out_on(*open);
    if (result == -EAGAIN && would_wait(*open, request)) {
        reply_.message = BRIDGE_WAIT;
    }
    retract_readiness(*open);
    return result;
}

long Channel::carry_out_on(OpenFile& open) {
    const Arguments given(incoming_.request.arguments);
    switch (incoming_.request.operation) {
        case BRIDGE_FSTAT:
            reply_.node = open.node;
            return 0;
        case BRIDGE_READ:
            return open.file.read(given[0], given[1], true);
        case BRIDGE_WRITE:
            return open.file.write(given[0], given[1], true);
        case BRIDGE_IOCTL: {
            const long result = open.file.ioctl(static_cast<unsigned>(given[0]), given[1]);
            return result == -ENOIOCTLCMD ? -ENOTTY : result;
        }
        case BRIDGE_MMAP:
            return map(open);
        default:
            Socket* socket = open.file.as_socket();
            return socket != nullptr ? call_socket(*socket, incoming_.request.operation, given) : -ENOTSOCK;
    }
}

long Channel::open_path() {
    const int flags = as_int(incoming_.request.arguments[0]);
    kernel::NodeStatus status{};
    if (const int error = Mirror::is_plain(data()) ? kernel::stat_node(data(), status) : -ENOENT; error != 0) {
        return error;
    }
    File* file = kernel::open_node(data(), flags);
    if (IS_ERR(file)) {
        return PTR_ERR(file);
    }
    const int descriptor =
        install(*file, flags, {status.mode, status.major, status.minor, S_ISREG(status.mode) ? 4096U : 0U}, data());
    file->put();
    return descriptor;
}

long Channel::map(OpenFile& open) {
    const Arguments given(incoming_.request.arguments);
    const std::uintptr_t start = given[0];
    const std::size_t bytes = (given[1] + kernel::page_size - 1) & ~(kernel::page_size - 1);
    if (bytes == 0 || start + bytes < start || (start | given[4]) % kernel::page_size != 0) {
        return -EINVAL;
    }
    auto owned = std::make_unique<kernel::UserMapping>(start, bytes, as_int(given[2]), as_int(given[3]), given[4]);
    kernel::UserMapping& mapping = *owned;
    if (const int error = open.file.mmap(mapping); error != 0) {
        return error;
    }
    auto area = std::make_shared<MappedArea>(open.file, std::move(owned));
    // An unplug may take the pieces away meanwhile, so each has a descriptor of its own.
    std::vector<std::pair<kernel::UserMapping::Piece, Descriptor>> pieces;
    mapping.visit_pieces([&](const kernel::UserMapping::Piece& piece) {
        pieces.emplace_back(piece, Descriptor(fcntl(piece.descriptor(), F_DUPFD_CLOEXEC, 0)));
    });
    const long sharing = (mapping.vm_flags & VM_SHARED) != 0 ? MAP_SHARED : MAP_PRIVATE;
    for (const auto& [piece, memory] : pieces) {
        const std::array<long, 5> place{static_cast<long>(start + piece.offset), static_cast<long>(piece.bytes),
                                        as_int(given[2]), sharing, static_cast<long>(piece.run_offset)};
        if (memory.get() < 0 || errand(BRIDGE_MAP, place, memory.get()) < 0) {
            return -ENOMEM;
        }
    }
    const bool stays_out_of_children = (mapping.vm_flags & VM_DONTCOPY) != 0;
    client_->add_area(start, bytes, std::move(area));
    return stays_out_of_children ? 1 : 0;
}

}  // namespace verbsim::uapi::bridge
