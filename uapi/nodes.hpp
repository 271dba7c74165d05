// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/arena.hpp"
#include "uapi/file.hpp"

/// The user boundary as a whole, and the part of the file system that it fills. Every call is made from a task.
namespace verbsim::uapi {

/// Loads uverbs, ucma, nldev and sysfs, which then serve the devices that are there and those that come.
void start();
/// Every file must have been closed.
void stop();

/// The simulated tree is these directories and all that is below them. It has no symbolic links.
inline constexpr std::array<std::string_view, 4> tree_roots{
    "/dev/infiniband",
    "/sys/class/infiniband",
    "/sys/class/infiniband_verbs",
    "/sys/class/misc/rdma_cm",
};

struct NodeStatus {
    /// `st_mode`: S_IFDIR, S_IFREG or S_IFCHR, and the permissions.
    std::uint32_t mode = 0;
    /// Of a character device.
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    std::uint32_t size = 0;
    std::uint64_t inode = 0;
};

/// The most that a sysfs file holds.
inline constexpr std::size_t attribute_bytes = 4096;

// Paths are absolute, with no "." or "..". Errors are negative errno values, such as -ENOENT and -ENOTDIR.

int stat_node(std::string_view path, NodeStatus& status);

struct DirectoryEntry {
    std::array<char, 64> name{};
    NodeStatus status;
};

/// Without "." and "..".
int list_node(std::string_view path, arena::Vector<DirectoryEntry>& entries);

/// The whole text of a sysfs file, and its length. An error other than `stat_node`'s is one that Linux gives on
/// `read`, not on `open`: -EINVAL for an empty GID's type, say.
long read_node(std::string_view path, std::span<char, attribute_bytes> text);
/// For the current process.
long write_node(std::string_view path, std::string_view text);

/// Opens a character device or a sysfs file for the current process, with `open`'s flags; or gives an ERR_PTR.
/// A sysfs file is read and written from start to end, and is always readable.
File* open_node(std::string_view path, int flags);

/// A simulated interface, for `getifaddrs`, `if_nametoindex` and `if_indextoname`.
struct InterfaceInfo {
    struct Address {
        /// In network byte order.
        std::uint32_t address;
        std::uint32_t mask;
    };

    std::array<char, 16> name{};
    int index = 0;
    /// IFF_UP and the like.
    unsigned flags = 0;
    unsigned mtu = 0;
    std::array<std::uint8_t, 6> mac{};
    /// Its one IPv6 address, with a prefix of 64 bits.
    std::array<std::uint8_t, 16> link_local{};
    /// The first `address_count` of these.
    std::array<Address, 8> addresses{};
    unsigned address_count = 0;
};

arena::Vector<InterfaceInfo> list_interfaces();

}  // namespace verbsim::uapi
