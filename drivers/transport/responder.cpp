// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/adapter.hpp"
#include "drivers/transport/reasons.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

using check::Access;
using wire::Operation;
using wire::Service;
namespace syndrome = wire::syndrome;

constexpr std::uint64_t word_bytes = 8;
/// No requester can have more atomics outstanding.
constexpr std::size_t most_atomic_results = 256;

enum class Verdict : std::uint8_t {
    done,
    no_receive,
    invalid_request,
    access_violation,
    // These three end the receive request.
    receive_too_short,
    receive_unwritable,
    bad_invalidate,
};

wire::Packet response_headers(const QueuePair& queue_pair, const wire::Opcode* opcode, std::uint32_t psn) {
    wire::Packet packet;
    packet.route = queue_pair.route;
    packet.opcode = opcode;
    packet.pkey = queue_pair.adapter.pkey();
    packet.destination_qpn = queue_pair.attributes.dest_qp_num;
    packet.psn = psn & wire::psn_mask;
    packet.syndrome = syndrome::ack_without_credits;
    packet.msn = queue_pair.responder.msn;
    return packet;
}

/// An answer that is whole in its headers.
void answer(QueuePair& queue_pair, Operation operation, std::uint32_t psn,
            std::uint8_t code = syndrome::ack_without_credits, std::uint64_t original = 0) {
    wire::Packet packet = response_headers(queue_pair, wire::find_opcode(Service::rc, operation), psn);
    packet.syndrome = code;
    packet.original = original;
    queue_pair.adapter.send(wire::encode(packet).frame);
}

void count_message(QueuePair& queue_pair) {
    queue_pair.responder.msn = wire::psn_add(queue_pair.responder.msn, 1);
}

unsigned rights_for(const wire::Packet& packet) {
    switch (packet.opcode->operation) {
        case Operation::write:
        case Operation::atomic_write:
            return IB_ACCESS_REMOTE_WRITE;
        case Operation::read_request:
            return IB_ACCESS_REMOTE_READ;
        case Operation::compare_swap:
        case Operation::fetch_add:
            return IB_ACCESS_REMOTE_ATOMIC;
        case Operation::flush:
            return ((packet.placement & IB_FLUSH_GLOBAL) != 0 ? IB_ACCESS_FLUSH_GLOBAL : 0) |
                   ((packet.placement & IB_FLUSH_PERSISTENT) != 0 ? IB_ACCESS_FLUSH_PERSISTENT : 0);
        default:
            return 0;
    }
}

bool device_offers(const Capabilities& device, const wire::Opcode& opcode) {
    return (!opcode.has_immediate || device.immediate) && (!opcode.is_atomic() || device.atomics) &&
           (opcode.operation != Operation::atomic_write || device.atomic_write) &&
           (opcode.operation != Operation::flush || device.flush_global || device.flush_persistent);
}

/// Whether the packet may come next, is of the right size, and asks for something that the QP allows.
bool is_valid(const QueuePair& queue_pair, const wire::Decoded& request) {
    const wire::Opcode& opcode = *request.packet.opcode;
    const wire::Opcode* message = queue_pair.responder.message;
    const Traits& traits = queue_pair.adapter.traits;
    return (opcode.first ? message == nullptr : message != nullptr && message->operation == opcode.operation) &&
           (opcode.last ? request.payload.size() <= queue_pair.mtu() : request.payload.size() == queue_pair.mtu()) &&
           device_offers(traits.capabilities, opcode) && allows(queue_pair, rights_for(request.packet)) &&
           (!opcode.needs_response() || queue_pair.attributes.max_dest_rd_atomic != 0) &&
           request.packet.length <= traits.limits.max_msg_sz;
}

const Region* open(const QueuePair& queue_pair, const wire::Packet& packet, std::uint64_t length) {
    return queue_pair.adapter.keys.open(queue_pair.accessor(), packet.rkey, packet.address, length, rights_for(packet));
}

Verdict take_send(QueuePair& queue_pair, const wire::Decoded& request) {
    ResponderState& responder = queue_pair.responder;
    const wire::Packet& packet = request.packet;
    if (!queue_pair.take_receive()) {
        return Verdict::no_receive;
    }
    const std::uint64_t end = responder.received_bytes + request.payload.size();
    if (end > responder.receive.length) {
        return Verdict::receive_too_short;
    }
    if (!fill_receive(queue_pair, responder.received_bytes, request.payload)) {
        return Verdict::receive_unwritable;
    }
    responder.received_bytes = end;
    if (packet.opcode->has_invalidate &&
        !queue_pair.adapter.keys.invalidate(queue_pair.accessor(), packet.invalidate_rkey)) {
        return Verdict::bad_invalidate;
    }
    return Verdict::done;
}

Verdict take_write(QueuePair& queue_pair, const wire::Decoded& request) {
    ResponderState& responder = queue_pair.responder;
    const wire::Packet& packet = request.packet;
    if (packet.opcode->first) {
        responder.address = packet.address;
        responder.rkey = packet.rkey;
        responder.length = packet.length;
    }
    const std::uint64_t end = responder.received_bytes + request.payload.size();
    if (packet.opcode->last ? end != responder.length : end >= responder.length) {
        return Verdict::invalid_request;
    }
    // The key of an empty WRITE is not looked at. Any other is at each packet, since it may be revoked in between.
    const Region* region = queue_pair.adapter.keys.open(queue_pair.accessor(), responder.rkey, responder.address,
                                                        responder.length, IB_ACCESS_REMOTE_WRITE);
    if (responder.length != 0 && region == nullptr) {
        return Verdict::access_violation;
    }
    if (packet.opcode->has_immediate && !queue_pair.take_receive()) {
        return Verdict::no_receive;
    }
    if (!request.payload.empty() && !copy(*region, responder.address + responder.received_bytes,
                                          as_source(request.payload), Access::write, region->call)) {
        return Verdict::access_violation;
    }
    responder.received_bytes = end;
    return Verdict::done;
}

Verdict take_message_packet(QueuePair& queue_pair, const wire::Decoded& request) {
    ResponderState& responder = queue_pair.responder;
    const wire::Packet& packet = request.packet;
    if (packet.opcode->first) {
        responder.received_bytes = 0;
    }
    const Verdict verdict =
        packet.opcode->operation == Operation::send ? take_send(queue_pair, request) : take_write(queue_pair, request);
    if (verdict != Verdict::done) {
        return verdict;
    }
    responder.message = packet.opcode->last ? nullptr : packet.opcode;
    if (packet.opcode->last) {
        count_message(queue_pair);
    }
    if (packet.opcode->completes_receive()) {
        finish_receive(queue_pair, packet, responder.received_bytes);
    }
    if (packet.ack_request && queue_pair.service == Service::rc && queue_pair.is_receiving()) {
        answer(queue_pair, Operation::acknowledge, packet.psn);
    }
    return Verdict::done;
}

Verdict answer_read(QueuePair& queue_pair, const wire::Packet& packet) {
    const Region* region = open(queue_pair, packet, packet.length);
    if (packet.length != 0 && region == nullptr) {
        return Verdict::access_violation;
    }
    const std::uint32_t mtu = queue_pair.mtu();
    const std::uint32_t count = packets_for(packet.length, mtu);
    for (std::uint32_t index = 0; index < count; ++index) {
        const std::uint32_t offset = index * mtu;
        const auto* opcode = wire::find_opcode(Service::rc, Operation::read_response, index == 0, index + 1 == count);
        wire::Encoded encoded = wire::encode(response_headers(queue_pair, opcode, packet.psn + index),
                                             std::min(packet.length - offset, mtu));
        if (packet.length != 0 &&
            !copy(*region, packet.address + offset, encoded.payload, Access::read, region->call)) {
            return Verdict::access_violation;
        }
        queue_pair.adapter.send(std::move(encoded.frame));
    }
    return Verdict::done;
}

Verdict answer_atomic(QueuePair& queue_pair, const wire::Packet& packet) {
    if (packet.address % word_bytes != 0) {
        return Verdict::invalid_request;
    }
    const Region* region = open(queue_pair, packet, word_bytes);
    std::uint64_t word = 0;
    const auto bytes = std::as_writable_bytes(std::span(&word, 1));
    if (region == nullptr || !copy(*region, packet.address, bytes, Access::read, region->call)) {
        return Verdict::access_violation;
    }
    const std::uint64_t original = word;
    const bool adds = packet.opcode->operation == Operation::fetch_add;
    word = packet.swap_or_add + (adds ? original : 0);
    if ((adds || original == packet.compare) && !copy(*region, packet.address, bytes, Access::write, region->call)) {
        return Verdict::access_violation;
    }
    auto& results = queue_pair.responder.atomic_results;
    if (results.size() == most_atomic_results) {
        results.pop();
    }
    results.push() = {packet.psn, original};
    answer(queue_pair, Operation::atomic_acknowledge, packet.psn, syndrome::ack_without_credits, original);
    return Verdict::done;
}

Verdict answer_atomic_write(QueuePair& queue_pair, const wire::Decoded& request) {
    const wire::Packet& packet = request.packet;
    if (packet.address % word_bytes != 0 || request.payload.size() != word_bytes) {
        return Verdict::invalid_request;
    }
    const Region* region = open(queue_pair, packet, word_bytes);
    if (region == nullptr || !copy(*region, packet.address, as_source(request.payload), Access::write, region->call)) {
        return Verdict::access_violation;
    }
    answer(queue_pair, Operation::read_response, packet.psn);
    return Verdict::done;
}

/// Every earlier write has been placed already, so all that is left of a FLUSH is its checks.
Verdict answer_flush(QueuePair& queue_pair, const wire::Packet& packet) {
    const Keys& keys = queue_pair.adapter.keys;
    const bool allowed = packet.selectivity == IB_FLUSH_MR
                             ? keys.open(queue_pair.accessor(), packet.rkey, rights_for(packet)) != nullptr
                             : open(queue_pair, packet, packet.length) != nullptr;
    if (!allowed) {
        return Verdict::access_violation;
    }
    answer(queue_pair, Operation::read_response, packet.psn);
    return Verdict::done;
}

Verdict execute(QueuePair& queue_pair, const wire::Decoded& request) {
    if (!is_valid(queue_pair, request)) {
        return Verdict::invalid_request;
    }
    const wire::Opcode& opcode = *request.packet.opcode;
    if (!opcode.needs_response()) {
        return take_message_packet(queue_pair, request);
    }
    count_message(queue_pair);
    switch (opcode.operation) {
        case Operation::read_request:
            return answer_read(queue_pair, request.packet);
        case Operation::atomic_write:
            return answer_atomic_write(queue_pair, request);
        case Operation::flush:
            return answer_flush(queue_pair, request.packet);
        default:
            return answer_atomic(queue_pair, request.packet);
    }
}

/// Answers again and changes nothing. A READ whose key has since been revoked may be a stray copy, so it is no error.
void answer_duplicate(QueuePair& queue_pair, const wire::Packet& packet) {
    const wire::Opcode& opcode = *packet.opcode;
    if (opcode.operation == Operation::read_request) {
        const auto count = static_cast<std::int32_t>(packets_for(packet.length, queue_pair.mtu()));
        if (allows(queue_pair, IB_ACCESS_REMOTE_READ) &&
            count <= wire::psn_distance(packet.psn, queue_pair.responder.expected_psn)) {
            answer_read(queue_pair, packet);
        }
    } else if (opcode.is_atomic()) {
        auto& results = queue_pair.responder.atomic_results;
        for (std::size_t index = results.size(); index-- > 0;) {
            if (results[index].psn == packet.psn) {
                answer(queue_pair, Operation::atomic_acknowledge, packet.psn, syndrome::ack_without_credits,
                       results[index].original);
                break;
            }
        }
    } else if (opcode.needs_response()) {
        answer(queue_pair, Operation::read_response, packet.psn);
    } else if (packet.ack_request) {
        answer(queue_pair, Operation::acknowledge, queue_pair.responder.expected_psn - 1);
    }
}

std::string why_refused(const QueuePair& queue_pair, const wire::Decoded& request, Verdict verdict) {
    const wire::Packet& packet = request.packet;
    const ResponderState& responder = queue_pair.responder;
    const bool takes_a_word = packet.opcode->is_atomic() || packet.opcode->operation == Operation::atomic_write;
    if (verdict == Verdict::no_receive) {
        return "no receive is posted";
    }
    if (verdict == Verdict::access_violation && packet.opcode->operation == Operation::write) {
        return why_closed(queue_pair, queue_pair.accessor(), "rkey", responder.rkey, "the request", responder.address,
                          responder.length, IB_ACCESS_REMOTE_WRITE);
    }
    if (verdict == Verdict::access_violation) {
        return why_closed(queue_pair, queue_pair.accessor(), "rkey", packet.rkey, "the request", packet.address,
                          takes_a_word ? word_bytes : packet.length, rights_for(packet));
    }
    if (!allows(queue_pair, rights_for(packet))) {
        return fmt::format("it needs the access {:#x}, and qp_access_flags is {:#x}", rights_for(packet),
                           queue_pair.attributes.qp_access_flags);
    }
    if (packet.opcode->needs_response() && queue_pair.attributes.max_dest_rd_atomic == 0) {
        return "max_dest_rd_atomic is 0";
    }
    return takes_a_word && packet.address % word_bytes != 0
               ? fmt::format("its address {:#x} is no multiple of 8", packet.address)
               : fmt::format("a packet of {} bytes does not fit the message or path_mtu {}", request.payload.size(),
                             queue_pair.mtu());
}

/// The other verdicts end a receive, which is told of by itself.
void explain_refusal(const QueuePair& queue_pair, const wire::Decoded& request, Verdict verdict) {
    kernel::ReasonListener* listener = kernel::reason_listener();
    if (listener != nullptr && request.packet.opcode->first &&
        (verdict == Verdict::no_receive || verdict == Verdict::invalid_request ||
         verdict == Verdict::access_violation)) {
        listener->on_failed_request(
            queue_pair.owner,
            fmt::format("QP {} refuses a request from QP {}: {}", queue_pair.number, queue_pair.attributes.dest_qp_num,
                        why_refused(queue_pair, request, verdict)),
            0);
    }
}

/// Ends the QP, and gives the NAK that tells an RC requester why.
std::uint8_t break_down(QueuePair& queue_pair, Verdict verdict) {
    const bool op_error = queue_pair.adapter.traits.quirks.short_receive_is_op_error;
    switch (verdict) {
        case Verdict::receive_too_short:
            fail_receive(queue_pair, op_error ? IB_WC_LOC_QP_OP_ERR : IB_WC_LOC_LEN_ERR);
            return op_error ? syndrome::nak_remote_operation : syndrome::nak_invalid_request;
        case Verdict::receive_unwritable:
            fail_receive(queue_pair, IB_WC_LOC_PROT_ERR);
            return syndrome::nak_remote_operation;
        case Verdict::bad_invalidate:
            fail_receive(queue_pair, IB_WC_REM_INV_REQ_ERR, queue_pair.responder.received_bytes);
            return syndrome::nak_invalid_request;
        case Verdict::access_violation:
            queue_pair.fail();
            queue_pair.adapter.raise_qp_error(IB_EVENT_QP_ACCESS_ERR, queue_pair);
            return syndrome::nak_remote_access;
        default:
            queue_pair.fail();
            queue_pair.adapter.raise_qp_error(IB_EVENT_QP_REQ_ERR, queue_pair);
            return syndrome::nak_invalid_request;
    }
}

void on_reliable_request(QueuePair& queue_pair, const wire::Decoded& request) {
    ResponderState& responder = queue_pair.responder;
    const wire::Packet& packet = request.packet;
    const std::int32_t ahead = wire::psn_distance(responder.expected_psn, packet.psn);
    if (ahead < 0) {
        ++queue_pair.adapter.counters.duplicate_requests;
        answer_duplicate(queue_pair, packet);
        return;
    }
    if (ahead > 0) {
        if (!std::exchange(responder.nak_sent, true)) {
            ++queue_pair.adapter.counters.early_requests;
            answer(queue_pair, Operation::acknowledge, responder.expected_psn, syndrome::nak_sequence_error);
        }
        return;
    }
    const Verdict verdict = execute(queue_pair, request);
    responder.nak_sent = verdict != Verdict::done;
    if (verdict == Verdict::done) {
        const bool read = packet.opcode->operation == Operation::read_request;
        responder.expected_psn = wire::psn_add(packet.psn, read ? packets_for(packet.length, queue_pair.mtu()) : 1);
    } else if (verdict == Verdict::no_receive && queue_pair.adapter.traits.transport == Transport::roce) {
        ++queue_pair.adapter.counters.rnr_naks_sent;
        answer(queue_pair, Operation::acknowledge, packet.psn,
               syndrome::rnr_nak | (queue_pair.attributes.min_rnr_timer & syndrome::value_mask));
    } else {
        explain_refusal(queue_pair, request, verdict);
        answer(queue_pair, Operation::acknowledge, packet.psn, break_down(queue_pair, verdict));
    }
}

/// UC drops a message that has a gap or is refused, and keeps its receive request for the next.
void on_unreliable_request(QueuePair& queue_pair, const wire::Decoded& request) {
    ResponderState& responder = queue_pair.responder;
    if (request.packet.opcode->first || request.packet.psn != responder.expected_psn) {
        responder.message = nullptr;
    }
    responder.expected_psn = wire::psn_add(request.packet.psn, 1);
    const Verdict verdict = execute(queue_pair, request);
    if (verdict == Verdict::receive_too_short || verdict == Verdict::receive_unwritable) {
        break_down(queue_pair, verdict);
    } else if (verdict != Verdict::done) {
        explain_refusal(queue_pair, request, verdict);
        responder.message = nullptr;
    }
}

}  // namespace

bool allows(const QueuePair& queue_pair, unsigned rights) {
    return queue_pair.adapter.traits.quirks.ignore_qp_access_flags ||
           (static_cast<unsigned>(queue_pair.attributes.qp_access_flags) & rights) == rights;
}

void on_request(QueuePair& queue_pair, const wire::Decoded& request) {
    if (queue_pair.state() == IB_QPS_RTR && !std::exchange(queue_pair.responder.heard_from_peer, true)) {
        queue_pair.adapter.raise(IB_EVENT_COMM_EST, queue_pair.owner);
    }
    if (queue_pair.service == Service::rc) {
        on_reliable_request(queue_pair, request);
    } else {
        on_unreliable_request(queue_pair, request);
    }
}

bool fill_receive(QueuePair& queue_pair, std::uint64_t offset, std::span<const std::byte> bytes) {
    const ReceiveRequest& receive = queue_pair.responder.receive;
    return queue_pair.adapter.keys.scatter(queue_pair.receive_accessor(), receive.list, offset, bytes, receive.call);
}

void finish_receive(QueuePair& queue_pair, const wire::Packet& packet, std::uint64_t length) {
    const wire::Opcode& opcode = *packet.opcode;
    queue_pair.complete_receive(
        {.opcode = opcode.operation == Operation::send ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
         .length = static_cast<std::uint32_t>(length),
         .flags = (opcode.has_immediate ? IB_WC_WITH_IMM : 0) | (opcode.has_invalidate ? IB_WC_WITH_INVALIDATE : 0),
         .immediate_or_key = opcode.has_immediate ? packet.immediate : packet.invalidate_rkey,
         .source_qpn = opcode.has_deth ? packet.source_qpn : queue_pair.attributes.dest_qp_num,
         .source_mac = packet.route.source_mac,
         .ipv4 = kernel::is_ipv4(packet.route.source),
         .solicited = packet.solicited});
}

void fail_receive(QueuePair& queue_pair, ib_wc_status status, std::uint64_t length) {
    explain_receive(queue_pair, status);
    if (status == IB_WC_LOC_PROT_ERR && queue_pair.shared_sends != nullptr &&
        queue_pair.adapter.traits.quirks.short_receive_is_op_error) {
        status = IB_WC_LOC_QP_OP_ERR;
    }
    queue_pair.complete_receive({.status = status, .opcode = IB_WC_RECV, .length = static_cast<std::uint32_t>(length)});
    queue_pair.fail();
}

}  // namespace verbsim::drivers::transport
