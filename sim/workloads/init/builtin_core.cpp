// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/builtin_core.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/abi/core.h"
#include "core/abi/rdma/plug.h"
#include "core/abi/rtnetlink.h"
#include "core/abi/time.h"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/cm/request_hook.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "core/rdma/registry.hpp"
#include "sim/workloads/init/slots.hpp"
#include "uapi/modules.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::sim {
namespace {

int add_builtin_device(unsigned /*number*/, const char* /*type*/, const char* name, const void* profile) {
    net_device* interface = kernel::add_ethernet();
    // The core tells the validator of its lock orders when it is first used, which a driver may do under a lock.
    rdma::registry();
    return profile != nullptr ? plug_mock_device(*static_cast<const drivers::Profile*>(profile), name, *interface) : 0;
}

int remove_builtin_device(const char* name) {
    for (ib_device* device : rdma::registered_devices()) {
        if (std::string_view(name) == device->name) {
            return verbsim_unplug(device);
        }
    }
    return -ENODEV;
}

int set_builtin_link(const char* name, int up) {
    rtnl_lock();
    net_device* interface = __dev_get_by_name(kernel::initial_net(), name);
    int error = interface != nullptr ? 0 : -ENODEV;
    if (interface != nullptr && up != 0) {
        error = dev_open(interface, nullptr);
    } else if (interface != nullptr) {
        dev_close(interface);
    }
    rtnl_unlock();
    return error;
}

int list_builtin_devices(verbsim_device* devices, int room) {
    const auto registered = rdma::registered_devices();
    const int count = std::min(room, static_cast<int>(registered.size()));
    for (int index = 0; index < count; ++index) {
        ib_device& device = *registered[static_cast<std::size_t>(index)];
        verbsim_device& entry = devices[index];
        std::string_view(device.name).copy(entry.name, sizeof(entry.name) - 1);
        if (const auto node = uapi::uverbs::node_of(device)) {
            fmt::format_to_n(entry.node, sizeof(entry.node) - 1, "/dev/infiniband/uverbs{}", node->number);
        }
        entry.driver_id = device.ops.driver_id;
        entry.is_roce = rdma_protocol_roce(&device, rdma_start_port(&device)) ? 1 : 0;
        entry.disassociates = device.ops.disassociate_ucontext != nullptr ? 1 : 0;
        if (net_device* interface = ib_device_get_netdev(&device, rdma_start_port(&device))) {
            entry.address = kernel::address_of(interface);
            dev_put(interface);
        }
    }
    return count;
}

int list_builtin_interfaces(verbsim_interface* interfaces, int room) {
    int count = 0;
    rtnl_lock();
    for (net_device* interface = first_net_device(kernel::initial_net()); interface != nullptr && count < room;
         interface = next_net_device(interface)) {
        verbsim_interface& entry = interfaces[count++];
        std::copy_n(interface->name, sizeof(entry.name), entry.name);
        entry.index = interface->ifindex;
        entry.flags = dev_get_flags(interface);
        entry.mtu = interface->mtu;
        std::copy_n(interface->dev_addr, sizeof(entry.mac), entry.mac);
        std::ranges::copy(kernel::link_local_address_of(interface), entry.link_local);
        for (const in_ifaddr* address = interface->ip_ptr->ifa_list;
             address != nullptr && entry.address_count < VERBSIM_MOST_ADDRESSES; address = address->ifa_next) {
            entry.addresses[entry.address_count] = address->ifa_local;
            entry.masks[entry.address_count++] = address->ifa_mask;
        }
    }
    rtnl_unlock();
    return count;
}

/// The rest of this core is no module, and is always there.
int load_builtin_module(const char* name) {
    if (std::string_view(name) == "iw_cm") {
        rdma::iw_cm_init();
    } else if (std::string_view(name) == "rdma_ucm") {
        uapi::start();
    } else {
        return -ENOENT;
    }
    return 0;
}

int unload_builtin_module(const char* name) {
    if (std::string_view(name) == "iw_cm") {
        rdma::iw_cm_cleanup();
    } else if (std::string_view(name) == "rdma_ucm") {
        uapi::stop();
    } else {
        return -ENOENT;
    }
    return 0;
}

/// A program that tells its peer to connect and then listens, as perftest does, is in time between two hosts, but not
/// where both ends share a busy CPU.
void wait_for_listener(engine::Nanoseconds arrival, const std::function<bool()>& has_listener) {
    constexpr engine::Nanoseconds timeout_ns = 500'000'000;
    constexpr unsigned long period_us = 1000;
    while (!has_listener() && engine::get().now() < arrival + timeout_ns) {
        usleep_range(period_us, period_us);
    }
}

}  // namespace

void adapt_builtin_core_to_programs() {
    rdma::apply_iwpm_bookkeeping_fixes(machine().fixes);
    arena::part<rdma::RequestHook>().function = wait_for_listener;
}

void register_builtin_core() {
    static constexpr verbsim_core operations{add_builtin_device,   remove_builtin_device,   set_builtin_link,
                                             list_builtin_devices, list_builtin_interfaces, load_builtin_module,
                                             unload_builtin_module};
    verbsim_register_core(&operations);
}

}  // namespace verbsim::sim
