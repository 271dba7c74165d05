// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The `own_drain` quirk: a driver that queues the marker itself, and so drains any type of QP.
#include <fmt/core.h>

#include "core/check/report.hpp"
#include "core/kernel/task.hpp"
#include "drivers/mock/objects.hpp"

namespace verbsim::drivers::mock {
namespace {

enum class Queue : std::uint8_t { send, receive };

struct Marker {
    ib_cqe cqe;
    completion flushed;
};

int post_marker(ib_qp* qp, Queue queue, Marker& marker, Call call) {
    const AdapterLock lock(driver_of(qp->device).adapter, call);
    transport::QueuePair* queue_pair = as<Qp>(qp).queue_pair;
    if (queue_pair == nullptr || (queue == Queue::receive && queue_pair->shared_receives != nullptr)) {
        return -EINVAL;
    }
    if (queue == Queue::send ? queue_pair->send_queue_full() : queue_pair->receive_queue_full()) {
        return -ENOMEM;
    }
    const auto id = reinterpret_cast<std::uintptr_t>(&marker.cqe);
    if (queue == Queue::send) {
        queue_pair->post_send({.id = id, .opcode = IB_WR_RDMA_WRITE, .call = call});
    } else {
        queue_pair->post_receive(id, {}, call);
    }
    return 0;
}

template <Queue queue>
void drain(ib_qp* qp) {
    const Call call = module_call(queue == Queue::send ? "ib_drain_sq" : "ib_drain_rq");
    Marker marker{};
    marker.cqe.done = [](ib_cq* /*cq*/, ib_wc* wc) { complete(&reinterpret_cast<Marker*>(wc->wr_cqe)->flushed); };
    ib_qp_attr attributes{};
    attributes.qp_state = IB_QPS_ERR;
    int error = ib_modify_qp(qp, &attributes, IB_QP_STATE);
    if (error == 0) {
        error = post_marker(qp, queue, marker, call);
    }
    if (error != 0) {
        check::report(Kind::warning,
                      fmt::format("failed to drain {} queue: {}", queue == Queue::send ? "send" : "recv", error), call);
        return;
    }
    ib_cq* cq = queue == Queue::send ? qp->send_cq : qp->recv_cq;
    if (cq->poll_ctx != IB_POLL_DIRECT) {
        wait_for_completion(&marker.flushed);
        return;
    }
    while (wait_for_completion_timeout(&marker.flushed, kernel::ticks_per_second / 10) == 0) {
        ib_process_cq_direct(cq, -1);
    }
}

}  // namespace

void add_drain_ops(ib_device_ops& ops, const Traits& traits) {
    if (traits.quirks.own_drain) {
        ops.drain_sq = drain<Queue::send>;
        ops.drain_rq = drain<Queue::receive>;
    }
}

}  // namespace verbsim::drivers::mock
