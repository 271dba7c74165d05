// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/fs/nodes.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/abi/page.h"
#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/fs/attribute_file.hpp"
#include "core/kernel/fs/process.hpp"

namespace verbsim::kernel {
namespace {

using OpenDevice = verbsim_file* (*)(unsigned major, unsigned minor, int flags);

struct DeviceNode {
    NodeStatus status{};
    OpenDevice open = nullptr;
};

struct Nodes {
    std::atomic<const verbsim_sysfs_operations*> sysfs = nullptr;
    /// Guards `devices`.
    unsigned guard = 0;
    /// By path. A directory exists while it holds one.
    arena::Map<arena::String, DeviceNode> devices;
};

/// Null for a path that is not in sysfs.
const verbsim_sysfs_operations* sysfs_of(std::string_view path) {
    return path.starts_with("/sys/") ? arena::part<Nodes>().sysfs.load() : nullptr;
}

int find_device(std::string_view path, DeviceNode& found) {
    auto& nodes = arena::part<Nodes>();
    const Guard guard(nodes.guard);
    for (const auto& [own, node] : nodes.devices) {
        if (own == path) {
            found = node;
            return 0;
        }
        if (own.starts_with(path) && own[path.size()] == '/') {
            found = {{.mode = S_IFDIR | 0755}};
            return 0;
        }
        if (path.starts_with(own) && path[own.size()] == '/') {
            return -ENOTDIR;
        }
    }
    return -ENOENT;
}

void list_devices_in(std::string_view folder, arena::Vector<arena::String>& names) {
    auto& nodes = arena::part<Nodes>();
    const Guard guard(nodes.guard);
    for (const auto& [own, node] : nodes.devices) {
        if (own.starts_with(folder) && own[folder.size()] == '/') {
            const std::string_view rest = std::string_view(own).substr(folder.size() + 1);
            if (const std::string_view name = rest.substr(0, rest.find('/')); names.empty() || names.back() != name) {
                names.emplace_back(name);
            }
        }
    }
}

/// The files are root's, and not even root may do what a file's mode allows nobody.
bool may_access(const NodeStatus& status, unsigned for_others) {
    return (status.mode & for_others * (is_privileged() ? 0111U : 1U)) != 0;
}

/// Calls `action` with a zeroed page, if the file allows the access.
template <class Action>
long with_attribute(std::string_view path, unsigned access, Action action) {
    NodeStatus status{};
    if (const int error = stat_node(path, status)) {
        return error;
    }
    if (!S_ISREG(status.mode)) {
        return S_ISDIR(status.mode) ? -EISDIR : -EINVAL;
    }
    if (!may_access(status, access)) {
        return -EACCES;
    }
    const unsigned long page = __get_free_pages(GFP_KERNEL | __GFP_ZERO, 0);
    if (page == 0) {
        return -ENOMEM;
    }
    const long result = action(*sysfs_of(path), reinterpret_cast<char*>(page));  // NOLINT(performance-no-int-to-ptr)
    free_pages(page, 0);
    return result;
}

}  // namespace

int stat_node(std::string_view path, NodeStatus& status) {
    if (const auto* sysfs = sysfs_of(path)) {
        return sysfs->stat(arena::String(path).c_str(), &status);
    }
    DeviceNode node;
    const int error = find_device(path, node);
    status = node.status;
    return error;
}

int list_node(std::string_view path, arena::Vector<arena::String>& names) {
    NodeStatus status{};
    if (const int error = stat_node(path, status); error != 0 || !S_ISDIR(status.mode)) {
        return error != 0 ? error : -ENOTDIR;
    }
    if (const auto* sysfs = sysfs_of(path)) {
        const auto add = [](void* list, const char* name) {
            static_cast<arena::Vector<arena::String>*>(list)->emplace_back(name);
        };
        return sysfs->list(arena::String(path).c_str(), add, &names);
    }
    list_devices_in(path, names);
    return 0;
}

long read_node(std::string_view path, std::span<char, attribute_bytes> text) {
    return with_attribute(path, S_IROTH, [&](const verbsim_sysfs_operations& sysfs, char* page) {
        const long length = std::min(sysfs.show(arena::String(path).c_str(), page), long{attribute_bytes - 1});
        std::copy_n(page, std::max(length, 0L), text.begin());
        return length;
    });
}

long write_node(std::string_view path, std::string_view text) {
    return with_attribute(path, S_IWOTH, [&](const verbsim_sysfs_operations& sysfs, char* page) {
        return text.empty() ? 0 : sysfs.store(arena::String(path).c_str(), page, text.copy(page, attribute_bytes - 1));
    });
}

File* open_node(std::string_view path, int flags) {
    DeviceNode node;
    const int error = sysfs_of(path) != nullptr ? stat_node(path, node.status) : find_device(path, node);
    if (error != 0 || S_ISDIR(node.status.mode)) {
        return ERR_PTR<File>(error != 0 ? error : -EISDIR);
    }
    if ((flags & O_DIRECTORY) != 0 || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) {
        return ERR_PTR<File>((flags & O_DIRECTORY) != 0 ? -ENOTDIR : -EEXIST);
    }
    const int access = flags & O_ACCMODE;
    if ((access != O_WRONLY && !may_access(node.status, S_IROTH)) ||
        (access != O_RDONLY && !may_access(node.status, S_IWOTH))) {
        return ERR_PTR<File>(-EACCES);
    }
    if (node.open == nullptr) {
        return open_attribute(path, access);
    }
    verbsim_file* file = node.open(node.status.major, node.status.minor, flags);
    return IS_ERR(file) ? ERR_CAST<File>(file) : static_cast<File*>(file);
}

extern "C" {

void verbsim_add_device_node(const char* name, unsigned mode, unsigned major, unsigned minor, OpenDevice open) {
    auto& nodes = arena::part<Nodes>();
    const Guard guard(nodes.guard);
    nodes.devices[arena::String("/dev/") + name] = {{S_IFCHR | mode, major, minor}, open};
}

void verbsim_remove_device_node(unsigned major, unsigned minor) {
    auto& nodes = arena::part<Nodes>();
    const Guard guard(nodes.guard);
    std::erase_if(nodes.devices, [&](const auto& entry) {
        return entry.second.status.major == major && entry.second.status.minor == minor;
    });
}

void verbsim_mount_sysfs(const verbsim_sysfs_operations* operations) {
    arena::part<Nodes>().sysfs = operations;
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_add_device_node);
VERBSIM_EXPORT(verbsim_remove_device_node);
VERBSIM_EXPORT(verbsim_mount_sysfs);

}  // namespace verbsim::kernel
