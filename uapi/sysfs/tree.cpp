// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The tree's roots, and the calls on its paths.
#include <algorithm>
#include <optional>

#include "core/kernel/errno.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/lookup.hpp"
#include "uapi/sysfs/node.hpp"
#include "uapi/ucma/ucma.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi::sysfs {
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

constexpr std::array<std::pair<std::string_view, Node::Children>, 3> roots{{
    {"/sys/class/infiniband", class_children},
    {"/sys/class/infiniband_verbs", verbs_class_children},
    {"/sys/class/misc/rdma_cm", rdma_cm_children},
}};

/// The node at a path. While this lives, its device stays registered.
class Found {
public:
    explicit Found(std::string_view path) {
        for (const auto& [top, children] : roots) {
            if (path.starts_with(top) && (path.size() == top.size() || path[top.size()] == '/')) {
                node = Node{}.directory(children);
                error = walk(path.substr(top.size()));
            }
        }
    }

    int error = -ENOENT;
    Node node;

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
        return next.has_value();
    }

    rdma::DeviceReference device_;
};

int stat_path(const char* path, verbsim_node* status) {
    const Found found(path);
    *status = {.mode = found.node.mode};
    return found.error;
}

int list_path(const char* path, void (*visit)(void* context, const char* name), void* context) {
    const Found found(path);
    if (found.error == 0) {
        each_child(found.node,
                   [&](std::string_view name, const Node& /*child*/) { visit(context, arena::String(name).c_str()); });
    }
    return found.error;
}

long show_path(const char* path, char* page) {
    const Found found(path);
    return found.error != 0 ? found.error : found.node.show(found.node, page);
}

long store_path(const char* path, char* page, unsigned long bytes) {
    const Found found(path);
    return found.error != 0 ? found.error : found.node.store(found.node, page, bytes);
}

}  // namespace

void visit_numbered(Visitor& visit, std::string_view prefix, unsigned number, const Node& child) {
    std::array<char, 32> name{};
    visit({name.data(), fmt::format_to_n(name.data(), name.size(), "{}{}", prefix, number).out}, child);
}

const verbsim_sysfs_operations operations{stat_path, list_path, show_path, store_path};

}  // namespace verbsim::uapi::sysfs
