// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Draining: put the QP in ERR, post one more request as a marker, and wait for that to be flushed.
#include "core/base/call_as.hpp"
#include "core/check/lockdep.hpp"
#include "core/kernel/sched/completion.hpp"
#include "core/kernel/task.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

constexpr const char* send_message = "failed to drain send queue: {}";
constexpr const char* receive_message = "failed to drain recv queue: {}";
constexpr const char* state_advice =
    "The driver refused to move the QP to the error state. A QP in RESET cannot go there.";

int process_directly(ib_cq* cq, int budget, Call call) {
    return call_as(call, ib_process_cq_direct, cq, budget);
}

int post_marker(ib_qp* qp, const ib_send_wr& request, Call call) {
    return call_as(call, ib_post_send, qp, &request, nullptr);
}

int post_marker(ib_qp* qp, const ib_recv_wr& request, Call call) {
    return call_as(call, ib_post_recv, qp, &request, nullptr);
}

class Marker {
public:
    ib_cqe* cqe() { return &cqe_; }

    void wait(ib_cq* cq, Call call) {
        if (cq->poll_ctx != IB_POLL_DIRECT) {
            kernel::wait_for_one(flushed_, "the marker of the drain to complete", call);
            return;
        }
        while (wait_for_completion_timeout(&flushed_, kernel::ticks_per_second / 10) == 0) {
            process_directly(cq, -1, call);
        }
    }

private:
    static void ib_drain_qp_done(ib_cq* /*cq*/, ib_wc* wc) {
        complete(&reinterpret_cast<Marker*>(wc->wr_cqe)->flushed_);
    }

    ib_cqe cqe_{ib_drain_qp_done};
    completion flushed_{};
};

int enter_error_state(ib_qp* qp, Call call) {
    ib_qp_attr attr{.qp_state = IB_QPS_ERR};
    return call_as(call, ib_modify_qp, qp, &attr, IB_QP_STATE);
}

bool is_datagram(const ib_qp* qp) {
    return qp->qp_type == IB_QPT_UD || qp->qp_type == IB_QPT_GSI || qp->qp_type == IB_QPT_SMI;
}

const char* advice_for_post(int error) {
    return error == -ENOMEM ? "The queue is full. A drain needs room for one more request, in the queue and in its CQ."
                            : "";
}

/// A handle for the QP's own port. A marker is flushed, never sent, but the driver reads the handle when it is posted.
ib_ah* create_marker_ah(ib_qp* qp, Call call) {
    ib_device* device = qp->device;
    const u32 port = rdma_is_port_valid(device, qp->port) ? qp->port : rdma_start_port(device);
    const ib_gid_attr* own = ERR_PTR<ib_gid_attr>(-ENODATA);
    for (int index = 0; IS_ERR(own) && index < device->port_data[port].immutable.gid_tbl_len; ++index) {
        own = rdma_get_gid_attr(device, port, index);
    }
    if (IS_ERR(own)) {
        return ERR_CAST<ib_ah>(own);
    }
    rdma_ah_attr attr{.port_num = port, .type = rdma_ah_find_type(device, port)};
    ib_gid gid = own->gid;
    rdma_move_grh_sgid_attr(&attr, &gid, 0, 1, 0, own);
    ib_ah* ah = create_ah(qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE, nullptr, call);
    rdma_destroy_ah_attr(&attr);
    return ah;
}

/// The fix: a QP that has no RDMA WRITE gets an empty SEND as its marker.
int drain_with_send(ib_qp* qp, Call call) {
    ib_ah* ah = is_datagram(qp) ? create_marker_ah(qp, call) : nullptr;
    if (IS_ERR(ah)) {
        return PTR_ERR(ah);
    }
    Marker marker;
    const ib_ud_wr request{.wr = {.wr_cqe = marker.cqe(), .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED},
                           .ah = ah,
                           .remote_qpn = qp->qp_num,
                           .port_num = qp->port};
    const int error = post_marker(qp, request.wr, call);
    if (error == 0) {
        marker.wait(qp->send_cq, call);
    }
    if (ah != nullptr) {
        destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE, call);
    }
    return error;
}

int drain_with_write(ib_qp* qp, Call call) {
    Marker marker;
    // A driver that takes any request of a UD QP for an ib_ud_wr reads past the ib_rdma_wr. Here it finds zeroes.
    const ib_ud_wr request{.wr = {.wr_cqe = marker.cqe(), .opcode = IB_WR_RDMA_WRITE}};
    const int error = post_marker(qp, request.wr, call);
    if (error == 0) {
        marker.wait(qp->send_cq, call);
    }
    return error;
}

void drain_sq(ib_qp* qp, Call call) {
    if (qp->device->ops.drain_sq != nullptr) {
        call_op(drain_op, "drain_sq", qp->device->ops.drain_sq, call, qp);
        return;
    }
    if (const int error = enter_error_state(qp, call)) {
        warn_once(Once::drain_sq_modify, call, send_message, error, state_advice);
        return;
    }
    const bool lacks_write = is_datagram(qp) || qp->qp_type == IB_QPT_RAW_PACKET;
    const bool fixed = machine().fixes.applied(Fix::drain_ud);
    if (const int error = lacks_write && fixed ? drain_with_send(qp, call) : drain_with_write(qp, call)) {
        warn_once(Once::drain_sq_post, call, send_message, error,
                  lacks_write && !fixed && error != -ENOMEM
                      ? "Linux marks the end of the queue with an RDMA WRITE, which this type of QP does not have, so "
                        "the queue is not drained. Try --fix drain-ud."
                      : advice_for_post(error));
    }
}

void drain_rq(ib_qp* qp, Call call) {
    if (qp->device->ops.drain_rq != nullptr) {
        call_op(drain_op, "drain_rq", qp->device->ops.drain_rq, call, qp);
        return;
    }
    if (const int error = enter_error_state(qp, call)) {
        warn_once(Once::drain_rq_modify, call, receive_message, error, state_advice);
        return;
    }
    Marker marker;
    const ib_recv_wr request{.wr_cqe = marker.cqe()};
    if (const int error = post_marker(qp, request, call)) {
        warn_once(Once::drain_rq_post, call, receive_message, error, advice_for_post(error));
        return;
    }
    marker.wait(qp->recv_cq, call);
}

/// An SRQ takes no marker. The device says when the QP has consumed its last request, and one CQ's worth is polled.
void drain_srq(ib_qp* qp, Call call) {
    constexpr unsigned long patience_ticks = 60UL * kernel::ticks_per_second;
    if (const int error = enter_error_state(qp, call)) {
        warn_once(Once::drain_srq_modify, call, "failed to drain shared recv queue: {}", error, state_advice);
        return;
    }
    if (wait_for_completion_timeout(&qp->srq_completion, patience_ticks) == 0) {
        return;
    }
    ib_cq* cq = ib_srq_has_cq(qp->srq->srq_type) ? qp->srq->ext.cq : qp->recv_cq;
    for (int left = cq->cqe, done = 1; left > 0 && done > 0; left -= done) {
        done = process_directly(cq, left, call);
    }
}

}  // namespace

extern "C" {

void ib_drain_sq(ib_qp* qp) {
    const Call call = caller();
    if (check::use(qp, call)) {
        drain_sq(qp, call);
    }
}

void ib_drain_rq(ib_qp* qp) {
    const Call call = caller();
    if (check::use(qp, call)) {
        drain_rq(qp, call);
    }
}

void ib_drain_qp(ib_qp* qp) {
    const Call call = caller();
    if (!check::use(qp, call)) {
        return;
    }
    call_as(call, ib_drain_sq, qp);
    if (qp->srq != nullptr) {
        drain_srq(qp, call);
    } else {
        call_as(call, ib_drain_rq, qp);
    }
}

}  // extern "C"

VERBSIM_EXPORT(ib_drain_sq);
VERBSIM_EXPORT(ib_drain_rq);
VERBSIM_EXPORT(ib_drain_qp);

}  // namespace verbsim::rdma
