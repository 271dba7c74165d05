// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Address handles, routes and multicast groups.
#include <algorithm>
#include <bit>

#include "core/kernel/net/netdev.hpp"
#include "core/kernel/reasons.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

constexpr std::uint8_t service_levels = 16;

kernel::IpAddress address_of(const ib_gid& gid) {
    return std::bit_cast<kernel::IpAddress>(gid);
}

void store(Ah& ah, const rdma_ah_attr& attributes) {
    ah.route = route_of(driver_of(ah.base.device), attributes);
    ah.attributes = attributes;
    ah.attributes.grh.sgid_attr = nullptr;
}

int create_ah(ib_ah* ah, rdma_ah_init_attr* init, ib_udata* /*udata*/) {
    Driver& driver = driver_of(ah->device);
    const AdapterLock lock(driver.adapter, module_call("rdma_create_ah"));
    if (!is_routable(*init->ah_attr)) {
        return -EINVAL;
    }
    store(as<Ah>(ah), *init->ah_attr);
    return admit(driver.census.ah, driver.adapter.traits.limits.max_ah) ? 0 : -ENOMEM;
}

int modify_ah(ib_ah* ah, rdma_ah_attr* attributes) {
    const AdapterLock lock(driver_of(ah->device).adapter, module_call("rdma_modify_ah"));
    if (!is_routable(*attributes)) {
        return -EINVAL;
    }
    store(as<Ah>(ah), *attributes);
    return 0;
}

int query_ah(ib_ah* ah, rdma_ah_attr* attributes) {
    const AdapterLock lock(driver_of(ah->device).adapter, module_call("rdma_query_ah"), engine::Action::read);
    *attributes = as<Ah>(ah).attributes;
    return 0;
}

int destroy_ah(ib_ah* ah, std::uint32_t /*flags*/) {
    Driver& driver = driver_of(ah->device);
    const AdapterLock lock(driver.adapter, module_call("rdma_destroy_ah"));
    driver.user_ahs.remove(as<Ah>(ah).user_number);
    --driver.census.ah;
    return 0;
}

int create_user_ah(ib_ah* ah, rdma_ah_init_attr* init, ib_udata* udata) {
    if (const int error = create_ah(ah, init, udata); error != 0 || udata == nullptr) {
        return error;
    }
    Driver& driver = driver_of(ah->device);
    {
        const AdapterLock lock(driver.adapter, module_call("ibv_create_ah"));
        as<Ah>(ah).user_number = driver.user_ahs.add(as<Ah>(ah));
    }
    const int error = user::abi_of(driver.adapter.traits).answer_ah(as<Ah>(ah).user_number, *udata);
    if (error != 0) {
        destroy_ah(ah, 0);
    }
    return error;
}

int attach_mcast(ib_qp* qp, ib_gid* group, std::uint16_t /*lid*/) {
    transport::Adapter& adapter = driver_of(qp->device).adapter;
    const AdapterLock lock(adapter, module_call("ib_attach_mcast"));
    transport::QueuePair* queue_pair = as<Qp>(qp).queue_pair;
    return queue_pair != nullptr && queue_pair->service == wire::Service::ud
               ? adapter.attach(*queue_pair, address_of(*group))
               : -EINVAL;
}

int detach_mcast(ib_qp* qp, ib_gid* group, std::uint16_t /*lid*/) {
    transport::Adapter& adapter = driver_of(qp->device).adapter;
    const AdapterLock lock(adapter, module_call("ib_detach_mcast"));
    transport::QueuePair* queue_pair = as<Qp>(qp).queue_pair;
    return queue_pair != nullptr ? adapter.detach(*queue_pair, address_of(*group)) : -EINVAL;
}

}  // namespace

bool is_routable(const rdma_ah_attr& attributes) {
    return (attributes.ah_flags & IB_AH_GRH) != 0 && attributes.grh.sgid_attr != nullptr &&
           kernel::is_within("sl", attributes.sl, service_levels - 1);
}

kernel::UdpHeaders route_of(const Driver& driver, const rdma_ah_attr& attributes) {
    const ib_global_route& grh = attributes.grh;
    kernel::UdpHeaders route{.source = address_of(grh.sgid_attr->gid),
                             .destination = address_of(grh.dgid),
                             .traffic_class = grh.traffic_class,
                             .hop_limit = grh.hop_limit,
                             .flow_label = grh.flow_label & IB_GRH_FLOWLABEL_MASK,
                             .source_port = rdma_flow_label_to_udp_sport(grh.flow_label)};
    std::copy_n(driver.netdev.dev_addr, ETH_ALEN, route.source_mac.begin());
    // As with rxe, a kernel consumer need not resolve the destination's MAC address.
    if (kernel::is_multicast(route.destination)) {
        route.destination_mac = kernel::multicast_mac(route.destination);
    } else {
        const net_device* peer = kernel::interface_with_address6(grh.dgid.raw);
        std::copy_n(peer != nullptr ? peer->dev_addr : attributes.roce.dmac, ETH_ALEN, route.destination_mac.begin());
    }
    return route;
}

void add_ah_ops(ib_device_ops& ops, const Traits& traits) {
    if (traits.transport == Transport::roce) {
        ops.size_ib_ah = sizeof(Ah);
        ops.create_ah = create_ah;
        ops.create_user_ah = create_user_ah;
        ops.modify_ah = modify_ah;
        ops.query_ah = query_ah;
        ops.destroy_ah = destroy_ah;
    }
    if (traits.capabilities.multicast) {
        ops.attach_mcast = attach_mcast;
        ops.detach_mcast = detach_mcast;
    }
}

}  // namespace verbsim::drivers::mock
