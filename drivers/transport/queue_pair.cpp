// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/queue_pair.hpp"

#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

/// Keeps the memory that all processes' queues can cost us well within the arena.
constexpr std::size_t most_fetched_sends = 64;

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

void QueuePair::modify(const ib_qp_attr& changes, int mask) {
    const bool moves = (mask & IB_QP_STATE) != 0 && changes.qp_state != state();
    if (moves && changes.qp_state != IB_QPS_RESET && (state() == IB_QPS_SQE || state() == IB_QPS_ERR)) {
        flush();
    }
    if (moves && changes.qp_state == IB_QPS_SQD) {
        attributes.en_sqd_async_notify = 0;
    }
    copy_attributes(attributes, changes, mask);
    adapter.note_change();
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

SendRequest& QueuePair::post_send(const SendOrder& order) {
    SendRequest& request = sends.push();
    static_cast<SendOrder&>(request) = order;
    request.list.clear();
    adapter.schedule(*this);
    return request;
}

bool QueuePair::fetch_send() {
    if (sends.size() >= most_fetched_sends || !has_unfetched_send()) {
        return false;
    }
    SendRequest& request = sends.push();
    static_cast<SendOrder&>(request) = blank_order;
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

void QueuePair::complete_send(ib_wc_status status) {
    report_send(sends.front(), status);
    sends.pop();
}

void QueuePair::on_overrun() {
    if (state() != IB_QPS_ERR) {
        fail();
        adapter.raise_qp_error(IB_EVENT_QP_FATAL, *this);
    }
}

}  // namespace verbsim::drivers::transport
