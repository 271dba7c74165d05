// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/verbs/address_vector.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

/// Whether the QP is on an InfiniBand link: by its port if it has one yet, or else by all of the device's.
bool uses_lids(ib_qp* qp) {
    ib_device* device = qp->device;
    ib_qp_attr attr{};
    ib_qp_init_attr init_attr{};
    const bool has_port =
        ib_query_qp(qp, &attr, IB_QP_STATE | IB_QP_PORT, &init_attr) == 0 && attr.qp_state != IB_QPS_RESET;
    const u32 last = has_port ? attr.port_num : rdma_end_port(device);
    for (u32 port = has_port ? attr.port_num : rdma_start_port(device); port <= last; ++port) {
        if (rdma_port_get_link_layer(device, port) != IB_LINK_LAYER_INFINIBAND) {
            return false;
        }
    }
    return true;
}

bool is_multicast_lid(u16 lid) {
    return lid >= 0xc000 && lid != 0xffff;
}

/// Each membership counts as a user of the QP, which therefore cannot be destroyed while it has one.
int change_membership(ib_qp* qp, ib_gid* gid, u16 lid, bool join, Call call) {
    if (!check::use(qp, call)) {
        return -EINVAL;
    }
    auto* const op = join ? qp->device->ops.attach_mcast : qp->device->ops.detach_mcast;
    if (op == nullptr) {
        return -EOPNOTSUPP;
    }
    if (qp->qp_type != IB_QPT_UD || !is_multicast(*gid) || (uses_lids(qp) && !is_multicast_lid(lid))) {
        return -EINVAL;
    }
    const int error = call_op(sleeping_op, join ? "attach_mcast" : "detach_mcast", op, call, qp, gid, lid);
    if (error == 0) {
        add_users(qp, join ? 1 : -1, call);
    }
    return error;
}

}  // namespace

extern "C" int ib_attach_mcast(ib_qp* qp, ib_gid* gid, u16 lid) {
    return change_membership(qp, gid, lid, true, caller());
}

extern "C" int ib_detach_mcast(ib_qp* qp, ib_gid* gid, u16 lid) {
    return change_membership(qp, gid, lid, false, caller());
}

VERBSIM_EXPORT(ib_attach_mcast);
VERBSIM_EXPORT(ib_detach_mcast);

}  // namespace verbsim::rdma
