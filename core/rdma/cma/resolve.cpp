// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// From a destination to a device, and then to a path.
#include <cstring>

#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/rdma/cma/id.hpp"
#include "core/rdma/leaf_locks.hpp"

namespace verbsim::rdma::cma {
namespace {

constexpr u8 default_packet_life_time = 16;

/// An answer that is known at once, and is still given from the workqueue. It holds a reference to the id.
struct Answer {
    work_struct work;
    Id* id;
    bool for_route;
};

/// Needs `handler_mutex`, and drops it. Unlike a transport's event, this one leaves a connection to be destroyed.
void deliver(Id& id, rdma_cm_event event, bool holds_reference) {
    const Call call = kernel::call_into("rdma_cm_event_handler", id.event_handler);
    const bool destroy = cma_cm_event_handler(id, event) != 0;
    if (!destroy) {
        mutex_unlock(&id.handler_mutex);
    }
    if (holds_reference) {
        id.users.put();
    }
    if (destroy) {
        destroy_id_handler_unlock(id, call);
    }
}

[[gnu::noinline]] void cma_work_handler(work_struct* work) {
    auto* answer = reinterpret_cast<Answer*>(work);
    Id& id = *answer->id;
    mutex_lock(&id.handler_mutex);
    if (answer->for_route ? change_state(id, State::route_query, State::route_resolved)
                          : change_state(id, State::addr_query, State::addr_resolved)) {
        deliver(id, blank_event(answer->for_route ? RDMA_CM_EVENT_ROUTE_RESOLVED : RDMA_CM_EVENT_ADDR_RESOLVED), true);
    } else {
        mutex_unlock(&id.handler_mutex);
        id.users.put();
    }
    kfree(answer);
}

void queue_answer(Id& id, bool for_route) {
    Globals& all = globals();
    auto* answer = new (kmalloc(sizeof(Answer), GFP_KERNEL)) Answer{{}, &id, for_route};
    __init_work_key(&answer->work, cma_work_handler, "(work_completion)(&work->work)",
                    for_route ? &all.keys.route_work : &all.keys.address_work);
    id.users.get();
    queue_work(all.queue, &answer->work);
}

[[gnu::noinline]] void addr_handler(int status, sockaddr* source, rdma_dev_addr* /*link*/, void* context) {
    Id& id = *static_cast<Id*>(context);
    mutex_lock(&id.handler_mutex);
    if (!change_state(id, State::addr_query, State::addr_resolved)) {
        mutex_unlock(&id.handler_mutex);
        return;
    }
    const IpAddress before = std::exchange(id.source(), IpAddress::from(source));
    if (status == 0 && id.bound_device == nullptr) {
        status = attach_by_source(id);
        if (status == 0) {
            track(id);
        }
    }
    if (status != 0) {
        id.source() = before;
        change_state(id, State::addr_resolved, State::addr_bound);
    }
    deliver(id, blank_event(status == 0 ? RDMA_CM_EVENT_ADDR_RESOLVED : RDMA_CM_EVENT_ADDR_ERROR, status), false);
}

/// Leaves the id in the state `addr_query`, binding it first if need be.
int begin_query(Id& id, const sockaddr* wanted_source, const IpAddress& destination) {
    if (change_state(id, State::addr_bound, State::addr_query)) {
        id.destination() = destination;
        return 0;
    }
    IpAddress source{};
    if (wanted_source != nullptr && wanted_source->sa_family != AF_UNSPEC) {
        source = IpAddress::from(wanted_source);
    } else {
        source.any.sa_family = destination.family();
        if (destination.family() == AF_IB) {
            source.ib.pkey = destination.ib.pkey;
        } else if (destination.is_link_local()) {
            source.v6.sin6_scope_id = destination.v6.sin6_scope_id;
            id.link().bound_dev_if = static_cast<int>(destination.v6.sin6_scope_id);
        }
    }
    if (const int error = bind_address(id, source, destination)) {
        return error;
    }
    return change_state(id, State::addr_bound, State::addr_query) ? 0 : -EINVAL;
}

int query_address(Id& id, const IpAddress& destination, unsigned long timeout_ms) {
    if (id.source().family() != destination.family()) {
        return -EINVAL;
    }
    if (destination.family() == AF_IB) {
        return -ENODEV;
    }
    if (!destination.is_wildcard()) {
        // The last query's callback may still be on its way out.
        if (std::exchange(id.has_resolved_before, true)) {
            rdma_addr_cancel(&id.link());
        }
        return rdma_resolve_ip(&id.source().any, &destination.any, &id.link(), timeout_ms, addr_handler, false, &id);
    }
    if (const int error = id.bound_device == nullptr ? attach_for_loopback(id) : 0) {
        return error;
    }
    std::memcpy(id.link().dst_dev_addr, id.link().src_dev_addr, sizeof(ib_gid));
    queue_answer(id, false);
    return 0;
}

u32 flow_label_of(Id& id) {
    const u32 chosen = id.source().family() == AF_INET6 ? ntohl(id.source().v6.sin6_flowinfo) : 0;
    const u32 from_ports = id.source().port() * 31U + id.destination().port();
    return ((chosen & IB_GRH_FLOWLABEL_MASK) != 0 ? chosen : from_ports) & IB_GRH_FLOWLABEL_MASK;
}

/// Gives the id a copy of `path`, which on RoCE leads to its next hop.
int adopt_path(Id& id, sa_path_rec path) {
    if (rdma_protocol_roce(id.device, id.port_num)) {
        net_device* interface = dev_get_by_index(id.link().net, id.link().bound_dev_if);
        if (interface == nullptr) {
            return -ENODEV;
        }
        dev_put(interface);
        const bool over_udp = default_gid_type(*id.device, id.port_num) == IB_GID_TYPE_ROCE_UDP_ENCAP;
        path.rec_type = over_udp ? SA_PATH_REC_TYPE_ROCE_V2 : SA_PATH_REC_TYPE_ROCE_V1;
        path.roce.route_resolved = true;
        std::memcpy(path.roce.dmac, id.link().dst_dev_addr, ETH_ALEN);
    }
    id.route.path_rec = new (kmalloc(sizeof(path), GFP_KERNEL)) sa_path_rec(path);
    id.route.num_pri_alt_paths = 1;
    return 0;
}

int make_roce_path(Id& id) {
    const Options options = options_of(id);
    net_device* interface = dev_get_by_index(id.link().net, id.link().bound_dev_if);
    if (interface == nullptr) {
        return -ENODEV;
    }
    const u8 mtu = path_mtu_of(*interface);
    dev_put(interface);
    if (mtu == 0) {
        return -EINVAL;
    }
    const bool over_udp = verbsim_port_has(id.device, id.port_num, RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP);
    return adopt_path(id, {.dgid = id.destination().gid(),
                           .sgid = id.source().gid(),
                           .flow_label = over_udp ? htonl(flow_label_of(id)) : 0,
                           .hop_limit = static_cast<u8>(id.link().hoplimit),
                           .traffic_class = static_cast<u8>(std::max(options.tos, 0)),
                           .reversible = 1,
                           .pkey = 0xffff,
                           .mtu_selector = IB_SA_EQ,
                           .mtu = mtu,
                           .rate_selector = IB_SA_EQ,
                           .rate = IB_RATE_PORT_CURRENT,
                           .packet_life_time_selector = IB_SA_EQ,
                           .packet_life_time = options.ack_timeout > 0 ? static_cast<u8>(options.ack_timeout - 1)
                                                                       : default_packet_life_time});
}

}  // namespace

u8 path_mtu_of(const net_device& interface) {
    // A GRH, the UDP header, the BTH, the XRC and atomic extensions, and the ICRC.
    constexpr int most_header_bytes = 40 + 8 + 12 + 4 + 28 + 4;
    const int room = static_cast<int>(interface.mtu) - most_header_bytes;
    return room >= ib_mtu_enum_to_int(IB_MTU_256) ? static_cast<u8>(ib_mtu_int_to_enum(room)) : 0;
}

extern "C" {

int rdma_resolve_addr(rdma_cm_id* cm_id, sockaddr* source, const sockaddr* wanted, unsigned long timeout_ms) {
    Id* id = live_id(cm_id, caller());
    const IpAddress destination = IpAddress::from(wanted);
    if (const int error = id != nullptr ? begin_query(*id, source, destination) : -EINVAL) {
        return error;
    }
    const int error = query_address(*id, destination, timeout_ms);
    if (error != 0) {
        change_state(*id, State::addr_query, State::addr_bound);
    }
    return error;
}

int rdma_resolve_route(rdma_cm_id* cm_id, unsigned long timeout_ms) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr || timeout_ms == 0 || !change_state(*id, State::addr_resolved, State::route_query)) {
        return -EINVAL;
    }
    const int error = rdma_protocol_roce(id->device, id->port_num) ? make_roce_path(*id) : 0;
    if (error != 0) {
        change_state(*id, State::route_query, State::addr_resolved);
    } else {
        pass_through(LeafLock::routed_ids);
        queue_answer(*id, true);
    }
    return error;
}

int rdma_set_ib_path(rdma_cm_id* cm_id, sa_path_rec* path) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr || !change_state(*id, State::addr_resolved, State::route_resolved)) {
        return -EINVAL;
    }
    const int error = adopt_path(*id, *path);
    if (error != 0) {
        change_state(*id, State::route_resolved, State::addr_resolved);
    }
    return error;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_resolve_addr);
VERBSIM_EXPORT(rdma_resolve_route);
VERBSIM_EXPORT(rdma_set_ib_path);

}  // namespace verbsim::rdma::cma
