// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// The bytes of <rdma/rdma_user_rxe.h>, as of Linux 6.12. The host's copy may be older than FLUSH, and its flexible
/// arrays move in C++.
namespace verbsim::drivers::user::rxe {

inline constexpr std::uint32_t abi_version = 2;

/// Offsets in a queue's memory. The indices count entries, and each side writes one of them.
namespace queue {
inline constexpr std::size_t log2_entry_bytes = 0;
inline constexpr std::size_t index_mask = 4;
inline constexpr std::size_t producer = 128;
inline constexpr std::size_t consumer = 256;
inline constexpr std::size_t entries = 384;
}  // namespace queue

/// Ends a request. Its scatter list, or its inline data, follows.
struct Buffers {
    std::uint32_t length;
    std::array<std::uint32_t, 2> progress;
    std::uint32_t num_sge;
    std::array<std::uint32_t, 2> unused;
};

struct SendEntry {
    struct Rdma {
        std::uint64_t remote_addr;
        std::uint32_t rkey;
    };
    struct Flush {
        std::uint64_t remote_addr;
        std::uint32_t length;
        std::uint32_t rkey;
        std::uint8_t type;
        std::uint8_t level;
    };
    struct Atomic {
        std::uint64_t remote_addr;
        std::uint64_t compare_add;
        std::uint64_t swap;
        std::uint32_t rkey;
    };
    struct Datagram {
        std::uint32_t remote_qpn;
        std::uint32_t remote_qkey;
        std::uint32_t pkey_index;
        std::uint32_t ah_num;
    };
    struct Window {
        std::uint64_t addr;
        std::uint64_t length;
        std::uint32_t mr_lkey;
        std::uint32_t mw_rkey;
        std::uint32_t rkey;
        std::uint32_t access;
    };

    std::uint64_t wr_id;
    std::uint32_t reserved;
    std::uint32_t opcode;
    std::uint32_t send_flags;
    std::uint32_t immediate_or_key;
    union {
        Rdma rdma;
        Flush flush;
        Atomic atomic;
        Datagram ud;
        Window mw;
    };
    /// An address vector, for providers that know no `ah_num`, and then rxe's own notes.
    std::array<std::byte, 128> unused;
    Buffers buffers;
};

struct ReceiveEntry {
    std::uint64_t wr_id;
    std::uint64_t unused;
    Buffers buffers;
};

/// Where to map a queue. It is also the answer to the creation or resizing of a CQ.
struct Place {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t pad = 0;
};

struct QpAnswer {
    Place receives;
    Place sends;
};

struct SrqAnswer {
    Place receives;
    std::uint32_t srq_num = 0;
    std::uint32_t reserved = 0;
};

struct AhAnswer {
    std::uint32_t ah_num = 0;
    std::uint32_t reserved = 0;
};

}  // namespace verbsim::drivers::user::rxe
