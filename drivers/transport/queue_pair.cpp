// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/queue_pair.hpp"

#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

/// More than a window of packets can use. It bounds the memory that a process's deep queue costs us.
constexpr std::size_t most_fetched_sends = 256;

ib_wc_opcode completion_opcode(ib_wr_opcode opcode) {
    switch (opcode) {
        case IB_WR_RDMA_WRITE:
        case IB_WR_RDMA_WRITE_WITH_IMM:
            return IB_WC_RDMA_WRITE;
        case IB_WR_RDMA_READ:
        case IB_WR_RDMA_READ_WITH_INV:
            return IB_WC_RDMA_READ;
        case IB_WR_ATOMIC_CMP_AND_SWP:
            return IB_WC_COMP_SWAP;
        case IB_WR_ATOMIC_FETCH_AND_ADD:
            return IB_WC_FETCH_ADD;
        case IB_WR_LOCAL_INV:
            return IB_WC_LOCAL_INV;
        case IB_WR_REG_MR:
            return IB_WC_REG_MR;
        case IB_WR_BIND_MW:
            return IB_WC_BIND_MW;
        case IB_WR_FLUSH:
            return IB_WC_FLUSH;
        case IB_WR_ATOMIC_WRITE:
            return IB_WC_ATOMIC_WRITE;
        default:
            return IB_WC_SEND;
    }
}

void copy_attributes(ib_qp_attr& to, const ib_qp_attr& from, int mask) {
    const auto take = [&](int bit, auto... members) {
        if ((mask & bit) != 0) {
            ((to.*members = from.*members), ...);
        }
    };
    take(IB_QP_ACCESS_FLAGS, &ib_qp_attr::qp_access_flags);
    take(IB_QP_PKEY_INDEX, &ib_qp_attr::pkey_index);
    take(IB_QP_PORT, &ib_qp_attr::port_num);
    take(IB_QP_QKEY, &ib_qp_attr::qkey);
    take(IB_QP_AV, &ib_qp_attr::ah_attr);
    take(IB_QP_PATH_MTU, &ib_qp_attr::path_mtu);
    take(IB_QP_TIMEOUT, &ib_qp_attr::timeout);
    take(IB_QP_RETRY_CNT, &ib_qp_attr::retry_cnt);
    take(IB_QP_RNR_RETRY, &ib_qp_attr::rnr_retry);
    take(IB_QP_MAX_QP_RD_ATOMIC, &ib_qp_attr::max_rd_atomic);
    take(IB_QP_MAX_DEST_RD_ATOMIC, &ib_qp_attr::max_dest_rd_atomic);
    take(IB_QP_MIN_RNR_TIMER, &ib_qp_attr::min_rnr_timer);
    take(IB_QP_PATH_MIG_STATE, &ib_qp_attr::path_mig_state);
    take(IB_QP_DEST_QPN, &ib_qp_attr::dest_qp_num);
    take(IB_QP_EN_SQD_ASYNC_NOTIFY, &ib_qp_attr::en_sqd_async_notify);
}

}  // namespace

std::uint32_t QueuePair::mtu() const {
    if (service == wire::Service::ud) {
        return adapter.active_mtu;
    }
    return 128U << std::max<unsigned>(attributes.path_mtu, IB_MTU_256);
}

void QueuePair::modify(const ib_qp_attr& changes, int mask) {
    const bool moves = (mask & IB_QP_STATE) != 0 && changes.qp_state != state();
    if (moves && changes.qp_state != IB_QPS_RESET && (state() == IB_QPS_SQE || state() == IB_QPS_ERR)) {
        flush();
    }
    if (moves && changes.qp_state == IB_QPS_SQD) {
        attributes.en_sqd_async_notify = 0;
    }
    copy_attributes(attributes, changes, mask);
    if ((mask & IB_QP_RQ_PSN) != 0) {
        responder.expected_psn = changes.rq_psn & wire::psn_mask;
    }
    if ((mask & IB_QP_SQ_PSN) != 0) {
        renumber_sends(*this, changes.sq_psn & wire::psn_mask);
    }
    if (moves) {
        enter(changes.qp_state);
    }
}

void QueuePair::enter(ib_qp_state next) {
    attributes.qp_state = next;
    attributes.sq_draining = next == IB_QPS_SQD ? 1 : 0;
    if (next == IB_QPS_RESET) {
        reset();
    } else if (next == IB_QPS_ERR) {
        fail();
    } else if (next == IB_QPS_SQD) {
        retire_sends(*this);
    } else if (!sends.empty() || has_unfetched_send()) {
        adapter.schedule(*this);
    }
}

void QueuePair::fail() {
    if (const auto on_end = std::exchange(stream.on_end, nullptr); on_end != nullptr) {
        on_end(*this);
    }
    attributes.qp_state = IB_QPS_ERR;
    attributes.sq_draining = 0;
    deadline = engine::never;
    if (!sends.empty() || has_unfetched_send() || receives.holds(1) || responder.has_receive ||
        shared_receives != nullptr) {
        adapter.schedule(*this);
    }
}

void QueuePair::reset() {
    purge_completions();
    attributes = {};
    route = {};
    sends.clear();
    receives.requests.clear();
    if (shared_sends != nullptr) {
        shared_sends->discard();
    }
    if (receives.shared != nullptr) {
        receives.shared->discard();
    }
    send = {};
    responder = {};
    unpolled_sends = unpolled_receives = unsignalled_sends = 0;
    last_wqe_reported = false;
    deadline = engine::never;
}

void QueuePair::purge_completions() {
    if (unpolled_sends != unsignalled_sends) {
        send_completions->purge(*this);
    }
    if (unpolled_receives != 0) {
        receive_completions->purge(*this);
    }
}

bool QueuePair::send_queue_full() const {
    return sends.size() + (adapter.traits.quirks.slots_held_until_polled ? unpolled_sends : 0) >= capacity.max_send_wr;
}

bool QueuePair::receive_queue_full() const {
    const std::size_t held = adapter.traits.quirks.slots_held_until_polled ? unpolled_receives : 0;
    return receives.requests.size() + (responder.has_receive ? 1 : 0) + held >= capacity.max_recv_wr;
}

SendRequest& QueuePair::post_send(const SendOrder& order) {
    SendRequest& request = sends.push();
    static_cast<SendOrder&>(request) = order;
    request.list.clear();
    adapter.schedule(*this);
    return request;
}

void QueuePair::post_receive(std::uint64_t id, std::span<const ib_sge> list, Call call) {
    receives.post(id, list, call);
    if (state() == IB_QPS_ERR) {
        adapter.schedule(*this);
    }
}

bool QueuePair::fetch_send() {
    if (sends.size() >= most_fetched_sends || !has_unfetched_send()) {
        return false;
    }
    SendRequest& request = sends.push();
    static_cast<SendOrder&>(request) = {};
    request.list.clear();
    shared_sends->fetch(*this, request);
    return true;
}

void QueuePair::run(unsigned& budget) {
    if (is_sending()) {
        run_requester(*this, budget);
    }
    if (state() == IB_QPS_SQE || state() == IB_QPS_ERR) {
        flush();
    }
}

void QueuePair::flush() {
    while (!sends.empty()) {
        complete_send(IB_WC_WR_FLUSH_ERR);
    }
    // A process can refill its queues as fast as they are flushed.
    for (std::uint32_t count = 0; count < capacity.max_send_wr && fetch_send(); ++count) {
        complete_send(IB_WC_WR_FLUSH_ERR);
    }
    send = {.unacknowledged_psn = send.unsent_psn, .unsent_psn = send.unsent_psn, .next_psn = send.unsent_psn};
    if (state() != IB_QPS_ERR) {
        return;
    }
    responder.message = nullptr;
    for (std::uint32_t count = 0;
         count <= capacity.max_recv_wr && (responder.has_receive || (shared_receives == nullptr && take_receive()));
         ++count) {
        complete_receive({.status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV});
    }
    if (shared_receives != nullptr && !std::exchange(last_wqe_reported, true)) {
        adapter.raise(IB_EVENT_QP_LAST_WQE_REACHED, owner);
    }
}

bool QueuePair::take_receive() {
    if (responder.has_receive) {
        return true;
    }
    ReceiveQueue& queue = shared_receives != nullptr ? *shared_receives : receives;
    if (!queue.holds(1)) {
        return false;
    }
    queue.take(responder.receive);
    responder.has_receive = true;
    if (queue.limit != 0 && !queue.holds(queue.limit)) {
        queue.limit = 0;
        adapter.raise(IB_EVENT_SRQ_LIMIT_REACHED, queue.owner);
    }
    return true;
}

void QueuePair::complete_receive(Completion completion) {
    completion.id = responder.receive.id;
    completion.queue_pair = this;
    responder.has_receive = false;
    ++unpolled_receives;
    adapter.counters.receives_completed += completion.status == IB_WC_SUCCESS ? 1 : 0;
    deliver(*receive_completions, completion);
}

void QueuePair::complete_send(ib_wc_status status) {
    const SendRequest& request = sends.front();
    ++unpolled_sends;
    ++unsignalled_sends;
    adapter.counters.sends_completed += status == IB_WC_SUCCESS && is_send(request.opcode) ? 1 : 0;
    if (shared_sends != nullptr) {
        shared_sends->retire();
    }
    if (status != IB_WC_SUCCESS || signal_all || (request.flags & IB_SEND_SIGNALED) != 0) {
        const bool immediate = request.opcode == IB_WR_SEND_WITH_IMM || request.opcode == IB_WR_RDMA_WRITE_WITH_IMM;
        deliver(*send_completions, {.id = request.id,
                                    .queue_pair = this,
                                    .status = status,
                                    .opcode = completion_opcode(request.opcode),
                                    .length = static_cast<std::uint32_t>(request.length),
                                    .flags = immediate ? IB_WC_WITH_IMM : 0,
                                    .send_slots = std::exchange(unsignalled_sends, 0)});
    }
    sends.pop();
}

void QueuePair::release_slots(const Completion& completion) {
    unpolled_sends -= completion.send_slots;
    unpolled_receives -= completion.is_receive() ? 1 : 0;
}

void QueuePair::deliver(CompletionQueue& queue, const Completion& completion) {
    if (!queue.push(completion) && state() != IB_QPS_ERR) {
        fail();
        adapter.raise_qp_error(IB_EVENT_QP_FATAL, *this);
    }
}

}  // namespace verbsim::drivers::transport
