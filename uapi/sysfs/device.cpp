// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A device's directory: the core's files, and its driver's.
#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/abi/rdma/sysfs.h"
#include "uapi/sysfs/node.hpp"

namespace verbsim::uapi::sysfs {
namespace {

long emit_guid(char* page, __be64 guid) {
    const u64 value = be64toh(guid);
    return emit(page, "{:04x}:{:04x}:{:04x}:{:04x}", value >> 48U, value >> 32U & 0xffffU, value >> 16U & 0xffffU,
                value & 0xffffU);
}

long show_node_type(const Node& self, char* page) {
    constexpr std::array names{"<unknown>", "CA", "switch", "router", "RNIC", "usNIC", "usNIC UDP", "unspecified"};
    const unsigned type = self.device->node_type;
    return emit(page, "{}: {}", type, names.at(type < names.size() ? type : 0));
}

long show_firmware(const Node& self, char* page) {
    std::array<char, IB_FW_VERSION_NAME_MAX + 1> version{};
    ib_get_device_fw_str(self.device, version.data());
    return emit(page, "{}", version.data());
}

long show_description(const Node& self, char* page) {
    const char* text = self.device->node_desc;
    return emit(page, "{}", std::string_view(text, strnlen(text, IB_DEVICE_NODE_DESC_MAX)));
}

long store_description(const Node& self, const char* page, std::size_t bytes) {
    ib_device_modify change{};
    std::copy_n(page, std::min(bytes, sizeof(change.node_desc)), change.node_desc);
    const int error = ib_modify_device(self.device, IB_DEVICE_MODIFY_NODE_DESC, &change);
    return error != 0 ? error : static_cast<long>(bytes);
}

/// `data` is the `attribute` that each starts with.
template <class Attribute>
Attribute* attribute_of(const Node& self) {
    return static_cast<Attribute*>(const_cast<void*>(self.data));
}

long show_drivers(const Node& self, char* page) {
    if (self.port != 0) {
        auto* attribute = attribute_of<ib_port_attribute>(self);
        return attribute->show != nullptr ? attribute->show(self.device, self.port, attribute, page) : -EIO;
    }
    auto* attribute = attribute_of<device_attribute>(self);
    return attribute->show != nullptr ? attribute->show(&self.device->dev, attribute, page) : -EIO;
}

long store_drivers(const Node& self, const char* page, std::size_t bytes) {
    if (self.port != 0) {
        auto* attribute = attribute_of<ib_port_attribute>(self);
        return attribute->store != nullptr ? attribute->store(self.device, self.port, attribute, page, bytes) : -EIO;
    }
    auto* attribute = attribute_of<device_attribute>(self);
    return attribute->store != nullptr ? attribute->store(&self.device->dev, attribute, page, bytes) : -EIO;
}

void group_children(const Node& self, Visitor& visit) {
    const auto& group = *static_cast<const attribute_group*>(self.data);
    for (int index = 0; group.attrs != nullptr && group.attrs[index] != nullptr; ++index) {
        attribute* own = group.attrs[index];
        const unsigned mode = group.is_visible != nullptr && self.port == 0
                                  ? group.is_visible(&self.device->dev.kobj, own, index)
                                  : own->mode;
        if (mode != 0) {
            Node child = self.about(index, own).file(show_drivers, store_drivers);
            child.mode = S_IFREG | (mode & 0664U);
            visit(own->name, child);
        }
    }
}

}  // namespace

void visit_group(const Node& self, const attribute_group* group, Visitor& visit) {
    if (group != nullptr && group->name != nullptr) {
        visit(group->name, self.about(0, group).directory(group_children));
    } else if (group != nullptr) {
        group_children(self.about(0, group), visit);
    }
}

void device_children(const Node& self, Visitor& visit) {
    visit("node_type", self.file(show_node_type));
    visit("node_guid", self.file([](const Node& node, char* page) { return emit_guid(page, node.device->node_guid); }));
    visit("sys_image_guid",
          self.file([](const Node& node, char* page) { return emit_guid(page, node.device->attrs.sys_image_guid); }));
    visit("fw_ver", self.file(show_firmware));
    visit("node_desc", self.file(show_description, store_description));
    visit("ports", self.directory(ports_children));
    visit_parent(self, visit);
    visit_counters(self, visit);
    visit_group(self, self.device->ops.device_group, visit);
}

}  // namespace verbsim::uapi::sysfs
