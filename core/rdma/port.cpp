// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Ports: what a driver says of them, and the network interface under each.
#include "core/abi/rcu.h"
#include "core/abi/rdma/cache.h"
#include "core/abi/rtnetlink.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/pkey.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {
namespace {

bool has_port(const ib_device* device, u32 port, Call call) {
    return check::use(device, 1, check::Access::read, call) && rdma_is_port_valid(device, port);
}

int allocate_ports(ib_device& device, Call call) {
    if (device.port_data != nullptr) {
        return 0;
    }
    if (device.phys_port_cnt == 0 || device.phys_port_cnt == ~u32{0}) {
        check::report(Kind::warning, "The driver has not set phys_port_cnt to a number of ports.", call);
        return -EINVAL;
    }
    auto* ports = static_cast<ib_port_data*>(kcalloc(rdma_end_port(&device) + 1, sizeof(ib_port_data), GFP_KERNEL));
    if (ports == nullptr) {
        return -ENOMEM;
    }
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        ib_port_data& data = ports[port];
        data.ib_dev = &device;
        data.pkey_list = {&data.pkey_list, &data.pkey_list};
        __spin_lock_init(&data.pkey_list_lock, "&pdata->pkey_list_lock", &registry().keys.pkey_list);
        __spin_lock_init(&data.netdev_lock, "&pdata->netdev_lock", &registry().keys.netdev);
    }
    const Guard guard(registry().guard);
    device.port_data = ports;
    return 0;
}

/// Returns the interface from before, whose reference has been dropped.
net_device* bind(ib_port_data& data, net_device* interface) {
    const unsigned long flags = _spin_lock_irqsave(&data.netdev_lock, 0);
    net_device* before = data.netdev;
    if (before != interface) {
        dev_hold(interface);
        spin_lock(&registry().netdev_hash_lock);
        {
            const Guard guard(registry().guard);
            data.netdev = interface;
        }
        spin_unlock(&registry().netdev_hash_lock);
        dev_put(before);
    }
    spin_unlock_irqrestore(&data.netdev_lock, flags);
    return before;
}

/// What the core knows of an iWARP port before it asks the driver.
int describe_iwarp_port(ib_device* device, u32 port, ib_port_attr& attr) {
    net_device* interface = ib_device_get_netdev(device, port);
    if (interface == nullptr) {
        return -ENODEV;
    }
    const bool linked = netif_carrier_ok(interface);
    attr.max_mtu = IB_MTU_4096;
    attr.active_mtu = ib_mtu_int_to_enum(static_cast<int>(interface->mtu));
    attr.state = IB_PORT_DOWN;
    attr.phys_state = IB_PORT_PHYS_STATE_DISABLED;
    if (linked && kernel::address_of(interface) != 0) {
        attr.state = IB_PORT_ACTIVE;
        attr.phys_state = IB_PORT_PHYS_STATE_LINK_UP;
    } else if (linked) {
        attr.state = IB_PORT_INIT;
        attr.phys_state = IB_PORT_PHYS_STATE_PORT_CONFIGURATION_TRAINING;
    }
    dev_put(interface);
    return 0;
}

[[gnu::noinline]] net_device* hold_netdev(ib_device* device, u32 port, Call call) {
    if (!has_port(device, port, call) || device->port_data == nullptr) {
        return nullptr;
    }
    if (device->ops.get_netdev != nullptr) {
        net_device* interface = device->ops.get_netdev(device, port);
        kernel::hand_over_interface(interface, reinterpret_cast<Site>(device->ops.get_netdev), call);
        return interface;
    }
    ib_port_data& data = device->port_data[port];
    spin_lock(&data.netdev_lock);
    net_device* interface = data.netdev;
    kernel::hold_interface(interface, call);
    spin_unlock(&data.netdev_lock);
    return interface;
}

}  // namespace

int set_up_ports(ib_device& device, Call call) {
    if (const int error = allocate_ports(device, call); error != 0) {
        return error;
    }
    expect_op(device.ops.get_port_immutable != nullptr, "get_port_immutable", call);
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        ib_port_immutable& immutable = device.port_data[port].immutable;
        if (const int error = device.ops.get_port_immutable(&device, port, &immutable); error != 0) {
            return error;
        }
        if (immutable.max_mad_size != 0 && !verbsim_port_has(&device, port, RDMA_CORE_CAP_IB_MAD)) {
            check::report(Kind::warning, "A port has a max_mad_size, and lacks RDMA_CORE_CAP_IB_MAD.", call);
            return -EINVAL;
        }
    }
    return 0;
}

void drop_netdevs(ib_device& device) {
    for (u32 port = rdma_start_port(&device); device.port_data != nullptr && port <= rdma_end_port(&device); ++port) {
        if (device.port_data[port].netdev != nullptr) {
            bind(device.port_data[port], nullptr);
        }
    }
}

extern "C" {

int ib_device_set_netdev(ib_device* device, net_device* interface, unsigned port) {
    const Call call = caller();
    if (!has_port(device, port, call)) {
        return -EINVAL;
    }
    if (const int error = allocate_ports(*device, call); error != 0) {
        return error;
    }
    const net_device* before = bind(device->port_data[port], interface);
    if (before != interface) {
        check::might_sleep(call);
        if (before != nullptr) {
            synchronize_rcu();
        }
    }
    return 0;
}

[[gnu::noinline]] net_device* ib_device_get_netdev(ib_device* device, u32 port) {
    return hold_netdev(device, port, caller());
}

int ib_query_port(ib_device* device, u32 port, ib_port_attr* attr) {
    const Call call = caller();
    if (!has_port(device, port, call)) {
        return -EINVAL;
    }
    expect_op(device->ops.query_port != nullptr, "query_port", call);
    check::use(attr, call);
    *attr = {};
    if (rdma_protocol_iwarp(device, port)) {
        const int error = describe_iwarp_port(device, port, *attr);
        return error != 0 ? error : device->ops.query_port(device, port, attr);
    }
    const int error = device->ops.query_port(device, port, attr);
    if (error == 0 && attr->subnet_prefix == 0 && rdma_port_get_link_layer(device, port) == IB_LINK_LAYER_INFINIBAND) {
        const unsigned long flags = _read_lock_irqsave(&device->cache_lock);
        attr->subnet_prefix = device->port_data[port].cache.subnet_prefix;
        read_unlock_irqrestore(&device->cache_lock, flags);
    }
    return error;
}

int ib_modify_port(ib_device* device, u32 port, int mask, ib_port_modify* modify) {
    if (!has_port(device, port, caller())) {
        return -EINVAL;
    }
    if (device->ops.modify_port != nullptr) {
        return device->ops.modify_port(device, port, mask, modify);
    }
    const auto only_cm = [](u32 bits) { return (bits & ~u32{IB_PORT_CM_SUP}) == 0; };
    const bool harmless = only_cm(modify->set_port_cap_mask) || only_cm(modify->clr_port_cap_mask);
    return rdma_protocol_roce(device, port) && harmless ? 0 : -EOPNOTSUPP;
}

int ib_query_pkey(ib_device* device, u32 port, u16 index, u16* pkey) {
    if (!has_port(device, port, caller())) {
        return -EINVAL;
    }
    return device->ops.query_pkey != nullptr ? device->ops.query_pkey(device, port, index, pkey) : -EOPNOTSUPP;
}

int ib_find_pkey(ib_device* device, u32 port, u16 pkey, u16* index) {
    if (!has_port(device, port, caller())) {
        return -EINVAL;
    }
    int result = -ENOENT;
    for (int slot = 0; slot < device->port_data[port].immutable.pkey_tbl_len; ++slot) {
        u16 entry = 0;
        if (const int error = ib_query_pkey(device, port, static_cast<u16>(slot), &entry); error != 0) {
            return error;
        }
        if (same_partition(entry, pkey) && (result != 0 || is_full_member(entry))) {
            *index = static_cast<u16>(slot);
            result = 0;
            if (is_full_member(entry)) {
                break;
            }
        }
    }
    return result;
}

int ib_get_eth_speed(ib_device* device, u32 port, u16* speed, u8* width) {
    if (rdma_port_get_link_layer(device, port) != IB_LINK_LAYER_ETHERNET) {
        return -EINVAL;
    }
    net_device* interface = ib_device_get_netdev(device, port);
    if (interface == nullptr) {
        return -ENODEV;
    }
    rtnl_lock();
    const bool present = interface->reg_state == NETREG_REGISTERED;
    dev_put(interface);
    rtnl_unlock();
    if (!present) {
        return -ENODEV;
    }
    // A simulated interface runs at 10 Gb/s, as a veth does.
    *speed = IB_SPEED_FDR10;
    *width = IB_WIDTH_1X;
    return 0;
}

const ib_port_immutable* ib_port_immutable_read(ib_device* device, unsigned port) {
    const Call call = caller();
    if (!has_port(device, port, call)) {
        check::report(Kind::warning, "ib_port_immutable_read() is given a port that the device lacks.", call);
    }
    return &device->port_data[port].immutable;
}

rdma_transport_type rdma_node_get_transport(unsigned node_type) {
    switch (node_type) {
        case RDMA_NODE_RNIC:
            return RDMA_TRANSPORT_IWARP;
        case RDMA_NODE_USNIC:
            return RDMA_TRANSPORT_USNIC;
        case RDMA_NODE_USNIC_UDP:
            return RDMA_TRANSPORT_USNIC_UDP;
        case RDMA_NODE_UNSPECIFIED:
            return RDMA_TRANSPORT_UNSPECIFIED;
        default:
            return RDMA_TRANSPORT_IB;
    }
}

rdma_link_layer rdma_port_get_link_layer(ib_device* device, u32 port) {
    if (device->ops.get_link_layer != nullptr) {
        return device->ops.get_link_layer(device, port);
    }
    return rdma_node_get_transport(device->node_type) == RDMA_TRANSPORT_IB ? IB_LINK_LAYER_INFINIBAND
                                                                           : IB_LINK_LAYER_ETHERNET;
}

}  // extern "C"

VERBSIM_EXPORT(ib_device_set_netdev);
VERBSIM_EXPORT(ib_device_get_netdev);
VERBSIM_EXPORT(ib_query_port);
VERBSIM_EXPORT(ib_modify_port);
VERBSIM_EXPORT(ib_query_pkey);
VERBSIM_EXPORT(ib_find_pkey);
VERBSIM_EXPORT(ib_get_eth_speed);
VERBSIM_EXPORT(ib_port_immutable_read);
VERBSIM_EXPORT(rdma_node_get_transport);
VERBSIM_EXPORT(rdma_port_get_link_layer);

}  // namespace verbsim::rdma
