// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The user boundary's life, and the interfaces that it shows. Its paths are in sysfs/tree.cpp.
#include "uapi/nodes.hpp"

#include <algorithm>

#include "core/abi/rtnetlink.h"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "uapi/nldev/nldev.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi {

void start() {
    nldev::start();
    rdma::iw_cm_init();
    uverbs::start();
}

void stop() {
    uverbs::stop();
    nldev::stop();
}

arena::Vector<InterfaceInfo> list_interfaces() {
    arena::Vector<InterfaceInfo> all;
    rtnl_lock();
    for (net_device* interface = first_net_device(kernel::initial_net()); interface != nullptr;
         interface = next_net_device(interface)) {
        InterfaceInfo& info = all.emplace_back();
        std::copy_n(interface->name, info.name.size(), info.name.begin());
        info.index = interface->ifindex;
        info.flags = dev_get_flags(interface);
        info.mtu = interface->mtu;
        std::copy_n(interface->dev_addr, info.mac.size(), info.mac.begin());
        info.link_local = kernel::link_local_address_of(interface);
        for (const in_ifaddr* address = interface->ip_ptr->ifa_list;
             address != nullptr && info.address_count < info.addresses.size(); address = address->ifa_next) {
            info.addresses.at(info.address_count++) = {address->ifa_local, address->ifa_mask};
        }
    }
    rtnl_unlock();
    return all;
}

}  // namespace verbsim::uapi
