// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/kernel/net/frame.hpp"

/// RoCEv2 packets, to and from Ethernet frames. Nothing here has state or passes a switch point.
namespace verbsim::drivers::wire {

inline constexpr std::uint16_t roce_udp_port = 4791;
inline constexpr std::uint16_t default_pkey = 0xffff;
inline constexpr std::uint32_t multicast_qpn = 0xff'ffff;

/// The top three bits of an opcode.
enum class Service : std::uint8_t { rc = 0x00, uc = 0x20, ud = 0x60 };

enum class Operation : std::uint8_t {
    send,
    write,
    read_request,
    read_response,
    acknowledge,
    atomic_acknowledge,
    compare_swap,
    fetch_add,
    flush,
    atomic_write,
};

/// What an opcode means, and which headers follow its BTH.
struct Opcode {
    std::uint8_t value = 0;
    Service service = Service::rc;
    Operation operation = Operation::send;
    /// As the specification has it, without the service: "SEND_LAST_WITH_IMMEDIATE".
    const char* name = "";
    /// Its place in a message. An ONLY packet, and every operation of one packet, is both.
    bool first = false;
    bool last = false;

    bool has_deth = false;
    bool has_feth = false;
    bool has_reth = false;
    bool has_atomic_eth = false;
    bool has_aeth = false;
    bool has_atomic_ack_eth = false;
    bool has_immediate = false;
    bool has_invalidate = false;
    /// An atomic write's 8 bytes are a payload.
    bool has_payload = false;
    /// The BTH and those after it.
    std::uint8_t header_bytes = 0;

    /// It goes to the responder.
    [[nodiscard]] constexpr bool is_request() const {
        return operation != Operation::read_response && operation != Operation::acknowledge &&
               operation != Operation::atomic_acknowledge;
    }
    [[nodiscard]] constexpr bool is_atomic() const {
        return operation == Operation::compare_swap || operation == Operation::fetch_add;
    }
    /// It takes one of the responder's `max_dest_rd_atomic` resources, and only its own response completes it.
    /// FLUSH and atomic write are answered by an empty RDMA_READ_RESPONSE_ONLY.
    [[nodiscard]] constexpr bool needs_response() const {
        return is_atomic() || operation == Operation::read_request || operation == Operation::flush ||
               operation == Operation::atomic_write;
    }
    /// The responder completes a receive request with this packet.
    [[nodiscard]] constexpr bool completes_receive() const {
        return operation == Operation::send ? last : has_immediate;
    }
};

/// Null for a value that RC, UC and UD do not use.
const Opcode* find_opcode(std::uint8_t value);

enum class Extra : std::uint8_t { none, immediate, invalidate };

/// The opcode of one packet of a message, or null if the service has none. `extra` is the message's: it counts only
/// in the last packet.
const Opcode* find_opcode(Service service, Operation operation, bool first = true, bool last = true,
                          Extra extra = Extra::none);

/// The AETH's syndrome: a kind in the top bits, and a credit count, an RNR timer or a NAK code in the low five.
namespace syndrome {

inline constexpr std::uint8_t kind_mask = 0xe0;
inline constexpr std::uint8_t value_mask = 0x1f;

inline constexpr std::uint8_t ack = 0x00;
inline constexpr std::uint8_t rnr_nak = 0x20;
inline constexpr std::uint8_t nak = 0x60;

inline constexpr std::uint8_t ack_without_credits = 0x1f;
inline constexpr std::uint8_t nak_sequence_error = 0x60;
inline constexpr std::uint8_t nak_invalid_request = 0x61;
inline constexpr std::uint8_t nak_remote_access = 0x62;
inline constexpr std::uint8_t nak_remote_operation = 0x63;

}  // namespace syndrome

inline constexpr std::uint32_t psn_mask = 0xff'ffff;

constexpr std::uint32_t psn_add(std::uint32_t psn, std::uint32_t count) {
    return (psn + count) & psn_mask;
}

/// How far `later` is ahead of `earlier` on the 24-bit circle; negative if it is behind.
constexpr std::int32_t psn_distance(std::uint32_t earlier, std::uint32_t later) {
    return static_cast<std::int32_t>((later - earlier) << 8U) >> 8;
}

/// Every header field, in host order. Those of headers that the opcode lacks are ignored, and decode as zero.
struct Packet {
    /// A GID is an `IpAddress` as it stands. `encode` supplies the destination port.
    kernel::UdpHeaders route;

    // BTH
    const Opcode* opcode = nullptr;
    bool solicited = false;
    bool migrated = false;
    bool ack_request = false;
    std::uint16_t pkey = default_pkey;
    std::uint32_t destination_qpn = 0;
    std::uint32_t psn = 0;

    // DETH
    std::uint32_t qkey = 0;
    std::uint32_t source_qpn = 0;

    // FETH: the values of ib_placement_type and ib_selectivity_level
    std::uint8_t placement = 0;
    std::uint8_t selectivity = 0;

    // RETH; the first two are also the AtomicETH's
    std::uint64_t address = 0;
    std::uint32_t rkey = 0;
    std::uint32_t length = 0;

    // AtomicETH
    std::uint64_t swap_or_add = 0;
    std::uint64_t compare = 0;

    // AETH and AtomicAckETH
    std::uint8_t syndrome = 0;
    std::uint32_t msn = 0;
    std::uint64_t original = 0;

    /// The one field in network order, as `ib_send_wr` and `ib_wc` hold it.
    std::uint32_t immediate = 0;
    std::uint32_t invalidate_rkey = 0;

    friend bool operator==(const Packet&, const Packet&) = default;
};

struct Encoded {
    kernel::FramePtr frame;
    /// Inside the frame, for the caller to fill before it sends it.
    std::span<std::byte> payload;
};

/// A frame with all headers and padding written. Its ICRC is deferred until `Frame::finish`.
Encoded encode(const Packet& packet, std::size_t payload_bytes = 0);

/// The spans are inside the frame.
struct Decoded {
    Packet packet;
    /// Without padding.
    std::span<const std::byte> payload;
    /// 20 or 40 bytes. A UD receive gets them at the end of its 40 bytes of GRH.
    std::span<const std::byte> ip_header;
};

/// Nothing for a frame that a device drops in silence: not RoCEv2, cut short, of an unknown opcode or version, with a
/// payload that its opcode cannot have, or with a wrong ICRC.
std::optional<Decoded> decode(const kernel::Frame& frame);

/// The invariant CRC of a well-formed RoCEv2 frame, whose last four bytes hold it, low byte first.
std::uint32_t icrc(std::span<const std::byte> frame);

}  // namespace verbsim::drivers::wire
