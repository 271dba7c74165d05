// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The tree's roots, and the calls on its paths.
#include <fcntl.h>

#include <algorithm>
#include <optional>

#include "core/abi/page.h"
#include "core/abi/slab.h"
#include "core/kernel/errno.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/lookup.hpp"
#include "uapi/process.hpp"
#include "uapi/sysfs/attribute_file.hpp"
#include "uapi/sysfs/node.hpp"
#include "uapi/ucma/ucma.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi {
namespace sysfs {
namespace {

template <class Function>
void each_child(const Node& directory, Function function) {
    struct Adapter final : Visitor {
        explicit Adapter(Function& function) : function(function) {}
        void operator()(std::string_view name, const Node& child) override { function(name, child); }
        Function& function;
    } adapter(function);
    directory.children(directory, adapter);
}

void dev_children(const Node& /*self*/, Visitor& visit) {
    constexpr std::uint32_t mode = S_IFCHR | 0666;
    visit("rdma_cm",
          {.mode = mode, .major = ucma::device_major, .minor = ucma::device_minor, .open = [](const Node& /*node*/) {
               return ucma::open();
           }});
    for (const uverbs::Node& node : uverbs::nodes()) {
        visit_numbered(
            visit, "uverbs", static_cast<unsigned>(node.number),
            {.mode = mode, .index = node.number, .major = node.major, .minor = node.minor, .open = [](const Node& own) {
                 return uverbs::open(own.index);
             }});
    }
}

void class_children(const Node& self, Visitor& visit) {
    Node child = self.directory(device_children);
    const rdma::DevicesHeld held;
    for (ib_device* device : rdma::registered_devices()) {
        child.device = device;
        visit(device->name, child);
    }
}

template <long (*Show)(const uverbs::Node& node, char* page)>
long show_of_uverbs(const Node& self, char* page) {
    for (const uverbs::Node& node : uverbs::nodes()) {
        if (node.number == self.index) {
            return Show(node, page);
        }
    }
    return -ENODEV;
}

long show_uverbs_name(const uverbs::Node& node, char* page) {
    return emit(page, "{}", node.device_name.data());
}

long show_uverbs_version(const uverbs::Node& node, char* page) {
    return emit(page, "{}", node.abi_version);
}

long show_uverbs_number(const uverbs::Node& node, char* page) {
    return emit(page, "{}:{}", node.major, node.minor);
}

void uverbs_children(const Node& self, Visitor& visit) {
    visit("ibdev", self.file(show_of_uverbs<show_uverbs_name>));
    visit("abi_version", self.file(show_of_uverbs<show_uverbs_version>));
    visit("dev", self.file(show_of_uverbs<show_uverbs_number>));
}

void verbs_class_children(const Node& self, Visitor& visit) {
    visit("abi_version",
          self.file([](const Node& /*node*/, char* page) { return emit(page, "{}", uverbs::core_abi_version); }));
    for (const uverbs::Node& node : uverbs::nodes()) {
        visit_numbered(visit, "uverbs", static_cast<unsigned>(node.number),
                       self.about(node.number).directory(uverbs_children));
    }
}

void rdma_cm_children(const Node& self, Visitor& visit) {
    visit("abi_version",
          self.file([](const Node& /*node*/, char* page) { return emit(page, "{}", ucma::abi_version); }));
    visit("dev", self.file([](const Node& /*node*/, char* page) {
        return emit(page, "{}:{}", ucma::device_major, ucma::device_minor);
    }));
}

constexpr std::array<Node::Children, tree_roots.size()> root_children{dev_children, class_children,
                                                                      verbs_class_children, rdma_cm_children};

constexpr std::uint64_t first_inode = 0xcbf29ce484222325;

/// FNV-1a over the path's names: a node keeps its number for as long as it keeps its path.
std::uint64_t inode_of(std::uint64_t parent, std::string_view name) {
    constexpr std::uint64_t prime = 0x100000001b3;
    std::uint64_t hash = (parent ^ '/') * prime;
    for (const char letter : name) {
        hash = (hash ^ static_cast<unsigned char>(letter)) * prime;
    }
    return hash;
}

NodeStatus status_of(const Node& node, std::uint64_t inode) {
    return {node.mode, node.major, node.minor, S_ISREG(node.mode) ? std::uint32_t{attribute_bytes} : 0, inode};
}

/// The node at a path. While this lives, its device stays registered.
class Found {
public:
    explicit Found(std::string_view path) {
        for (std::size_t root = 0; root < tree_roots.size(); ++root) {
            const std::string_view top = tree_roots.at(root);
            if (path.starts_with(top) && (path.size() == top.size() || path[top.size()] == '/')) {
                node = Node{}.directory(root_children.at(root));
                inode = inode_of(first_inode, top);
                error = walk(path.substr(top.size()));
            }
        }
    }

    int error = -ENOENT;
    Node node;
    std::uint64_t inode = 0;

private:
    int walk(std::string_view rest) {
        while (!rest.empty()) {
            if (!S_ISDIR(node.mode)) {
                return -ENOTDIR;
            }
            rest.remove_prefix(1);
            const std::string_view name = rest.substr(0, rest.find('/'));
            rest.remove_prefix(name.size());
            if (!name.empty() && !descend(name)) {
                return -ENOENT;
            }
        }
        return 0;
    }

    bool descend(std::string_view wanted) {
        std::optional<Node> next;
        each_child(node, [&](std::string_view name, const Node& child) {
            if (next || name != wanted) {
                return;
            }
            if (child.device == device_.get()) {
                next = child;
            } else if (ib_device_try_get(child.device)) {
                device_ = rdma::DeviceReference(child.device);
                next = child;
            }
        });
        node = next.value_or(Node{});
        inode = inode_of(inode, wanted);
        return next.has_value();
    }

    rdma::DeviceReference device_;
};

/// The files are root's, and not even root may do what a file's mode allows nobody.
bool may_access(const Node& node, std::uint32_t for_others) {
    return (node.mode & for_others * (current_process().privileged ? 0111U : 1U)) != 0;
}

int check_attribute(const Found& found) {
    if (found.error != 0 || S_ISREG(found.node.mode)) {
        return found.error;
    }
    return S_ISDIR(found.node.mode) ? -EISDIR : -EINVAL;
}

/// Calls `action` with a zeroed page.
template <class Action>
long with_page(Action action) {
    const unsigned long page = __get_free_pages(GFP_KERNEL | __GFP_ZERO, 0);
    if (page == 0) {
        return -ENOMEM;
    }
    const long result = action(reinterpret_cast<char*>(page));  // NOLINT(performance-no-int-to-ptr)
    free_pages(page, 0);
    return result;
}

}  // namespace

void visit_numbered(Visitor& visit, std::string_view prefix, unsigned number, const Node& child) {
    std::array<char, 32> name{};
    visit({name.data(), fmt::format_to_n(name.data(), name.size(), "{}{}", prefix, number).out}, child);
}

}  // namespace sysfs

int stat_node(std::string_view path, NodeStatus& status) {
    const sysfs::Found found(path);
    status = sysfs::status_of(found.node, found.inode);
    return found.error;
}

int list_node(std::string_view path, arena::Vector<DirectoryEntry>& entries) {
    const sysfs::Found found(path);
    if (found.error != 0 || !S_ISDIR(found.node.mode)) {
        return found.error != 0 ? found.error : -ENOTDIR;
    }
    sysfs::each_child(found.node, [&](std::string_view name, const sysfs::Node& child) {
        DirectoryEntry& entry = entries.emplace_back();
        name.copy(entry.name.data(), entry.name.size() - 1);
        entry.status = sysfs::status_of(child, sysfs::inode_of(found.inode, name));
    });
    return 0;
}

long read_node(std::string_view path, std::span<char, attribute_bytes> text) {
    const sysfs::Found found(path);
    if (const int error = sysfs::check_attribute(found)) {
        return error;
    }
    if (!sysfs::may_access(found.node, S_IROTH)) {
        return -EACCES;
    }
    return sysfs::with_page([&](char* page) {
        const long length = std::min(found.node.show(found.node, page), long{attribute_bytes - 1});
        std::copy_n(page, std::max(length, 0L), text.begin());
        return length;
    });
}

long write_node(std::string_view path, std::string_view text) {
    const sysfs::Found found(path);
    if (const int error = sysfs::check_attribute(found)) {
        return error;
    }
    if (!sysfs::may_access(found.node, S_IWOTH)) {
        return -EACCES;
    }
    return text.empty() ? 0 : sysfs::with_page([&](char* page) {
        return found.node.store(found.node, page, text.copy(page, attribute_bytes - 1));
    });
}

File* open_node(std::string_view path, int flags) {
    const sysfs::Found found(path);
    const sysfs::Node& node = found.node;
    const int access = flags & O_ACCMODE;
    if (found.error != 0 || S_ISDIR(node.mode)) {
        return ERR_PTR<File>(found.error != 0 ? found.error : -EISDIR);
    }
    if ((flags & O_DIRECTORY) != 0 || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) {
        return ERR_PTR<File>((flags & O_DIRECTORY) != 0 ? -ENOTDIR : -EEXIST);
    }
    if (S_ISCHR(node.mode)) {
        return node.open(node);
    }
    if ((access != O_WRONLY && !sysfs::may_access(node, S_IROTH)) ||
        (access != O_RDONLY && !sysfs::may_access(node, S_IWOTH))) {
        return ERR_PTR<File>(-EACCES);
    }
    return sysfs::open_attribute(path, access);
}

}  // namespace verbsim::uapi
