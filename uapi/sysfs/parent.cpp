// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A device's `device` directory: the PCI function that it is part of.
#include <cstddef>

#include "core/abi/bus.h"
#include "core/abi/netdev.h"
#include "core/abi/pci.h"
#include "uapi/sysfs/node.hpp"

namespace verbsim::uapi::sysfs {
namespace {

const pci_dev& function_of(const Node& self) {
    return *reinterpret_cast<const pci_dev*>(reinterpret_cast<const std::byte*>(self.device->dev.parent) -
                                             offsetof(pci_dev, dev));
}

template <unsigned short pci_dev::*Field>
long show_pci_id(const Node& self, char* page) {
    return emit(page, "0x{:04x}", function_of(self).*Field);
}

/// libibverbs picks a provider by this if the driver has no id of its own.
long show_modalias(const Node& self, char* page) {
    const pci_dev& function = function_of(self);
    return emit(page, "pci:v{:08X}d{:08X}sv{:08X}sd{:08X}bc{:02X}sc{:02X}i{:02X}", function.vendor, function.device,
                function.subsystem_vendor, function.subsystem_device, function.class_code >> 16U & 0xffU,
                function.class_code >> 8U & 0xffU, function.class_code & 0xffU);
}

/// Only their names.
void interfaces_children(const Node& self, Visitor& visit) {
    for (u32 port = rdma_start_port(self.device); port <= rdma_end_port(self.device); ++port) {
        if (net_device* interface = ib_device_get_netdev(self.device, port)) {
            visit(interface->name, self.directory([](const Node& /*node*/, Visitor& /*visitor*/) {}));
            dev_put(interface);
        }
    }
}

void function_children(const Node& self, Visitor& visit) {
    visit("vendor", self.file(show_pci_id<&pci_dev::vendor>));
    visit("device", self.file(show_pci_id<&pci_dev::device>));
    visit("subsystem_vendor", self.file(show_pci_id<&pci_dev::subsystem_vendor>));
    visit("subsystem_device", self.file(show_pci_id<&pci_dev::subsystem_device>));
    visit("modalias", self.file(show_modalias));
    visit("numa_node",
          self.file([](const Node& node, char* page) { return emit(page, "{}", function_of(node).dev.numa_node); }));
    visit("net", self.directory(interfaces_children));
}

}  // namespace

void visit_parent(const Node& self, Visitor& visit) {
    const device* parent = self.device->dev.parent;
    if (parent != nullptr && parent->bus != nullptr && std::string_view(parent->bus->name) == "pci") {
        visit("device", self.directory(function_children));
    }
}

}  // namespace verbsim::uapi::sysfs
