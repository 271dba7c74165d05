// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The QP that an id owns, and moves from state to state for its consumer.
#include "core/base/export.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

/// For a RoCE QP that has no peer.
int unconnected_attr(Id& id, ib_qp_attr& attr, int& mask) {
    if (const int error = ib_find_cached_pkey(id.device, id.port_num, 0xffff, &attr.pkey_index)) {
        return error;
    }
    attr.port_num = id.port_num;
    mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
    if (id.qp_type == IB_QPT_UD) {
        use_default_qkey(id);
        attr.qkey = id.qkey;
        mask |= IB_QP_QKEY;
    } else {
        attr.qp_access_flags = 0;
        mask |= IB_QP_ACCESS_FLAGS;
    }
    return 0;
}

int fill_attr(Id& id, ib_qp_attr& attr, int& mask) {
    int error = 0;
    if (id.uses_ib_cm()) {
        error = id.endpoint != nullptr && id.qp_type != IB_QPT_UD ? cm::init_qp_attr(*id.endpoint, attr, mask)
                                                                  : unconnected_attr(id, attr, mask);
        if (attr.qp_state == IB_QPS_RTR) {
            attr.rq_psn = id.psn;
        }
    } else {
        if (id.iwarp_id != nullptr) {
            error = iw_cm_init_qp_attr(id.iwarp_id, &attr, &mask);
        } else {
            attr.qp_access_flags = 0;
            mask = IB_QP_STATE | IB_QP_ACCESS_FLAGS;
        }
        attr.port_num = id.port_num;
        mask |= IB_QP_PORT;
    }
    if ((mask & IB_QP_TIMEOUT) != 0 && id.options.ack_timeout >= 0) {
        attr.timeout = static_cast<u8>(id.options.ack_timeout);
    }
    if ((mask & IB_QP_MIN_RNR_TIMER) != 0 && id.options.min_rnr_timer >= 0) {
        attr.min_rnr_timer = static_cast<u8>(id.options.min_rnr_timer);
    }
    return error;
}

/// What the consumer asks for in `parameters` overrides what the peer has offered.
int move(Id& id, ib_qp& qp, ib_qp_state state, const rdma_conn_param* parameters) {
    ib_qp_attr attr{.qp_state = state};
    int mask = 0;
    if (const int error = fill_attr(id, attr, mask)) {
        return error;
    }
    if (parameters != nullptr) {
        attr.max_dest_rd_atomic = parameters->responder_resources;
        attr.max_rd_atomic = parameters->initiator_depth;
    }
    return ib_modify_qp(&qp, &attr, mask);
}

int bring_up(Id& id, ib_qp& qp) {
    int error = move(id, qp, IB_QPS_INIT, nullptr);
    if (error == 0 && id.qp_type == IB_QPT_UD) {
        ib_qp_attr attr{.qp_state = IB_QPS_RTR};
        error = ib_modify_qp(&qp, &attr, IB_QP_STATE);
        attr.qp_state = IB_QPS_RTS;
        error = error != 0 ? error : ib_modify_qp(&qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
    }
    return error;
}

}  // namespace

void use_default_qkey(Id& id) {
    if (id.ps == RDMA_PS_UDP || id.ps == RDMA_PS_IB) {
        id.qkey = RDMA_UDP_QKEY;
    }
}

int move_qp_to_rtr(Id& id, const rdma_conn_param* parameters) {
    const MutexGuard held(id.qp_mutex);
    if (id.qp == nullptr) {
        return 0;
    }
    // Only now is it known what access the peer is to have.
    const int error = move(id, *id.qp, IB_QPS_INIT, nullptr);
    return error != 0 ? error : move(id, *id.qp, IB_QPS_RTR, parameters);
}

int move_qp_to_rts(Id& id, const rdma_conn_param* parameters) {
    const MutexGuard held(id.qp_mutex);
    return id.qp != nullptr ? move(id, *id.qp, IB_QPS_RTS, parameters) : 0;
}

int move_qp_to_error(Id& id) {
    const MutexGuard held(id.qp_mutex);
    ib_qp_attr attr{.qp_state = IB_QPS_ERR};
    return id.qp != nullptr ? ib_modify_qp(id.qp, &attr, IB_QP_STATE) : 0;
}

extern "C" {

int rdma_create_qp(rdma_cm_id* cm_id, ib_pd* pd, ib_qp_init_attr* attr) {
    Id* id = live_id(cm_id, caller());
    if (id == nullptr || id->device != pd->device) {
        return -EINVAL;
    }
    attr->port_num = id->port_num;
    ib_qp* qp = ib_create_qp(pd, attr, "rdma_cm");
    if (IS_ERR(qp)) {
        return PTR_ERR(qp);
    }
    if (const int error = bring_up(*id, *qp)) {
        ib_destroy_qp(qp);
        return error;
    }
    id->qp = qp;
    id->qp_num = qp->qp_num;
    id->has_srq = qp->srq != nullptr;
    return 0;
}

void rdma_destroy_qp(rdma_cm_id* cm_id) {
    if (Id* id = live_id(cm_id, caller())) {
        const MutexGuard held(id->qp_mutex);
        ib_destroy_qp(id->qp);
        id->qp = nullptr;
    }
}

int rdma_init_qp_attr(rdma_cm_id* cm_id, ib_qp_attr* attr, int* mask) {
    Id* id = live_id(cm_id, caller());
    return id != nullptr ? fill_attr(*id, *attr, *mask) : -EINVAL;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_create_qp);
VERBSIM_EXPORT(rdma_destroy_qp);
VERBSIM_EXPORT(rdma_init_qp_attr);

}  // namespace verbsim::rdma::cma
