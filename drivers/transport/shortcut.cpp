// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Moves a whole SEND, WRITE or READ between neighbours, with no packets and, where it can, with one copy.
//
// It knows only success. It changes nothing that packets would not have changed until it is sure of that, and leaves
// every other case to them, so each error has one implementation.
#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

using wire::Service;

/// The Guard is held for as long as the copy takes.
constexpr std::uint64_t longest_shortcut_bytes = std::uint64_t{8} << 20U;

bool leads_to(const QueuePair& from, const QueuePair& to) {
    return from.attributes.dest_qp_num == to.number && from.route.source == to.route.destination &&
           to.adapter.has_address(from.route.destination_mac);
}

/// The QP that would take the request's first packet as the next in its sequence, and whose answers would come back.
QueuePair* waiting_peer(const QueuePair& queue_pair, const SendRequest& request) {
    const Adapter* target = queue_pair.adapter.neighbour(queue_pair.route.destination_mac);
    QueuePair* peer = target != nullptr ? target->find_queue_pair(queue_pair.attributes.dest_qp_num) : nullptr;
    if (peer == nullptr || peer->service != queue_pair.service || !peer->is_receiving() ||
        kernel::is_ipv4(peer->route.source) != kernel::is_ipv4(peer->route.destination) ||
        !leads_to(queue_pair, *peer) || !leads_to(*peer, queue_pair)) {
        return nullptr;
    }
    const ResponderState& responder = peer->responder;
    const bool waits = responder.expected_psn == request.first_psn && responder.message == nullptr &&
                       (responder.heard_from_peer || peer->state() != IB_QPS_RTR) && peer->mtu() == request.mtu &&
                       request.length <= target->traits.limits.max_msg_sz;
    return waits ? peer : nullptr;
}

/// Gives `store` the request's data, piece by piece, with each piece's offset.
template <class Store>
bool read_message(QueuePair& queue_pair, const SendRequest& request, Store store) {
    if ((request.flags & IB_SEND_INLINE) != 0) {
        return request.length == 0 || store(0, std::span(request.inline_data).first(request.length));
    }
    std::uint64_t offset = 0;
    for (const ib_sge& element : request.list) {
        if (element.length == 0) {
            continue;
        }
        const Region* region =
            queue_pair.adapter.keys.open(queue_pair.accessor(), element.lkey, element.addr, element.length, 0);
        if (region == nullptr || !read_pieces(*region, element.addr, element.length, queue_pair.adapter.staging(),
                                              request.call, offset, store)) {
            return false;
        }
        offset += element.length;
    }
    return true;
}

bool can_complete_receive(QueuePair& peer) {
    return peer.receive_completions->has_room() && peer.take_receive();
}

bool move_send(QueuePair& queue_pair, const SendRequest& request, QueuePair& peer) {
    return can_complete_receive(peer) && request.length <= peer.responder.receive.length &&
           read_message(queue_pair, request, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
               return fill_receive(peer, offset, bytes);
           });
}

/// Null for an empty request too, whose key is not looked at.
const Region* open_target(const QueuePair& peer, const SendRequest& request, unsigned right) {
    return request.length == 0 || !allows(peer, right)
               ? nullptr
               : peer.adapter.keys.open(peer.accessor(), request.rkey, request.remote_address, request.length, right);
}

bool move_write(QueuePair& queue_pair, const SendRequest& request, QueuePair& peer) {
    const Region* region = open_target(peer, request, IB_ACCESS_REMOTE_WRITE);
    return region != nullptr && (request.opcode == IB_WR_RDMA_WRITE || can_complete_receive(peer)) &&
           read_message(queue_pair, request, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
               return copy(*region, request.remote_address + offset, as_source(bytes), check::Access::write,
                           region->call);
           });
}

bool move_read(QueuePair& queue_pair, const SendRequest& request, const QueuePair& peer) {
    const Region* region = open_target(peer, request, IB_ACCESS_REMOTE_READ);
    return region != nullptr && peer.attributes.max_dest_rd_atomic != 0 &&
           read_pieces(*region, request.remote_address, request.length, queue_pair.adapter.staging(), region->call, 0,
                       [&](std::uint64_t offset, std::span<const std::byte> bytes) {
                           return queue_pair.adapter.keys.scatter(queue_pair.accessor(), request.list, offset, bytes,
                                                                  request.call);
                       });
}

bool move_data(QueuePair& queue_pair, const SendRequest& request, QueuePair& peer) {
    const bool takes_immediate = peer.adapter.traits.capabilities.immediate;
    switch (request.opcode) {
        case IB_WR_SEND:
            return move_send(queue_pair, request, peer);
        case IB_WR_SEND_WITH_IMM:
            return takes_immediate && move_send(queue_pair, request, peer);
        case IB_WR_RDMA_WRITE:
            return move_write(queue_pair, request, peer);
        case IB_WR_RDMA_WRITE_WITH_IMM:
            return takes_immediate && move_write(queue_pair, request, peer);
        case IB_WR_RDMA_READ:
            return move_read(queue_pair, request, peer);
        default:
            return false;
    }
}

/// Leaves both sides' sequence numbers and counters as the packets would have.
void account_for(QueuePair& queue_pair, SendRequest& request, QueuePair& peer) {
    const auto one_for_each = [&](std::uint32_t packets) { return (request.packets + packets - 1) / packets; };
    const bool read = request.opcode == IB_WR_RDMA_READ;
    const std::uint32_t requests = read ? one_for_each(packets_per_read) : request.packets;
    const std::uint32_t acknowledgements =
        queue_pair.service == Service::rc ? one_for_each(packets_per_acknowledgement) : 0;
    const std::uint32_t responses = read ? request.packets : acknowledgements;

    Counters& here = queue_pair.adapter.counters;
    Counters& there = peer.adapter.counters;
    here.packets_sent += requests;
    there.packets_received += requests;
    there.packets_sent += responses;
    here.packets_received += responses;
    here.responses_received += responses;

    SendState& send = queue_pair.send;
    request.packets_done = request.packets;
    peer.responder.expected_psn = send.unacknowledged_psn = send.unsent_psn = send.next_psn;
    peer.responder.msn = wire::psn_add(peer.responder.msn, read ? requests : 1);
    peer.responder.nak_sent = false;
}

void complete_at_peer(const QueuePair& queue_pair, const SendRequest& request, QueuePair& peer) {
    const bool immediate = request.opcode != IB_WR_SEND;
    peer.complete_receive(
        {.opcode = request.opcode == IB_WR_RDMA_WRITE_WITH_IMM ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV,
         .length = static_cast<std::uint32_t>(request.length),
         .flags = immediate ? IB_WC_WITH_IMM : 0,
         .immediate_or_key = immediate ? request.immediate : 0,
         .source_qpn = queue_pair.number,
         .source_mac = queue_pair.route.source_mac,
         .ipv4 = kernel::is_ipv4(queue_pair.route.source),
         .solicited = (request.flags & IB_SEND_SOLICITED) != 0});
}

}  // namespace

bool take_shortcut(QueuePair& queue_pair, SendRequest& request) {
    if (queue_pair.service == Service::ud || queue_pair.send.started != 1 || request.status != IB_WC_SUCCESS ||
        request.length > longest_shortcut_bytes) {
        return false;
    }
    QueuePair* peer = waiting_peer(queue_pair, request);
    if (peer == nullptr || !move_data(queue_pair, request, *peer)) {
        return false;
    }
    account_for(queue_pair, request, *peer);
    if (request.opcode != IB_WR_RDMA_WRITE && request.opcode != IB_WR_RDMA_READ) {
        complete_at_peer(queue_pair, request, *peer);
    }
    return true;
}

}  // namespace verbsim::drivers::transport
