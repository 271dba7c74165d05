// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/kernel/net/frame.hpp"
#include "drivers/transport/memory.hpp"

/// What goes into an adapter's queues, and what comes out.
namespace verbsim::drivers::transport {

struct QueuePair;

/// The fields of a send request that own no memory. Only those of its opcode count.
struct SendOrder {
    std::uint64_t id = 0;
    ib_wr_opcode opcode = IB_WR_SEND;
    /// Bits of `ib_send_flags`.
    unsigned flags = 0;
    /// The sum of its list, or the range of a FLUSH.
    std::uint64_t length = 0;
    /// In network order.
    std::uint32_t immediate = 0;
    /// The key to invalidate, or to register.
    std::uint32_t key = 0;
    unsigned access = 0;

    std::uint64_t remote_address = 0;
    std::uint32_t rkey = 0;
    std::uint64_t compare_or_add = 0;
    std::uint64_t swap = 0;
    /// The values of `ib_placement_type` and `ib_selectivity_level`.
    std::uint8_t placement = 0;
    std::uint8_t selectivity = 0;
    Binding binding;

    kernel::UdpHeaders route;
    std::uint32_t remote_qpn = 0;
    std::uint32_t qkey = 0;

    /// A finding about its buffers points here.
    Call call;

    // The transport's own.
    ib_wc_status status = IB_WC_SUCCESS;
    std::uint32_t first_psn = 0;
    std::uint32_t mtu = 0;
    /// How many sequence numbers it takes, and how many of those are finished with.
    std::uint32_t packets = 0;
    std::uint32_t packets_done = 0;
};

struct SendRequest : SendOrder {
    arena::Vector<ib_sge> list;
    /// Stands in for `list` with IB_SEND_INLINE.
    arena::Vector<std::byte> inline_data;
    /// For IB_WR_REG_MR.
    Layout layout;
};

struct ReceiveRequest {
    std::uint64_t id = 0;
    std::uint64_t length = 0;
    arena::Vector<ib_sge> list;
    Call call;
};

inline void copy_list(arena::Vector<ib_sge>& to, std::span<const ib_sge> from) {
    // The usual case, which is not worth a call.
    if (from.size() == 1 && to.size() == 1) {
        to.front() = from.front();
    } else {
        to.assign(from.begin(), from.end());
    }
}

inline std::uint64_t length_of(std::span<const ib_sge> list) {
    std::uint64_t length = 0;
    for (const ib_sge& element : list) {
        length += element.length;
    }
    return length;
}

constexpr ib_wc_opcode completion_opcode(ib_wr_opcode opcode) {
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

/// Every field holds its true value, also where the specification would leave it undefined.
struct Completion {
    std::uint64_t id = 0;
    /// Alive for as long as the completion is queued.
    QueuePair* queue_pair = nullptr;
    ib_wc_status status = IB_WC_SUCCESS;
    ib_wc_opcode opcode = IB_WC_SEND;
    std::uint32_t length = 0;
    /// IB_WC_WITH_IMM or IB_WC_WITH_INVALIDATE, which say what `immediate_or_key` is.
    int flags = 0;
    std::uint32_t immediate_or_key = 0;
    /// How many send requests it stands for: its own and the unsignalled ones before it.
    std::uint32_t send_slots = 0;

    // Where a received message came from.
    std::uint32_t source_qpn = 0;
    kernel::MacAddress source_mac{};
    bool ipv4 = false;
    bool solicited = false;

    [[nodiscard]] bool is_receive() const { return (opcode & IB_WC_RECV) != 0; }
    /// It notifies a CQ that is armed for solicited completions only.
    [[nodiscard]] bool is_urgent() const { return solicited || status != IB_WC_SUCCESS; }
};

}  // namespace verbsim::drivers::transport
