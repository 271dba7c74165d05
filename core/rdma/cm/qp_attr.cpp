// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The QP attributes that follow from what the two sides have agreed.
#include <cerrno>

#include "core/rdma/cm/cm.hpp"

namespace verbsim::rdma::cm {
namespace {

int fill_for_init(const Endpoint& endpoint, ib_qp_attr& attr) {
    attr.qp_access_flags = IB_ACCESS_REMOTE_WRITE;
    if (endpoint.local.responder_resources != 0) {
        attr.qp_access_flags |= IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC;
        if ((endpoint.device->attrs.device_cap_flags & (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_FLUSH_PERSISTENT)) != 0) {
            attr.qp_access_flags |= IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT;
        }
    }
    attr.pkey_index = endpoint.pkey_index;
    attr.port_num = endpoint.port;
    return IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PKEY_INDEX | IB_QP_PORT;
}

int fill_for_rtr(const Endpoint& endpoint, ib_qp_attr& attr) {
    constexpr int always = IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
    attr.ah_attr = endpoint.address;
    attr.path_mtu = static_cast<ib_mtu>(endpoint.path.mtu);
    attr.dest_qp_num = endpoint.remote.qp_num;
    attr.rq_psn = endpoint.local.psn;
    if (endpoint.qp_type != IB_QPT_RC && endpoint.qp_type != IB_QPT_XRC_TGT) {
        return always;
    }
    attr.max_dest_rd_atomic = endpoint.local.responder_resources;
    attr.min_rnr_timer = 0;
    return always | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
}

int fill_for_rts(const Endpoint& endpoint, ib_qp_attr& attr) {
    int mask = IB_QP_STATE | IB_QP_SQ_PSN;
    attr.sq_psn = endpoint.remote.psn;
    if (endpoint.qp_type != IB_QPT_UC) {
        attr.timeout = endpoint.ack_timeout;
        mask |= IB_QP_TIMEOUT;
    }
    if (endpoint.qp_type == IB_QPT_RC || endpoint.qp_type == IB_QPT_XRC_INI) {
        attr.retry_cnt = endpoint.local.retry_count;
        attr.rnr_retry = endpoint.remote.rnr_retry_count;
        attr.max_rd_atomic = endpoint.local.initiator_depth;
        mask |= IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
    }
    return mask;
}

}  // namespace

int init_qp_attr(Endpoint& endpoint, ib_qp_attr& attr, int& mask) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    const bool knows_peer = endpoint.state >= State::req_received && endpoint.state <= State::established;
    if (attr.qp_state == IB_QPS_INIT && (knows_peer || endpoint.state == State::req_sent)) {
        mask = fill_for_init(endpoint, attr);
    } else if (attr.qp_state == IB_QPS_RTR && knows_peer) {
        mask = fill_for_rtr(endpoint, attr);
    } else if (attr.qp_state == IB_QPS_RTS && knows_peer) {
        mask = fill_for_rts(endpoint, attr);
    } else {
        return -EINVAL;
    }
    return 0;
}

}  // namespace verbsim::rdma::cm
