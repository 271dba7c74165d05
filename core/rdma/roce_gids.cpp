// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// A RoCE port's GIDs are its interface's addresses: first the link-local one, then each IPv4 address, each once for
/// every RoCE version that the port speaks.
#include <algorithm>
#include <cstring>

#include "core/abi/printk.h"
#include "core/abi/rtnetlink.h"
#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/gid_table.hpp"

namespace verbsim::rdma {
namespace {

/// Each change has a work item of its own, which holds a reference to the interface until it has run.
struct GidWork : work_struct {
    net_device* interface;
};

struct GidUpdates {
    lock_class_key interface_key{};
    lock_class_key address_key{};
    kernel::NamedRwsem namespaces_lock{"net_rwsem"};
};

struct Wanted {
    ib_gid_attr attr;
    bool is_default;
};

arena::Vector<Wanted> wanted_gids(ib_gid_table& table, net_device* interface) {
    arena::Vector<Wanted> wanted;
    const auto want = [&](const ib_gid& gid, bool is_default) {
        if (verbsim_port_has(&table.device, table.port, RDMA_CORE_CAP_PROT_ROCE)) {
            wanted.push_back({{interface, &table.device, gid, IB_GID_TYPE_ROCE, 0, table.port}, is_default});
        }
        if (verbsim_port_has(&table.device, table.port, RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)) {
            wanted.push_back({{interface, &table.device, gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 0, table.port}, is_default});
        }
    };
    if (interface == nullptr || kernel::ethernet(kernel::ethernet_index(interface)) == nullptr) {
        return wanted;
    }
    ib_gid gid{};
    std::copy_n(kernel::link_local_address_of(interface).begin(), sizeof(gid), gid.raw);
    want(gid, true);
    for (const __be32 address : kernel::addresses_of(interface)) {
        gid = {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
        std::memcpy(&gid.raw[sizeof(gid) - sizeof(address)], &address, sizeof(address));
        want(gid, false);
    }
    return wanted;
}

void update_port(ib_gid_table& table, net_device* interface) {
    const ib_event event{&table.device, {.port_num = table.port}, IB_EVENT_GID_CHANGE};
    mutex_lock(&table.lock);
    arena::Vector<Wanted> missing = wanted_gids(table, interface);
    const auto defaults = static_cast<int>(
        std::count_if(missing.begin(), missing.end(), [](const Wanted& gid) { return gid.is_default; }));
    for (GidEntry* entry : table.valid_entries()) {
        const auto is_this = [entry](const Wanted& gid) {
            return gid.attr.ndev == entry->ndev && gid.attr.gid_type == entry->gid_type &&
                   std::memcmp(&gid.attr.gid, &entry->gid, sizeof(ib_gid)) == 0;
        };
        if (std::erase_if(missing, is_this) == 0) {
            table.remove(*entry);
            tell_event_handlers(event);
        }
    }
    for (auto& [attr, is_default] : missing) {
        const int index = is_default ? table.free_index(0, defaults) : table.free_index(defaults, table.size);
        attr.index = static_cast<u16>(index);
        if (const int error = index < 0 ? -ENOSPC : table.add(attr); error != 0) {
            printk("\0014%s: cannot add the GID %pI6: error %d\n", table.device.name, attr.gid.raw, error);
        } else {
            tell_event_handlers(event);
        }
    }
    mutex_unlock(&table.lock);
}

void update_device(ib_device& device, bool with_rtnl) {
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        if (!rdma_protocol_roce(&device, port)) {
            continue;
        }
        net_device* interface = ib_device_get_netdev(&device, port);
        if (with_rtnl) {
            rtnl_lock();
            down_read(&arena::part<GidUpdates>().namespaces_lock);
        }
        update_port(*device.port_data[port].cache.gid, interface);
        if (with_rtnl) {
            up_read(&arena::part<GidUpdates>().namespaces_lock);
            rtnl_unlock();
        }
        dev_put(interface);
    }
}

[[gnu::noinline]] void netdevice_event_work_handler(work_struct* work) {
    down_read(&registry().devices_lock);
    for (const DeviceState* state : devices_with(&DeviceState::follows_addresses)) {
        update_device(*state->device, false);
    }
    up_read(&registry().devices_lock);
    dev_put(static_cast<GidWork*>(work)->interface);
    kfree(work);
}

void queue_gid_work(net_device* interface, kernel::AddressChange change) {
    const bool of_interface = change == kernel::AddressChange::of_interface;
    auto& updates = arena::part<GidUpdates>();
    auto* work = new (kmalloc(sizeof(GidWork), of_interface ? GFP_KERNEL : GFP_ATOMIC)) GidWork{{}, interface};
    __init_work_key(work, netdevice_event_work_handler,
                    of_interface ? "(work_completion)(&ndev_work->work)" : "(work_completion)(&work->work)",
                    of_interface ? &updates.interface_key : &updates.address_key);
    dev_hold(interface);
    queue_work(gid_queue(), work);
}

}  // namespace

void follow_addresses(DeviceState& state) {
    kernel::watch_addresses(queue_gid_work);
    down_write(&registry().devices_lock);
    {
        const Guard guard(registry().guard);
        state.follows_addresses = true;
    }
    up_write(&registry().devices_lock);
    update_device(*state.device, true);
}

extern "C" void rdma_roce_rescan_device(ib_device* device) {
    update_device(*state_of(device, caller()).device, true);
}

VERBSIM_EXPORT(rdma_roce_rescan_device);

}  // namespace verbsim::rdma
