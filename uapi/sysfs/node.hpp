// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fmt/format.h>
#include <sys/stat.h>

#include <string_view>

#include "core/abi/rdma/device.h"
#include "uapi/services.hpp"

/// The built-in core's sysfs. Nothing of it is stored: a directory makes its children each time that it is asked.
namespace verbsim::uapi::sysfs {

struct Node;

class Visitor {
public:
    virtual void operator()(std::string_view name, const Node& child) = 0;

protected:
    ~Visitor() = default;
};

struct Node {
    using Children = void (*)(const Node& self, Visitor& visit);
    /// `page` holds `attribute_bytes`. Both give a length or a negative errno.
    using Show = long (*)(const Node& self, char* page);
    using Store = long (*)(const Node& self, const char* page, std::size_t bytes);

    /// These three pass on what the node is about.
    [[nodiscard]] Node directory(Children its_children) const {
        return {S_IFDIR | 0755, its_children, nullptr, nullptr, device, port, index, data};
    }
    [[nodiscard]] Node file(Show its_show, Store its_store = nullptr) const {
        return {
            S_IFREG | (its_store != nullptr ? 0644U : 0444U), nullptr, its_show, its_store, device, port, index, data};
    }
    [[nodiscard]] Node about(int its_index, const void* its_data = nullptr) const {
        return {mode, children, show, store, device, port, its_index, its_data};
    }

    std::uint32_t mode = 0;
    Children children = nullptr;
    Show show = nullptr;
    Store store = nullptr;

    /// Registered for as long as the node is in use; null outside a device's directory.
    ib_device* device = nullptr;
    u32 port = 0;
    int index = 0;
    const void* data = nullptr;
};

/// What a `Show` returns, for one line of text.
template <class... Arguments>
long emit(char* page, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    char* end = fmt::format_to_n(page, attribute_bytes - 2, pattern, std::forward<Arguments>(arguments)...).out;
    *end = '\n';
    return end + 1 - page;
}

/// Visits a child whose name is `prefix` and then `number`.
void visit_numbered(Visitor& visit, std::string_view prefix, unsigned number, const Node& child);

// tree.cpp
extern const verbsim_sysfs_operations operations;

// device.cpp
/// /sys/class/infiniband/NAME.
void device_children(const Node& self, Visitor& visit);
/// The driver's own files, for the device or for `self.port`.
void visit_group(const Node& self, const attribute_group* group, Visitor& visit);

// parent.cpp
void visit_parent(const Node& self, Visitor& visit);

// port.cpp
void ports_children(const Node& self, Visitor& visit);
/// hw_counters, if the device or `self.port` has any.
void visit_counters(const Node& self, Visitor& visit);

}  // namespace verbsim::uapi::sysfs
