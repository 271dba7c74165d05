// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstring>

#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

using wire::Operation;
using wire::Service;

/// An RC QP has at most this many packets unacknowledged.
constexpr std::int32_t window_packets = 128;
/// On the shortcut, so many bytes take about as long as one packet does otherwise.
constexpr std::uint64_t shortcut_bytes_per_packet = std::uint64_t{32} << 10U;
/// A Q_Key with this bit stands for the QP's own.
constexpr std::uint32_t controlled_qkey = 0x8000'0000;

bool is_local(ib_wr_opcode opcode) {
    return opcode == IB_WR_REG_MR || opcode == IB_WR_LOCAL_INV || opcode == IB_WR_BIND_MW;
}

Operation operation_of(ib_wr_opcode opcode) {
    switch (opcode) {
        case IB_WR_RDMA_WRITE:
        case IB_WR_RDMA_WRITE_WITH_IMM:
            return Operation::write;
        case IB_WR_RDMA_READ:
        case IB_WR_RDMA_READ_WITH_INV:
            return Operation::read_request;
        case IB_WR_ATOMIC_CMP_AND_SWP:
            return Operation::compare_swap;
        case IB_WR_ATOMIC_FETCH_AND_ADD:
            return Operation::fetch_add;
        case IB_WR_FLUSH:
            return Operation::flush;
        case IB_WR_ATOMIC_WRITE:
            return Operation::atomic_write;
        default:
            return Operation::send;
    }
}

wire::Extra extra_of(ib_wr_opcode opcode) {
    if (opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
        return wire::Extra::immediate;
    }
    return opcode == IB_WR_SEND_WITH_INV ? wire::Extra::invalidate : wire::Extra::none;
}

bool may_start(const QueuePair& queue_pair, const SendRequest& request) {
    const SendState& send = queue_pair.send;
    if (queue_pair.state() != IB_QPS_RTS || ((request.flags & IB_SEND_FENCE) != 0 && send.awaiting_response != 0)) {
        return false;
    }
    // An earlier request may need the key again, to be retransmitted.
    if (request.opcode == IB_WR_LOCAL_INV) {
        return send.started == 0;
    }
    return !needs_response(request.opcode) ||
           send.awaiting_response < std::max<std::uint32_t>(queue_pair.attributes.max_rd_atomic, 1);
}

bool run_locally(QueuePair& queue_pair, SendRequest& request) {
    Keys& keys = queue_pair.adapter.keys;
    const Call grant{"DMA allowed by ib_post_send", request.call.site};
    if (request.opcode == IB_WR_REG_MR) {
        return keys.register_fast(queue_pair.accessor(), request.key, request.access, std::move(request.layout), grant);
    }
    if (request.opcode == IB_WR_BIND_MW) {
        return keys.bind(queue_pair.accessor(), request.binding, grant);
    }
    return keys.invalidate(queue_pair.accessor(), request.key);
}

/// Checks a request and works out its packets, or carries it out if it needs none.
ib_wc_status prepare(QueuePair& queue_pair, SendRequest& request) {
    const Traits& traits = queue_pair.adapter.traits;
    if (!supports(queue_pair, request.opcode)) {
        return traits.quirks.bad_opcode_is_flushed ? IB_WC_WR_FLUSH_ERR : IB_WC_LOC_QP_OP_ERR;
    }
    if (is_local(request.opcode)) {
        return run_locally(queue_pair, request) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
    }
    request.mtu = queue_pair.mtu();
    if (queue_pair.service == Service::ud && request.length > request.mtu) {
        return traits.quirks.oversize_ud_send_succeeds ? IB_WC_SUCCESS : IB_WC_LOC_LEN_ERR;
    }
    const bool takes_a_word = is_atomic(request.opcode) || request.opcode == IB_WR_ATOMIC_WRITE;
    if (request.length > traits.limits.max_msg_sz || (takes_a_word && request.length < sizeof(std::uint64_t))) {
        return IB_WC_LOC_LEN_ERR;
    }
    // On RoCE, the buffer for a response is looked at when that comes, and so after the peer has checked its own key.
    const bool checks_later = (is_read(request.opcode) || is_atomic(request.opcode)) &&
                              traits.transport == Transport::roce && !traits.quirks.read_sink_needs_remote_write;
    if (!checks_later && !may_use_list(queue_pair, request.opcode, request.list)) {
        return IB_WC_LOC_PROT_ERR;
    }
    request.packets = takes_a_word || request.opcode == IB_WR_FLUSH ? 1 : packets_for(request.length, request.mtu);
    return IB_WC_SUCCESS;
}

void start(QueuePair& queue_pair, SendRequest& request) {
    SendState& send = queue_pair.send;
    if (request.status == IB_WC_SUCCESS) {
        request.status = prepare(queue_pair, request);
    }
    request.first_psn = send.next_psn;
    send.next_psn = wire::psn_add(send.next_psn, request.packets);
    send.awaiting_response += needs_response(request.opcode) ? 1 : 0;
    ++send.started;
}

wire::Packet headers_of(const QueuePair& queue_pair, const SendRequest& request, std::uint32_t index) {
    const bool whole = needs_response(request.opcode);
    const bool last = whole || index + 1 == request.packets;
    wire::Packet packet;
    packet.opcode = wire::find_opcode(queue_pair.service, operation_of(request.opcode), whole || index == 0, last,
                                      extra_of(request.opcode));
    packet.pkey = queue_pair.adapter.pkey();
    packet.psn = wire::psn_add(request.first_psn, index);
    packet.solicited = (request.flags & IB_SEND_SOLICITED) != 0 && packet.opcode->completes_receive();
    // The first packet after going back asks too, so that even a little progress is heard of.
    packet.ack_request = queue_pair.service == Service::rc &&
                         (last || (index + 1) % packets_per_acknowledgement == 0 ||
                          (queue_pair.send.recovering && packet.psn == queue_pair.send.unacknowledged_psn));
    if (queue_pair.service == Service::ud) {
        packet.route = request.route;
        packet.destination_qpn = request.remote_qpn & wire::multicast_qpn;
        packet.qkey = (request.qkey & controlled_qkey) != 0 ? queue_pair.attributes.qkey : request.qkey;
        packet.source_qpn = queue_pair.number;
    } else {
        packet.route = queue_pair.route;
        packet.destination_qpn = queue_pair.attributes.dest_qp_num;
    }
    packet.address = request.remote_address;
    packet.rkey = request.rkey;
    packet.length = static_cast<std::uint32_t>(request.opcode == IB_WR_ATOMIC_WRITE ? 8 : request.length);
    packet.placement = request.placement;
    packet.selectivity = request.selectivity;
    const bool swaps = request.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
    packet.swap_or_add = swaps ? request.swap : request.compare_or_add;
    packet.compare = swaps ? request.compare_or_add : 0;
    packet.immediate = request.immediate;
    packet.invalidate_rkey = request.key;
    return packet;
}

bool fill_payload(QueuePair& queue_pair, const SendRequest& request, std::uint64_t offset, std::span<std::byte> bytes) {
    if (bytes.empty()) {
        return true;
    }
    if ((request.flags & IB_SEND_INLINE) != 0) {
        std::memcpy(bytes.data(), request.inline_data.data() + offset, bytes.size());
        return true;
    }
    return queue_pair.adapter.keys.gather(queue_pair.accessor(), request.list, offset, bytes, request.call);
}

/// Sends the packet at the cursor, or fails the request. False if it has to wait.
bool send_packet(QueuePair& queue_pair, SendRequest& request) {
    SendState& send = queue_pair.send;
    const std::uint32_t index = send.cursor_packet;
    if (wire::psn_distance(send.unacknowledged_psn, wire::psn_add(request.first_psn, index)) >= window_packets ||
        (is_read(request.opcode) && index > request.packets_done)) {
        return false;
    }
    wire::Packet packet = headers_of(queue_pair, request, index);
    const std::uint64_t offset = std::uint64_t{index} * request.mtu;
    std::uint32_t count = 1;
    if (is_read(request.opcode)) {
        count = std::min(request.packets - index, packets_per_read - index % packets_per_read);
        packet.address += offset;
        packet.length =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(request.length - offset, count * request.mtu));
    }
    const std::size_t bytes =
        packet.opcode->has_payload ? std::min<std::uint64_t>(packet.length - offset, request.mtu) : 0;
    wire::Encoded encoded = wire::encode(packet, bytes);
    if (!fill_payload(queue_pair, request, offset, encoded.payload)) {
        request.status = IB_WC_LOC_PROT_ERR;
        return true;
    }
    queue_pair.adapter.send(std::move(encoded.frame));

    send.cursor_packet += count;
    if (const std::uint32_t end = wire::psn_add(packet.psn, count); wire::psn_distance(send.unsent_psn, end) > 0) {
        send.unsent_psn = end;
    }
    if (queue_pair.service != Service::rc) {
        request.packets_done = send.cursor_packet;
        send.unacknowledged_psn = send.unsent_psn;
    } else if (queue_pair.deadline == engine::never) {
        start_retransmission_timer(queue_pair);
    }
    return true;
}

/// It counts against the budget, since a process can supply requests without end that need no packet.
bool fetch(QueuePair& queue_pair, unsigned& budget) {
    if (budget == 0 && queue_pair.has_unfetched_send()) {
        queue_pair.adapter.schedule(queue_pair);
    }
    const bool fetched = budget != 0 && queue_pair.state() == IB_QPS_RTS && queue_pair.fetch_send();
    budget -= fetched ? 1 : 0;
    return fetched;
}

/// False if there is nothing to do until something changes.
bool advance(QueuePair& queue_pair, unsigned& budget) {
    SendState& send = queue_pair.send;
    if (!queue_pair.is_sending() || send.waiting_for_receiver ||
        (send.cursor == queue_pair.sends.size() && !fetch(queue_pair, budget))) {
        return false;
    }
    SendRequest& request = queue_pair.sends[send.cursor];
    if (send.cursor == send.started) {
        if (!may_start(queue_pair, request)) {
            return false;
        }
        const bool in_group = queue_pair.adapter.group() != nullptr;
        // Left unstarted, it can take the shortcut in the next step.
        if (in_group && budget == 0) {
            queue_pair.adapter.schedule(queue_pair);
            return false;
        }
        if (in_group && send.started == 0 && supports(queue_pair, request.opcode) &&
            take_shortcut(queue_pair, request, request.list, request.inline_data.data())) {
            budget -=
                static_cast<unsigned>(std::min<std::uint64_t>(budget, 1 + request.length / shortcut_bytes_per_packet));
            queue_pair.sends.pop();
        } else {
            start(queue_pair, request);
        }
        return true;
    }
    // A request that failed holds up the rest until those before it have completed.
    if (request.status != IB_WC_SUCCESS) {
        return false;
    }
    send.cursor_packet = std::max(send.cursor_packet, request.packets_done);
    if (send.cursor_packet == request.packets) {
        ++send.cursor;
        send.cursor_packet = 0;
        return true;
    }
    if (budget == 0) {
        queue_pair.adapter.schedule(queue_pair);
        return false;
    }
    const bool sent = send_packet(queue_pair, request);
    budget -= sent ? 1 : 0;
    return sent;
}

}  // namespace

constexpr SendOrder blank_order;

bool supports(const QueuePair& queue_pair, ib_wr_opcode opcode) {
    const Capabilities& device = queue_pair.adapter.traits.capabilities;
    const bool reliable = queue_pair.service == Service::rc;
    const bool connected = queue_pair.service != Service::ud;
    switch (opcode) {
        case IB_WR_SEND:
            return true;
        case IB_WR_SEND_WITH_IMM:
            return device.immediate;
        case IB_WR_RDMA_WRITE:
            return connected;
        case IB_WR_RDMA_WRITE_WITH_IMM:
            return connected && device.immediate;
        case IB_WR_RDMA_READ:
            return reliable;
        case IB_WR_RDMA_READ_WITH_INV:
            return reliable && device.read_with_invalidate;
        case IB_WR_SEND_WITH_INV:
            return reliable && (device.fast_registration || device.memory_windows);
        case IB_WR_ATOMIC_CMP_AND_SWP:
        case IB_WR_ATOMIC_FETCH_AND_ADD:
            return reliable && device.atomics;
        case IB_WR_ATOMIC_WRITE:
            return reliable && device.atomic_write;
        case IB_WR_FLUSH:
            return reliable && (device.flush_global || device.flush_persistent);
        case IB_WR_REG_MR:
            return connected && device.fast_registration;
        case IB_WR_LOCAL_INV:
            return (reliable || (connected && device.uc_local_invalidate)) &&
                   (device.fast_registration || device.memory_windows);
        case IB_WR_BIND_MW:
            return connected && device.memory_windows;
        default:
            return false;
    }
}

bool may_use_list(const QueuePair& queue_pair, ib_wr_opcode opcode, std::span<const ib_sge> list) {
    const bool written = is_read(opcode) || is_atomic(opcode);
    const bool written_by_peer = is_read(opcode) && queue_pair.adapter.traits.quirks.read_sink_needs_remote_write;
    const unsigned rights = (written ? IB_ACCESS_LOCAL_WRITE : 0) | (written_by_peer ? IB_ACCESS_REMOTE_WRITE : 0);
    return queue_pair.adapter.keys.covers(queue_pair.accessor(), list, rights);
}

bool takes_list(const QueuePair& queue_pair, ib_wr_opcode opcode, std::uint32_t elements) {
    return elements <= queue_pair.capacity.max_send_sge &&
           (!is_read(opcode) || elements <= queue_pair.adapter.traits.limits.max_sge_rd);
}

void run_requester(QueuePair& queue_pair, unsigned& budget) {
    while (advance(queue_pair, budget)) {
        retire_sends(queue_pair);
    }
}

void renumber_sends(QueuePair& queue_pair, std::uint32_t psn) {
    SendState& send = queue_pair.send;
    send.unacknowledged_psn = send.unsent_psn = psn;
    for (std::size_t index = 0; index < send.started; ++index) {
        SendRequest& request = queue_pair.sends[index];
        request.first_psn = (psn - request.packets_done) & wire::psn_mask;
        psn = wire::psn_add(request.first_psn, request.packets);
    }
    send.next_psn = psn;
    send.cursor = 0;
    send.cursor_packet = 0;
    if (send.started != 0) {
        queue_pair.adapter.schedule(queue_pair);
    }
}

}  // namespace verbsim::drivers::transport
