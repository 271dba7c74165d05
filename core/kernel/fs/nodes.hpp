// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string_view>

#include "core/abi/services.h"
#include "core/base/arena_containers.hpp"
#include "core/kernel/fs/file.hpp"

/// The paths that a core fills: the nodes that it adds below /dev, and the sysfs that it mounts on /sys. There are no
/// symbolic links. Every call is made from a task.
///
/// Paths are absolute, with no "." or "..". Errors are negative errno values, such as -ENOENT and -ENOTDIR.
namespace verbsim::kernel {

using NodeStatus = verbsim_node;

/// The most that a sysfs file holds.
inline constexpr std::size_t attribute_bytes = 4096;

int stat_node(std::string_view path, NodeStatus& status);
/// Without "." and "..".
int list_node(std::string_view path, arena::Vector<arena::String>& names);

/// The whole text of a sysfs file, and its length. An error other than `stat_node`'s is one that Linux gives on
/// `read`, not on `open`.
long read_node(std::string_view path, std::span<char, attribute_bytes> text);
/// For the current process.
long write_node(std::string_view path, std::string_view text);

/// Opens a character device or a sysfs file for the current process, with `open`'s flags; or gives an ERR_PTR.
/// A sysfs file is read and written from start to end, and is always readable.
File* open_node(std::string_view path, int flags);

}  // namespace verbsim::kernel
