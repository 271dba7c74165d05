// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Moves a whole SEND, WRITE or READ within an AdapterGroup, with no packets and, where it can, with one copy.
//
// It knows only success. It changes nothing that packets would not have changed until it is sure of that, and leaves
// every other case to them, so each error has one implementation. tests/drivers/transport/shortcut.c compares the
// two on random traffic.
#include "core/check/memory/uninitialised.hpp"
#include "core/kernel/memory/foreign.hpp"
#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

using check::Access;
using wire::Service;

/// The Guard is held for as long as the copy takes.
constexpr std::uint64_t longest_shortcut_bytes = std::uint64_t{8} << 20U;
/// Enough to make a system call's own cost small, and little enough to stay in the cache.
constexpr std::size_t staging_bytes = std::size_t{128} << 10U;

/// A place in a region that has been opened for the bytes that follow it. A finding about them points at `call`.
struct Place {
    const Region* region;
    std::uint64_t iova;
    const Call& call;
};

bool leads_to(const QueuePair& from, const QueuePair& to) {
    return from.attributes.dest_qp_num == to.number && to.adapter.has_address(from.route.destination_mac) &&
           from.route.source == to.route.destination;
}

/// The QP that takes our packets as they are, and whose answers come back.
[[gnu::noinline]] QueuePair* find_partner(const QueuePair& queue_pair) {
    const Adapter* target = queue_pair.adapter.member_at(queue_pair.route.destination_mac);
    QueuePair* peer = target != nullptr ? target->find_queue_pair(queue_pair.attributes.dest_qp_num) : nullptr;
    const bool fits = peer != nullptr && peer->service == queue_pair.service && peer->service != Service::ud &&
                      peer->mtu() == queue_pair.mtu() && leads_to(queue_pair, *peer) && leads_to(*peer, queue_pair) &&
                      kernel::is_ipv4(queue_pair.route.source) == kernel::is_ipv4(peer->route.source);
    return fits ? peer : nullptr;
}

/// The partner, if our next packet would reach it now and be the next in its sequence.
QueuePair* waiting_peer(QueuePair& queue_pair, const AdapterGroup& group) {
    if (queue_pair.partner_as_of != group.changes) [[unlikely]] {
        queue_pair.partner = find_partner(queue_pair);
        queue_pair.partner_as_of = group.changes;
    }
    QueuePair* peer = queue_pair.partner;
    const bool waits = peer != nullptr && peer->is_receiving() &&
                       peer->responder.expected_psn == queue_pair.send.next_psn && peer->responder.message == nullptr &&
                       (peer->responder.heard_from_peer || peer->state() != IB_QPS_RTR) &&
                       queue_pair.adapter.can_bypass_fabric(peer->adapter);
    return waits ? peer : nullptr;
}

/// Null unless the bytes are in our own memory and are fit to use.
std::byte* pointer_to(const Extent& extent, Access access, const Call& call) {
    const AddressSpace& space = *extent.space;
    std::byte* memory =
        space.reach != nullptr ? space.reach(space.context, extent.address, extent.bytes, access, call) : nullptr;
    const bool usable = memory != nullptr && !is_foreign(memory) && check::use(memory, extent.bytes, access, call);
    if (usable && access == Access::write) {
        check::note_store(memory, extent.bytes);
    }
    return usable ? memory : nullptr;
}

[[gnu::noinline]] std::span<std::byte> stage(Adapter& adapter, std::size_t bytes) {
    arena::Vector<std::byte>& staging = adapter.group()->staging;
    staging.resize(staging_bytes);
    return std::span(staging).first(std::min(bytes, staging_bytes));
}

/// Moves as much as lies together on both sides, and says how much; 0 for a failure. It needs a copy of its own only
/// if neither side has a pointer.
std::uint64_t move_piece(Adapter& adapter, const Place& from, const Place& to, std::uint64_t length) {
    const Extent source = locate(*from.region, from.iova, length);
    const Extent target = locate(*to.region, to.iova, source.bytes);
    std::byte* read = pointer_to({source.space, source.address, target.bytes}, Access::read, from.call);
    std::byte* written = pointer_to(target, Access::write, to.call);
    if (read != nullptr && written != nullptr) [[likely]] {
        std::memmove(written, read, target.bytes);
        return target.bytes;
    }
    const std::span<std::byte> bytes = read == nullptr && written == nullptr
                                           ? stage(adapter, target.bytes)
                                           : std::span(read != nullptr ? read : written, target.bytes);
    const bool moved = (read != nullptr || copy(*from.region, from.iova, bytes, Access::read, from.call)) &&
                       (written != nullptr || copy(*to.region, to.iova, bytes, Access::write, to.call));
    return moved ? bytes.size() : 0;
}

/// Walks a scatter list, and opens each element that it comes to.
struct ListWalk {
    const Keys& keys;
    Accessor accessor;
    std::span<const ib_sge> rest;
    unsigned rights;
    Place place;
    std::uint64_t bytes_left = 0;

    /// False at the end of the list, or at an element that its key does not allow.
    bool has_bytes() {
        for (; bytes_left == 0; rest = rest.subspan(1)) {
            if (rest.empty()) {
                return false;
            }
            const ib_sge element = rest.front();
            place.iova = element.addr;
            bytes_left = element.length;
            place.region = keys.open(accessor, element.lkey, element.addr, element.length, rights);
        }
        return place.region != nullptr;
    }

    void skip(std::uint64_t bytes) {
        place.iova += bytes;
        bytes_left -= bytes;
    }
};

bool move_lists(Adapter& adapter, ListWalk& from, ListWalk& to, std::uint64_t length) {
    while (length != 0) {
        if (!from.has_bytes() || !to.has_bytes()) {
            return false;
        }
        const std::uint64_t bytes =
            move_piece(adapter, from.place, to.place, std::min(length, std::min(from.bytes_left, to.bytes_left)));
        if (bytes == 0) {
            return false;
        }
        from.skip(bytes);
        to.skip(bytes);
        length -= bytes;
    }
    return true;
}

bool has_immediate(ib_wr_opcode opcode) {
    return opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

bool completes_receive(ib_wr_opcode opcode) {
    return opcode == IB_WR_SEND || has_immediate(opcode);
}

/// Makes the responder's checks. It takes a receive request only where packets would too.
bool admit(QueuePair& peer, const SendOrder& order, const Region*& target) {
    const Traits& traits = peer.adapter.traits;
    if (order.length > traits.limits.max_msg_sz || (has_immediate(order.opcode) && !traits.capabilities.immediate)) {
        return false;
    }
    if (!is_send(order.opcode)) {
        const bool read = order.opcode == IB_WR_RDMA_READ;
        const unsigned right = read ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE;
        target = peer.adapter.keys.open(peer.accessor(), order.rkey, order.remote_address, order.length, right);
        if (target == nullptr || !allows(peer, right) || (read && peer.attributes.max_dest_rd_atomic == 0)) {
            return false;
        }
    }
    return !completes_receive(order.opcode) || (peer.receive_completions->has_room() && peer.take_receive() &&
                                                (target != nullptr || order.length <= peer.responder.receive.length));
}

bool move_message(QueuePair& queue_pair, const SendOrder& order, std::span<const ib_sge> list,
                  const std::byte* inline_data, QueuePair& peer) {
    const bool read = order.opcode == IB_WR_RDMA_READ;
    const bool is_inline = (order.flags & IB_SEND_INLINE) != 0;
    ListWalk ours{queue_pair.adapter.keys, queue_pair.accessor(), list, 0, {nullptr, 0, order.call}};
    const bool may_start = read || list.size() > 1 ? may_use_list(queue_pair, order.opcode, list)
                                                   : is_inline || order.length == 0 || ours.has_bytes();
    const Region* target = nullptr;
    if (!may_start || !admit(peer, order, target)) {
        return false;
    }
    if (is_inline) {
        const std::span bytes(inline_data, order.length);
        return target != nullptr ? copy(*target, order.remote_address, as_source(bytes), Access::write, target->call)
                                 : fill_receive(peer, 0, bytes);
    }
    const ReceiveRequest& receive = peer.responder.receive;
    ListWalk theirs{peer.adapter.keys,
                    peer.receive_accessor(),
                    receive.list,
                    IB_ACCESS_LOCAL_WRITE,
                    {target, order.remote_address, target != nullptr ? target->call : receive.call},
                    target != nullptr ? order.length : 0};
    return read ? move_lists(queue_pair.adapter, theirs, ours, order.length)
                : move_lists(queue_pair.adapter, ours, theirs, order.length);
}

/// Leaves both sides' sequence numbers and counters as the packets would have.
void account_for(QueuePair& queue_pair, const SendOrder& order, QueuePair& peer) {
    const std::uint32_t packets = packets_for(order.length, queue_pair.mtu());
    const auto one_for_each = [packets](std::uint32_t count) { return (packets + count - 1) / count; };
    const bool read = order.opcode == IB_WR_RDMA_READ;
    const std::uint32_t requests = read ? one_for_each(packets_per_read) : packets;
    const std::uint32_t acknowledgements =
        queue_pair.service == Service::rc ? one_for_each(packets_per_acknowledgement) : 0;
    const std::uint32_t responses = read ? packets : acknowledgements;

    Counters& here = queue_pair.adapter.counters;
    Counters& there = peer.adapter.counters;
    here.packets_sent += requests;
    here.packets_received += responses;
    here.responses_received += responses;
    there.packets_sent += responses;
    there.packets_received += requests;

    SendState& send = queue_pair.send;
    send.next_psn = wire::psn_add(send.next_psn, packets);
    peer.responder.expected_psn = send.unacknowledged_psn = send.unsent_psn = send.next_psn;
    peer.responder.msn = wire::psn_add(peer.responder.msn, read ? requests : 1);
    peer.responder.nak_sent = false;
}

void complete_at_peer(const QueuePair& queue_pair, const SendOrder& order, QueuePair& peer) {
    const bool immediate = has_immediate(order.opcode);
    peer.complete_receive({.opcode = is_send(order.opcode) ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
                           .length = static_cast<std::uint32_t>(order.length),
                           .flags = immediate ? IB_WC_WITH_IMM : 0,
                           .immediate_or_key = immediate ? order.immediate : 0,
                           .source_qpn = queue_pair.number,
                           .source_mac = queue_pair.route.source_mac,
                           .ipv4 = kernel::is_ipv4(queue_pair.route.source),
                           .solicited = (order.flags & IB_SEND_SOLICITED) != 0});
}

}  // namespace

[[gnu::flatten, gnu::hot]] bool take_shortcut(QueuePair& queue_pair, const SendOrder& order,
                                              std::span<const ib_sge> list, const std::byte* inline_data) {
    const bool plain =
        completes_receive(order.opcode) || order.opcode == IB_WR_RDMA_WRITE || order.opcode == IB_WR_RDMA_READ;
    const AdapterGroup* group = queue_pair.adapter.group();
    if (!plain || group == nullptr || queue_pair.state() != IB_QPS_RTS || order.status != IB_WC_SUCCESS ||
        order.length > std::min<std::uint64_t>(longest_shortcut_bytes, queue_pair.adapter.traits.limits.max_msg_sz)) {
        return false;
    }
    QueuePair* peer = waiting_peer(queue_pair, *group);
    if (peer == nullptr || !move_message(queue_pair, order, list, inline_data, *peer)) {
        return false;
    }
    account_for(queue_pair, order, *peer);
    if (completes_receive(order.opcode)) {
        complete_at_peer(queue_pair, order, *peer);
    }
    queue_pair.report_send(order, IB_WC_SUCCESS);
    return true;
}

}  // namespace verbsim::drivers::transport
