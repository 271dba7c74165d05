// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The filter's calls on paths, and its questions about files.
#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cstring>
#include <filesystem>

#include "core/kernel/errno.hpp"
#include "uapi/bridge/server.hpp"
#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {
namespace {

/// A call on a path, whichever of its forms was used.
struct PathCall {
    enum class Kind : std::uint8_t { open, stat, statx, access, readlink, getxattr };

    Kind kind;
    int folder;
    std::uintptr_t path;
    /// `open`'s, or else the AT_ ones.
    int flags = 0;
    /// Where the answer goes, or `access`'s mode.
    std::uint64_t operand = 0;
};

std::optional<PathCall> decode_path_call(Trap& trap) {
    using enum PathCall::Kind;
    const int first = trap.int_argument(0);
    switch (trap.number()) {
        case SYS_open:
            return {{open, AT_FDCWD, trap.argument(0), trap.int_argument(1)}};
        case SYS_creat:
            return {{open, AT_FDCWD, trap.argument(0), O_CREAT | O_WRONLY | O_TRUNC}};
        case SYS_openat:
            return {{open, first, trap.argument(1), trap.int_argument(2)}};
        case SYS_openat2: {
            int flags = 0;
            trap.peek(trap.argument(2), flags);
            return {{open, first, trap.argument(1), flags}};
        }
        case SYS_stat:
        case SYS_lstat:
            return {{stat, AT_FDCWD, trap.argument(0), 0, trap.argument(1)}};
        case SYS_fstat:
            return {{stat, first, 0, AT_EMPTY_PATH, trap.argument(1)}};
        case SYS_newfstatat:
            return {{stat, first, trap.argument(1), trap.int_argument(3), trap.argument(2)}};
        case SYS_statx:
            return {{statx, first, trap.argument(1), trap.int_argument(2), trap.argument(4)}};
        case SYS_access:
            return {{access, AT_FDCWD, trap.argument(0), 0, trap.argument(1)}};
        case SYS_faccessat:
        case SYS_faccessat2:
            return {{access, first, trap.argument(1), 0, trap.argument(2)}};
        case SYS_readlink:
            return {{readlink, AT_FDCWD, trap.argument(0)}};
        case SYS_readlinkat:
            return {{readlink, first, trap.argument(1)}};
        case SYS_getxattr:
        case SYS_lgetxattr:
            return {{getxattr, AT_FDCWD, trap.argument(0)}};
        default:
            return std::nullopt;
    }
}

std::optional<std::string> read_path(Trap& trap, std::uintptr_t address) {
    constexpr std::size_t usual_bytes = 256;
    for (const std::size_t room : {usual_bytes, std::size_t{PATH_MAX}}) {
        std::string path(room, '\0');
        const std::size_t bytes = trap.peek(address, path.data(), room);
        if (const std::size_t length = path.find('\0'); length < bytes) {
            path.resize(length);
            return path;
        }
    }
    return std::nullopt;
}

/// As the process believes it to be.
std::string folder_name(Trap& trap, int folder) {
    std::error_code error;
    const std::string link = folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder);
    return std::filesystem::read_symlink(fmt::format("/proc/{}/{}", trap.thread(), link), error);
}

/// Corrects what the host says of our stand-in for a node, and gives it to the process.
long describe(Trap& trap, const PathCall& call, int folder, const char* place, const kernel::NodeStatus& node) {
    const std::uint32_t size = S_ISREG(node.mode) ? attribute_bytes : 0;
    if (call.kind == PathCall::Kind::stat) {
        struct stat status {};
        fstatat(folder, place, &status, AT_EMPTY_PATH);
        status.st_mode = node.mode;
        status.st_rdev = makedev(node.major, node.minor);
        status.st_nlink = std::max<nlink_t>(status.st_nlink, 1);
        status.st_size = size;
        status.st_blocks = status.st_uid = status.st_gid = 0;
        return trap.poke(call.operand, status);
    }
    struct statx status {};
    statx(folder, place, AT_EMPTY_PATH, STATX_BASIC_STATS, &status);
    status.stx_mode = static_cast<std::uint16_t>(node.mode);
    status.stx_rdev_major = node.major;
    status.stx_rdev_minor = node.minor;
    status.stx_nlink = std::max(status.stx_nlink, 1U);
    status.stx_size = size;
    status.stx_blocks = status.stx_uid = status.stx_gid = 0;
    return trap.poke(call.operand, status);
}

long open_path(Trap& trap, const std::string& path, const Mirror::Node& node, int flags) {
    const bool only_reads = (flags & O_ACCMODE) == O_RDONLY;
    const bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    // The mirror's copy will do for a folder, and for text that is only read.
    if ((flags & (O_PATH | O_DIRECTORY)) != 0 || S_ISDIR(node.mode) || is_exclusive ||
        (S_ISREG(node.mode) && only_reads && node.read_error == 0)) {
        const int own_flags = (flags & O_PATH) != 0 ? flags & O_DIRECTORY : flags & ~O_TRUNC;
        const Descriptor copy(open(trap.server().mirror().place_of(path).c_str(), own_flags | O_CLOEXEC, 0));
        return copy.get() >= 0 ? trap.answer_with(copy.get(), (flags & O_CLOEXEC) != 0) : -errno;
    }
    File* file = Mirror::is_interface_path(path) ? ERR_PTR<File>(-EACCES) : kernel::open_node(path, flags);
    if (IS_ERR(file)) {
        return PTR_ERR(file);
    }
    const int descriptor = trap.install(*file, flags, node, path);
    file->put();
    return descriptor;
}

long carry_out_on_path(Trap& trap, const PathCall& call, const std::string& path, bool must_be_folder) {
    Mirror& mirror = trap.server().mirror();
    if (trap.act_for_process() == nullptr) {
        return -EPERM;
    }
    trap.server().catch_up(trap);
    Mirror::Node node;
    const bool reads = call.kind == PathCall::Kind::open && (call.flags & O_ACCMODE) == O_RDONLY;
    if (const int error = mirror.refresh(path, reads ? Mirror::Depth::contents : Mirror::Depth::name, node)) {
        return error == Mirror::hosts_own ? Trap::to_host : error;
    }
    if (must_be_folder && !S_ISDIR(node.mode)) {
        return -ENOTDIR;
    }
    switch (call.kind) {
        case PathCall::Kind::open:
            return open_path(trap, path, node, call.flags);
        case PathCall::Kind::access:
            return (call.operand & S_IRWXO & ~(node.mode >> 6U)) == 0 ? 0 : -EACCES;
        case PathCall::Kind::readlink:
            return -EINVAL;
        case PathCall::Kind::getxattr:
            return -ENODATA;
        default:
            return describe(trap, call, AT_FDCWD, mirror.place_of(path).c_str(), node);
    }
}

Trap::Work question_about_file(Trap& trap, const PathCall& call) {
    const std::uint32_t inode = trap.inode_at(call.folder);
    if (!trap.server().has_file(inode)) {
        return nullptr;
    }
    return [&trap, call, inode] {
        const auto open = trap.server().file(inode);
        return open != nullptr ? describe(trap, call, open->descriptor(), "", open->node) : -EBADF;
    };
}

Trap::Work working_folder(Trap& trap) {
    const std::string real = folder_name(trap, AT_FDCWD);
    const std::string name = trap.server().mirror().path_of(real);
    if (name == real) {
        return nullptr;
    }
    return [&trap, name]() -> long {
        const std::size_t bytes = name.size() + 1;
        if (bytes > trap.argument(1)) {
            return -ERANGE;
        }
        return trap.poke(trap.argument(0), name.c_str(), bytes) == bytes ? static_cast<long>(bytes) : -EFAULT;
    };
}

}  // namespace

Trap::Work path_call(Trap& trap) {
    if (trap.number() == SYS_getcwd) {
        return working_folder(trap);
    }
    const auto call = decode_path_call(trap);
    const auto given = call && call->path != 0 ? read_path(trap, call->path) : std::string();
    if (!call || !given) {
        return nullptr;
    }
    if (given->empty()) {
        const bool asks = call->kind == PathCall::Kind::stat || call->kind == PathCall::Kind::statx;
        return asks && (call->flags & AT_EMPTY_PATH) != 0 ? question_about_file(trap, *call) : nullptr;
    }
    const Mirror& mirror = trap.server().mirror();
    const std::string whole =
        given->starts_with('/') ? *given : mirror.path_of(folder_name(trap, call->folder)) + '/' + *given;
    // The simulated paths have no links, so the text alone decides.
    std::string path =
        std::filesystem::path(whole.find("/sys") != std::string::npos || whole.find("/dev") != std::string::npos
                                  ? '/' + whole.substr(whole.find_first_not_of('/'))
                                  : "")
            .lexically_normal();
    const bool must_be_folder = path.ends_with('/');
    path.resize(path.size() - (must_be_folder ? 1 : 0));
    if (!mirror.holds(path)) {
        return nullptr;
    }
    return [&trap, call = *call, path, must_be_folder] { return carry_out_on_path(trap, call, path, must_be_folder); };
}

}  // namespace verbsim::uapi::bridge
