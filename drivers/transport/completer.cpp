// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/adapter.hpp"
#include "drivers/transport/reasons.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

using engine::Nanoseconds;
using wire::Operation;
namespace syndrome = wire::syndrome;

/// Adapters have a shortest time-out. This one is too long to race with running tasks in the deterministic engine.
constexpr Nanoseconds shortest_timeout_ns = 20'000'000;
constexpr Nanoseconds timeout_unit_ns = 4096;
constexpr unsigned endless_rnr_retries = 7;
/// A peer that has taken this many steps has had its chance to answer, however busy it is.
constexpr std::uint64_t excused_steps = 4096;

/// The 5-bit code: 10 µs, 20, 30, 40, 60, 80, 120 and so on, with 0 as the longest.
Nanoseconds rnr_delay(unsigned code) {
    const unsigned rank = code == 0 ? 32 : code;
    return (rank % 2 == 0 || rank == 1 ? Nanoseconds{10'000} : Nanoseconds{15'000}) << (rank / 2);
}

void fail_oldest(QueuePair& queue_pair, ib_wc_status status) {
    queue_pair.sends.front().status = status;
    retire_sends(queue_pair);
}

void go_back(QueuePair& queue_pair) {
    SendState& send = queue_pair.send;
    send.cursor = 0;
    send.cursor_packet = 0;
    send.recovering = true;
    queue_pair.deadline = engine::never;
    queue_pair.adapter.schedule(queue_pair);
}

void retry(QueuePair& queue_pair) {
    queue_pair.send.excused_since = 0;
    if (queue_pair.send.retries++ >= queue_pair.attributes.retry_cnt) {
        ++queue_pair.adapter.counters.retries_exhausted;
        fail_oldest(queue_pair, IB_WC_RETRY_EXC_ERR);
    } else {
        ++queue_pair.adapter.counters.retries;
        go_back(queue_pair);
    }
}

void on_loss(QueuePair& queue_pair) {
    if (!queue_pair.send.recovering && !queue_pair.send.waiting_for_receiver) {
        retry(queue_pair);
    }
}

/// The oldest request's next `count` packets are finished with.
void make_progress(QueuePair& queue_pair, std::uint32_t count) {
    SendState& send = queue_pair.send;
    queue_pair.sends.front().packets_done += count;
    send.unacknowledged_psn = wire::psn_add(send.unacknowledged_psn, count);
    send.retries = send.rnr_retries = 0;
    send.recovering = send.waiting_for_receiver = false;
    send.excused_since = 0;
    queue_pair.deadline = engine::never;
    if (send.unacknowledged_psn != send.unsent_psn) {
        start_retransmission_timer(queue_pair);
    }
    retire_sends(queue_pair);
    if (send.cursor < queue_pair.sends.size() || queue_pair.has_unfetched_send()) {
        queue_pair.adapter.schedule(queue_pair);
    }
}

/// Any response acknowledges the packets before its own. False if one of those needed a response, which was lost,
/// or if the QP has failed.
bool acknowledge_before(QueuePair& queue_pair, std::uint32_t psn) {
    while (queue_pair.is_sending() && queue_pair.send.unacknowledged_psn != psn) {
        const SendRequest& oldest = queue_pair.sends.front();
        if (needs_response(oldest.opcode)) {
            on_loss(queue_pair);
            return false;
        }
        const auto ahead = static_cast<std::uint32_t>(wire::psn_distance(queue_pair.send.unacknowledged_psn, psn));
        make_progress(queue_pair, std::min(oldest.packets - oldest.packets_done, ahead));
    }
    return queue_pair.is_sending();
}

void on_receiver_not_ready(QueuePair& queue_pair, unsigned code) {
    SendState& send = queue_pair.send;
    if (send.waiting_for_receiver) {
        return;
    }
    const std::uint32_t earlier = send.rnr_retries++;
    Nanoseconds delay = rnr_delay(code);
    if (queue_pair.attributes.rnr_retry == endless_rnr_retries) {
        // The code is a least delay. Backing off keeps a long wait from taking up a run's steps.
        delay = std::max(delay, std::min(delay << std::min(earlier, 12U), shortest_timeout_ns));
    } else if (earlier >= queue_pair.attributes.rnr_retry) {
        ++queue_pair.adapter.counters.rnr_retries_exhausted;
        fail_oldest(queue_pair, IB_WC_RNR_RETRY_EXC_ERR);
        return;
    }
    send.retries = 0;
    send.waiting_for_receiver = true;
    queue_pair.adapter.set_timer(queue_pair, delay);
}

void on_nak(QueuePair& queue_pair, std::uint8_t code) {
    if ((code & syndrome::kind_mask) == syndrome::rnr_nak) {
        ++queue_pair.adapter.counters.rnr_naks_received;
        on_receiver_not_ready(queue_pair, code & syndrome::value_mask);
    } else if (code == syndrome::nak_sequence_error) {
        ++queue_pair.adapter.counters.sequence_naks_received;
        on_loss(queue_pair);
    } else if (queue_pair.adapter.traits.transport == Transport::iwarp) {
        end_stream(queue_pair);
    } else if (code == syndrome::nak_invalid_request) {
        fail_oldest(queue_pair, IB_WC_REM_INV_REQ_ERR);
    } else if (code == syndrome::nak_remote_access) {
        fail_oldest(queue_pair, IB_WC_REM_ACCESS_ERR);
    } else if (code == syndrome::nak_remote_operation) {
        fail_oldest(queue_pair, IB_WC_REM_OP_ERR);
    } else {
        fail_oldest(queue_pair, IB_WC_BAD_RESP_ERR);
    }
}

/// Stores the next part of the answer to the oldest request.
ib_wc_status take_answer(QueuePair& queue_pair, const wire::Decoded& response) {
    const SendRequest& request = queue_pair.sends.front();
    const bool atomic = response.packet.opcode->operation == Operation::atomic_acknowledge;
    const std::uint64_t offset = std::uint64_t{request.packets_done} * request.mtu;
    const std::uint64_t due =
        is_read(request.opcode) ? std::min<std::uint64_t>(request.length - offset, request.mtu) : 0;
    if (!needs_response(request.opcode) || atomic != is_atomic(request.opcode) || response.payload.size() != due) {
        return IB_WC_BAD_RESP_ERR;
    }
    Keys& keys = queue_pair.adapter.keys;
    const auto bytes = atomic ? std::as_bytes(std::span(&response.packet.original, 1)) : response.payload;
    if (!keys.scatter(queue_pair.accessor(), request.list, offset, bytes, request.call)) {
        return IB_WC_LOC_PROT_ERR;
    }
    if (request.opcode == IB_WR_RDMA_READ_WITH_INV && request.packets_done + 1 == request.packets &&
        (request.list.empty() || !keys.invalidate(queue_pair.accessor(), request.list.front().lkey))) {
        return IB_WC_MW_BIND_ERR;
    }
    return IB_WC_SUCCESS;
}

/// Whether the silence may be only because the peer, or this adapter, has not been given time to run.
bool is_excused(QueuePair& queue_pair) {
    const std::uint64_t steps = queue_pair.adapter.steps_of_lagging_party(queue_pair.route.destination_mac);
    std::uint64_t& since = queue_pair.send.excused_since;
    if (since == 0) {
        since = steps;
    }
    return steps != 0 && steps - since < excused_steps;
}

void stop_after_failure(QueuePair& queue_pair) {
    if (queue_pair.service == wire::Service::rc || queue_pair.adapter.traits.quirks.no_sqe_state) {
        queue_pair.fail();
    } else if (queue_pair.is_sending()) {
        queue_pair.attributes.qp_state = IB_QPS_SQE;
        queue_pair.attributes.sq_draining = 0;
        queue_pair.adapter.schedule(queue_pair);
    }
}

}  // namespace

void start_retransmission_timer(QueuePair& queue_pair) {
    if (const unsigned exponent = queue_pair.attributes.timeout; exponent != 0) {
        queue_pair.adapter.set_timer(queue_pair, std::max(timeout_unit_ns << exponent, shortest_timeout_ns));
    }
}

void retire_sends(QueuePair& queue_pair) {
    SendState& send = queue_pair.send;
    while (send.started != 0 && queue_pair.is_sending()) {
        const SendRequest& oldest = queue_pair.sends.front();
        const ib_wc_status status = oldest.status;
        if (status == IB_WC_SUCCESS && oldest.packets_done != oldest.packets) {
            return;
        }
        send.awaiting_response -= needs_response(oldest.opcode) ? 1 : 0;
        --send.started;
        if (send.cursor != 0) {
            --send.cursor;
        } else {
            send.cursor_packet = 0;
        }
        if (status != IB_WC_SUCCESS) {
            explain_send(queue_pair, oldest, status);
        }
        // On rxe, the completer flushes whatever the requester has failed.
        const bool is_flushed = status == IB_WC_LOC_PROT_ERR && !needs_response(oldest.opcode) &&
                                queue_pair.shared_sends != nullptr &&
                                queue_pair.adapter.traits.quirks.bad_opcode_is_flushed;
        queue_pair.complete_send(is_flushed ? IB_WC_WR_FLUSH_ERR : status);
        if (status != IB_WC_SUCCESS) {
            stop_after_failure(queue_pair);
        }
    }
    if (std::exchange(queue_pair.attributes.sq_draining, 0) != 0 && queue_pair.attributes.en_sqd_async_notify != 0) {
        queue_pair.adapter.raise(IB_EVENT_SQ_DRAINED, queue_pair.owner);
    }
}

void end_stream(QueuePair& queue_pair) {
    for (std::size_t index = 0; index < queue_pair.send.started; ++index) {
        SendRequest& request = queue_pair.sends[index];
        const std::uint32_t end = wire::psn_add(request.first_psn, request.packets);
        if (needs_response(request.opcode) || wire::psn_distance(end, queue_pair.send.unsent_psn) < 0) {
            break;
        }
        request.packets_done = request.packets;
    }
    retire_sends(queue_pair);
    queue_pair.fail();
}

void on_response(QueuePair& queue_pair, const wire::Decoded& response) {
    const wire::Packet& packet = response.packet;
    const SendState& send = queue_pair.send;
    ++queue_pair.adapter.counters.responses_received;
    if (!queue_pair.is_sending() || wire::psn_distance(send.unacknowledged_psn, packet.psn) < 0 ||
        wire::psn_distance(packet.psn, send.unsent_psn) <= 0) {
        return;
    }
    const bool carries_answer = packet.opcode->operation != Operation::acknowledge;
    if (!carries_answer && (packet.syndrome & syndrome::kind_mask) == syndrome::ack) {
        acknowledge_before(queue_pair, wire::psn_add(packet.psn, 1));
        return;
    }
    if (!acknowledge_before(queue_pair, packet.psn)) {
        return;
    }
    if (!carries_answer) {
        on_nak(queue_pair, packet.syndrome);
    } else if (const ib_wc_status status = take_answer(queue_pair, response); status != IB_WC_SUCCESS) {
        fail_oldest(queue_pair, status);
    } else {
        make_progress(queue_pair, 1);
    }
}

void on_timer(QueuePair& queue_pair) {
    if (!queue_pair.is_sending() || queue_pair.send.started == 0) {
        return;
    }
    if (std::exchange(queue_pair.send.waiting_for_receiver, false) || is_excused(queue_pair)) {
        go_back(queue_pair);
    } else {
        retry(queue_pair);
    }
}

}  // namespace verbsim::drivers::transport
