// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Multicast groups over RoCE, where joining asks nobody.
#include <algorithm>
#include <bit>

#include "core/abi/rtnetlink.h"
#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/net/ip.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {

struct Membership {
    work_struct work;
    Id* id;
    const net_device* interface;
    IpAddress group;
    bool receives;
    /// Its address vector holds a reference to the local GID until the event is over.
    rdma_cm_event event;
};

namespace {

constexpr u32 multicast_qp = 0xffffff;

/// Our switch floods multicast frames, but the IP layer, on which a software device stands, has to know of the group.
void cma_igmp_send(const Membership& membership, bool join) {
    if (membership.receives) {
        const auto group = std::bit_cast<kernel::IpAddress>(membership.group.gid());
        rtnl_lock();
        if (join) {
            kernel::join_group(*membership.interface, group, caller());
        } else {
            kernel::leave_group(*membership.interface, group, caller());
        }
        rtnl_unlock();
    }
}

[[gnu::noinline]] void cma_iboe_join_work_handler(work_struct* work) {
    auto& membership = *reinterpret_cast<Membership*>(work);
    Id& id = *membership.id;
    {
        const MutexGuard held(id.handler_mutex);
        if (!is_dying(state_of(id))) {
            cma_cm_event_handler(id, membership.event);
        }
    }
    rdma_destroy_ah_attr(&membership.event.param.ud.ah_attr);
}

/// Fills in the event that tells how to send to the group.
int prepare_join(Id& id, Membership& membership, net_device& interface) {
    const ib_gid_type type = default_gid_type(*id.device, id.port_num);
    const bool over_udp = type == IB_GID_TYPE_ROCE_UDP_ENCAP;
    if (over_udp && membership.group.family() != AF_INET) {
        return -ENOTSUPP;
    }
    if (path_mtu_of(interface) == 0) {
        return -EINVAL;
    }
    if (id.qkey == 0) {
        use_default_qkey(id);
    }
    ib_gid group = membership.group.is_wildcard() ? ib_gid{} : membership.group.gid();
    if (!over_udp && membership.group.family() == AF_INET) {
        group.raw[0] = 0xff;
        group.raw[1] = 0x0e;
    }
    const ib_gid own = id.source().gid();
    const ib_gid_attr* gid = rdma_find_gid_by_port(id.device, &own, type, id.port_num, &interface);
    if (IS_ERR(gid)) {
        membership.event.event = RDMA_CM_EVENT_MULTICAST_ERROR;
        return 0;
    }
    rdma_ud_param& ud = membership.event.param.ud;
    ud.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE;
    ud.ah_attr.port_num = id.port_num;
    rdma_move_grh_sgid_attr(&ud.ah_attr, &group, 0, over_udp ? 64 : 1, 0, gid);
    ud.qp_num = multicast_qp;
    ud.qkey = id.qkey;
    return 0;
}

int join(Id& id, const IpAddress& group, u8 join_state, void* context) {
    net_device* interface = dev_get_by_index(id.link().net, id.link().bound_dev_if);
    if (interface == nullptr) {
        return -ENODEV;
    }
    auto& membership =
        *new (kmalloc(sizeof(Membership), GFP_KERNEL)) Membership{{},
                                                                  &id,
                                                                  interface,
                                                                  group,
                                                                  join_state != 1U << SENDONLY_FULLMEMBER_JOIN,
                                                                  blank_event(RDMA_CM_EVENT_MULTICAST_JOIN)};
    membership.event.param.ud.private_data = context;
    const int error = prepare_join(id, membership, *interface);
    dev_put(interface);
    if (error != 0) {
        kfree(&membership);
        return error;
    }
    cma_igmp_send(membership, true);
    __init_work_key(&membership.work, cma_iboe_join_work_handler, "(work_completion)(&mc->iboe_join.work)",
                    &globals().keys.join_work);
    queue_work(globals().queue, &membership.work);
    spin_lock(&id.lock);
    id.groups.push_back(&membership);
    spin_unlock(&id.lock);
    return 0;
}

[[gnu::noinline]] void destroy_mc(Membership& membership) {
    cma_igmp_send(membership, false);
    cancel_work_sync(&membership.work);
    rdma_destroy_ah_attr(&membership.event.param.ud.ah_attr);
    kfree(&membership);
}

Membership* take_membership(Id& id, const IpAddress& group) {
    const SpinlockIrqsaveGuard held(id.lock);
    const auto found = std::find_if(id.groups.rbegin(), id.groups.rend(), [&](const Membership* one) {
        return one->group.same_host(group) && one->group.port() == group.port();
    });
    Membership* membership = found != id.groups.rend() ? *found : nullptr;
    std::erase(id.groups, membership);
    return membership;
}

}  // namespace

void leave_all_groups(Id& id) {
    for (Membership* membership : id.groups) {
        destroy_mc(*membership);
    }
}

extern "C" {

int rdma_join_multicast(rdma_cm_id* cm_id, sockaddr* address, u8 join_state, void* context) {
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    if (id == nullptr) {
        return -EINVAL;
    }
    if (id->qp != nullptr) {
        check::report(Kind::warning, "An id that has a QP from rdma_create_qp() cannot join a multicast group.", call);
        return -EINVAL;
    }
    const State state = state_of(*id);
    if (id->device == nullptr || (state != State::addr_bound && state != State::addr_resolved) ||
        id->qp_type != IB_QPT_UD) {
        return -EINVAL;
    }
    if (!rdma_protocol_roce(id->device, id->port_num)) {
        return -ENOSYS;
    }
    const IpAddress group = IpAddress::from(address);
    return group.is_zero() ? -EINVAL : join(*id, group, join_state, context);
}

void rdma_leave_multicast(rdma_cm_id* cm_id, sockaddr* address) {
    Id* id = live_id(cm_id, caller());
    if (Membership* membership = id != nullptr ? take_membership(*id, IpAddress::from(address)) : nullptr) {
        destroy_mc(*membership);
    }
}

}  // extern "C"

VERBSIM_EXPORT(rdma_join_multicast);
VERBSIM_EXPORT(rdma_leave_multicast);

}  // namespace verbsim::rdma::cma
