// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Interfaces that a module makes, as an Ethernet driver does.
#include "core/abi/etherdev.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/abi/rtnetlink.h"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/net/interfaces.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

bool is_station_address(const unsigned char* mac) {
    return (mac[0] & 1U) == 0 && std::any_of(mac, mac + ETH_ALEN, [](unsigned char byte) { return byte != 0; });
}

net_device* make_interface(int private_size, Call call) {
    void* private_data =
        try_allocate(static_cast<std::size_t>(std::max(private_size, 1)), GFP_KERNEL | __GFP_ZERO, call);
    if (private_data == nullptr) {
        return nullptr;
    }
    auto* interface = arena::create<Interface>();
    interface->private_data = private_data;
    interface->nd_net.net = initial_net();
    const Guard guard(interfaces().guard);
    interfaces().unlisted.push_back(interface);
    return interface;
}

void free_interface(net_device* interface, Call call) {
    if (interface->reg_state == NETREG_REGISTERED) {
        check::report_fatal(Kind::crash, "free_netdev() is given an interface that is still registered.", call);
    }
    release(interface_of(interface).private_data, call);
    const Guard guard(interfaces().guard);
    interface->reg_state = NETREG_RELEASED;
}

/// Under RTNL: the interface that the machine made for the port of `interface`'s device, unless another has that port.
Interface* free_port_for(const Interface& interface) {
    const pci::Function* function = pci::function_above(interface.dev.parent);
    if (function == nullptr) {
        return nullptr;
    }
    Interface* present = interfaces().all[function->port];
    if (present->port == nullptr) {
        return present;
    }
    return present->reg_state != NETREG_REGISTERED ? present->port : nullptr;
}

void list_interface(Interface& interface, Interface* port, Call call) {
    Interfaces& state = interfaces();
    engine::switch_point(engine::Action::write, &state, call);
    const Guard guard(state.guard);
    std::erase(state.unlisted, &interface);
    const auto number = port != nullptr ? ethernet_index(port) : static_cast<unsigned>(state.all.size());
    if (port != nullptr) {
        state.unlisted.push_back(std::exchange(state.all[number], &interface));
        port->successor = &interface;
        port->dev_addr = interface.dev_addr;
    } else {
        state.all.push_back(&interface);
    }
    interface.port = port;
    interface.take_number(number);
}

int register_under_rtnl(Interface& interface, Call call) {
    if (interface.reg_state != NETREG_UNINITIALIZED || interface.netdev_ops == nullptr) {
        check::report_fatal(Kind::crash,
                            interface.netdev_ops == nullptr ? "An interface is registered with no netdev_ops."
                                                            : "An interface is registered a second time.",
                            call);
    }
    Interface* port = free_port_for(interface);
    if (port == nullptr && interfaces().all.size() == most_interfaces) {
        return -ENFILE;
    }
    if (faults::strikes(faults::Type::setup, call)) {
        return -ENOMEM;
    }
    if (const auto initialise = interface.netdev_ops->ndo_init; initialise != nullptr) {
        if (const int error = initialise(&interface); error != 0) {
            return error > 0 ? -EIO : error;
        }
    }
    if (port != nullptr && port->reg_state == NETREG_REGISTERED) {
        withdraw_interface(port, call);
    }
    list_interface(interface, port, call);
    check::activate(&interface, "a registered network interface", interface.netdev_ops, call);
    notify_of_device(NETDEV_REGISTER, &interface);
    return 0;
}

int register_interface(net_device* interface, Call call) {
    rtnl_lock();
    const int error = register_under_rtnl(interface_of(interface), call);
    rtnl_unlock();
    return error;
}

void set_hardware_address(net_device* interface, const void* address, Call call) {
    check::module_access(address, ETH_ALEN, check::Access::read, call);
    const Guard guard(interfaces().guard);
    std::memcpy(interface_of(interface).mac.data(), address, ETH_ALEN);
}

void set_queue_stopped(net_device* interface, bool stopped) {
    const Guard guard(interfaces().guard);
    interface_of(interface).queue_stopped = stopped;
}

}  // namespace

bool configure_new_interfaces() {
    constexpr unsigned prefix_bits = 24;
    bool any = false;
    for (unsigned number = 0; number < ethernet_count(); ++number) {
        net_device* interface = ethernet(number);
        if (interface != nullptr && interface_of(interface).port != nullptr &&
            !std::exchange(interface_of(interface).configured, true)) {
            rtnl_lock();
            dev_open(interface, nullptr);
            rtnl_unlock();
            add_address(interface, usual_address(number), prefix_bits);
            any = true;
        }
    }
    return any;
}

extern "C" {

net_device* alloc_etherdev(int private_size) {
    return make_interface(private_size, caller());
}

net_device* devm_alloc_etherdev(device* parent, int private_size) {
    const Call call = caller();
    const auto undo = [](device& /*dev*/, const Resource& self) {
        free_interface(static_cast<net_device*>(self.object), self.call);
    };
    net_device* interface = make_interface(private_size, call);
    if (interface != nullptr) {
        add_resource(*parent, {.release = undo, .object = interface, .call = call});
    }
    return interface;
}

void free_netdev(net_device* dev) {
    free_interface(dev, caller());
}

void* netdev_priv(const net_device* dev) {
    return static_cast<const Interface*>(dev)->private_data;
}

int register_netdev(net_device* dev) {
    return register_interface(dev, caller());
}

int devm_register_netdev(device* parent, net_device* dev) {
    const Call call = caller();
    const auto undo = [](device& /*dev*/, const Resource& self) {
        remove_ethernet(static_cast<net_device*>(self.object));
    };
    const int error = register_interface(dev, call);
    if (error == 0) {
        add_resource(*parent, {.release = undo, .object = dev, .call = call});
    }
    return error;
}

void eth_hw_addr_set(net_device* dev, const u8* address) {
    set_hardware_address(dev, address, caller());
}

int eth_mac_addr(net_device* dev, void* address) {
    const auto* mac = reinterpret_cast<const unsigned char*>(static_cast<const sockaddr*>(address)->sa_data);
    if (netif_running(dev)) {
        return -EBUSY;
    }
    if (!is_station_address(mac)) {
        return -EADDRNOTAVAIL;
    }
    set_hardware_address(dev, mac, caller());
    return 0;
}

int eth_validate_addr(net_device* dev) {
    return is_station_address(dev->dev_addr) ? 0 : -EADDRNOTAVAIL;
}

void netif_start_queue(net_device* dev) {
    set_queue_stopped(dev, false);
}

void netif_stop_queue(net_device* dev) {
    set_queue_stopped(dev, true);
}

bool netif_queue_stopped(const net_device* dev) {
    const Guard guard(interfaces().guard);
    return static_cast<const Interface*>(dev)->queue_stopped;
}

net_device* dev_getbyhwaddr_rcu(net* /*space*/, unsigned short type, const char* address) {
    engine::switch_point(engine::Action::read, &interfaces(), caller());
    net_device* found = interface_with_mac(reinterpret_cast<const std::uint8_t*>(address));
    return found != nullptr && found->type == type ? found : nullptr;
}

}  // extern "C"

VERBSIM_EXPORT(alloc_etherdev);
VERBSIM_EXPORT(devm_alloc_etherdev);
VERBSIM_EXPORT(free_netdev);
VERBSIM_EXPORT(netdev_priv);
VERBSIM_EXPORT(register_netdev);
VERBSIM_EXPORT(devm_register_netdev);
VERBSIM_EXPORT(eth_hw_addr_set);
VERBSIM_EXPORT(eth_mac_addr);
VERBSIM_EXPORT(eth_validate_addr);
VERBSIM_EXPORT(netif_start_queue);
VERBSIM_EXPORT(netif_stop_queue);
VERBSIM_EXPORT(netif_queue_stopped);
VERBSIM_EXPORT(dev_getbyhwaddr_rcu);

}  // namespace verbsim::kernel
