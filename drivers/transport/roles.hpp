// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "drivers/transport/queue_pair.hpp"

/// The protocol's roles, which the adapter calls under its Guard. The requester turns send requests into packets, the
/// responder carries out a peer's requests, and the completer takes the answers and ends the send requests.
namespace verbsim::drivers::transport {

/// A long RC message asks for an acknowledgement several times within a window.
inline constexpr std::uint32_t packets_per_acknowledgement = 32;
/// Responses have no window, so a longer READ is asked for a piece at a time.
inline constexpr std::uint32_t packets_per_read = 256;

/// Only its own response completes such a request, and it counts against `max_rd_atomic`.
constexpr bool needs_response(ib_wr_opcode opcode) {
    return opcode == IB_WR_RDMA_READ || opcode == IB_WR_RDMA_READ_WITH_INV || opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
           opcode == IB_WR_ATOMIC_FETCH_AND_ADD || opcode == IB_WR_FLUSH || opcode == IB_WR_ATOMIC_WRITE;
}

constexpr bool is_send(ib_wr_opcode opcode) {
    return opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_SEND_WITH_INV;
}

constexpr bool carries_data(ib_wr_opcode opcode) {
    return is_send(opcode) || opcode == IB_WR_RDMA_WRITE || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

constexpr bool is_read(ib_wr_opcode opcode) {
    return opcode == IB_WR_RDMA_READ || opcode == IB_WR_RDMA_READ_WITH_INV;
}

constexpr bool is_atomic(ib_wr_opcode opcode) {
    return opcode == IB_WR_ATOMIC_CMP_AND_SWP || opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

/// Consumers leave the list of any other request uninitialised.
constexpr bool has_list(ib_wr_opcode opcode) {
    return carries_data(opcode) || is_read(opcode) || is_atomic(opcode);
}

constexpr std::uint32_t packets_for(std::uint64_t bytes, std::uint32_t mtu) {
    return bytes <= mtu ? 1 : static_cast<std::uint32_t>((bytes + mtu - 1) / mtu);
}

// requester.cpp

/// Copying this is faster than the string instruction with which the compiler clears one.
extern const SendOrder blank_order;

/// Whether the device and the type of QP have this kind of request.
bool supports(const QueuePair& queue_pair, ib_wr_opcode opcode);
/// Whether such a request may have a list of so many elements.
bool takes_list(const QueuePair& queue_pair, ib_wr_opcode opcode, std::uint32_t elements);
/// Whether its keys allow the request to use the whole of its list.
bool may_use_list(const QueuePair& queue_pair, ib_wr_opcode opcode, std::span<const ib_sge> list);
void run_requester(QueuePair& queue_pair, unsigned& budget);
/// Makes `psn` the number of the oldest packet that is not acknowledged.
void renumber_sends(QueuePair& queue_pair, std::uint32_t psn);

// shortcut.cpp

/// Carries out and completes a supported request that has none before it, as its packets would. False if they must.
bool take_shortcut(QueuePair& queue_pair, const SendOrder& order, std::span<const ib_sge> list,
                   const std::byte* inline_data);

// completer.cpp

void on_response(QueuePair& queue_pair, const wire::Decoded& response);
void on_timer(QueuePair& queue_pair);
void start_retransmission_timer(QueuePair& queue_pair);
/// Completes the oldest requests, for as long as they have finished or failed.
void retire_sends(QueuePair& queue_pair);
/// The peer has ended an iWARP connection. What has been sent whole and needs no response counts as done, as it would
/// once TCP had it; the QP fails, and the rest is flushed.
void end_stream(QueuePair& queue_pair);

// responder.cpp and datagram.cpp

/// Whether the QP lets its peer use these `ib_access_flags`.
bool allows(const QueuePair& queue_pair, unsigned rights);
void on_request(QueuePair& queue_pair, const wire::Decoded& request);
void on_datagram(QueuePair& queue_pair, const wire::Decoded& datagram);
/// Writes into the receive request that the QP has taken.
bool fill_receive(QueuePair& queue_pair, std::uint64_t offset, std::span<const std::byte> bytes);
/// Ends that request with the message whose last packet this is.
void finish_receive(QueuePair& queue_pair, const wire::Packet& packet, std::uint64_t length);
/// Ends it in error, which is the end of the QP too.
void fail_receive(QueuePair& queue_pair, ib_wc_status status, std::uint64_t length = 0);

}  // namespace verbsim::drivers::transport
