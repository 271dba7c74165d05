// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/wire.hpp"

#include <boost/crc.hpp>

#include "core/kernel/net/big_endian.hpp"

namespace verbsim::drivers::wire {
namespace {

using kernel::FieldReader;
using kernel::FieldWriter;

constexpr std::size_t bth_bytes = 12;
constexpr std::size_t icrc_bytes = 4;

// The BTH's second byte, and the top bit of its ninth.
constexpr unsigned solicited_bit = 0x80;
constexpr unsigned migrated_bit = 0x40;
constexpr unsigned pad_shift = 4;
constexpr unsigned version_mask = 0x0f;
constexpr unsigned ack_request_bit = 0x80;

enum Trait : unsigned {
    first = 1U << 0U,
    last = 1U << 1U,
    only = first | last,
    feth = 1U << 2U,
    reth = 1U << 3U,
    atomic_eth = 1U << 4U,
    aeth = 1U << 5U,
    atomic_ack_eth = 1U << 6U,
    immediate = 1U << 7U,
    ieth = 1U << 8U,
    payload = 1U << 9U,
};

struct Row {
    std::uint8_t code;
    const char* name;
    Operation operation;
    unsigned traits;
};

/// The opcodes of RC. UC has those up to 0x0b, and UD has the two of SEND_ONLY.
constexpr std::array rows{
    Row{0x00, "SEND_FIRST", Operation::send, first | payload},
    Row{0x01, "SEND_MIDDLE", Operation::send, payload},
    Row{0x02, "SEND_LAST", Operation::send, last | payload},
    Row{0x03, "SEND_LAST_WITH_IMMEDIATE", Operation::send, last | immediate | payload},
    Row{0x04, "SEND_ONLY", Operation::send, only | payload},
    Row{0x05, "SEND_ONLY_WITH_IMMEDIATE", Operation::send, only | immediate | payload},
    Row{0x06, "RDMA_WRITE_FIRST", Operation::write, first | reth | payload},
    Row{0x07, "RDMA_WRITE_MIDDLE", Operation::write, payload},
    Row{0x08, "RDMA_WRITE_LAST", Operation::write, last | payload},
    Row{0x09, "RDMA_WRITE_LAST_WITH_IMMEDIATE", Operation::write, last | immediate | payload},
    Row{0x0a, "RDMA_WRITE_ONLY", Operation::write, only | reth | payload},
    Row{0x0b, "RDMA_WRITE_ONLY_WITH_IMMEDIATE", Operation::write, only | reth | immediate | payload},
    Row{0x0c, "RDMA_READ_REQUEST", Operation::read_request, only | reth},
    Row{0x0d, "RDMA_READ_RESPONSE_FIRST", Operation::read_response, first | aeth | payload},
    Row{0x0e, "RDMA_READ_RESPONSE_MIDDLE", Operation::read_response, payload},
    Row{0x0f, "RDMA_READ_RESPONSE_LAST", Operation::read_response, last | aeth | payload},
    Row{0x10, "RDMA_READ_RESPONSE_ONLY", Operation::read_response, only | aeth | payload},
    Row{0x11, "ACKNOWLEDGE", Operation::acknowledge, only | aeth},
    Row{0x12, "ATOMIC_ACKNOWLEDGE", Operation::atomic_acknowledge, only | aeth | atomic_ack_eth},
    Row{0x13, "COMPARE_SWAP", Operation::compare_swap, only | atomic_eth},
    Row{0x14, "FETCH_ADD", Operation::fetch_add, only | atomic_eth},
    Row{0x16, "SEND_LAST_WITH_INVALIDATE", Operation::send, last | ieth | payload},
    Row{0x17, "SEND_ONLY_WITH_INVALIDATE", Operation::send, only | ieth | payload},
    Row{0x1c, "FLUSH", Operation::flush, only | feth | reth},
    Row{0x1d, "ATOMIC_WRITE", Operation::atomic_write, only | reth | payload},
};

constexpr bool offers(Service service, const Row& row) {
    return service == Service::rc || (service == Service::uc ? row.code <= 0x0b : row.code == 0x04 || row.code == 0x05);
}

constexpr Opcode describe(Service service, const Row& row) {
    const auto has = [&](Trait trait) { return (row.traits & trait) != 0; };
    const auto bytes_if = [](bool present, unsigned bytes) { return present ? bytes : 0; };
    return {.value = static_cast<std::uint8_t>(static_cast<unsigned>(service) | row.code),
            .service = service,
            .operation = row.operation,
            .name = row.name,
            .first = has(first),
            .last = has(last),
            .has_deth = service == Service::ud,
            .has_feth = has(feth),
            .has_reth = has(reth),
            .has_atomic_eth = has(atomic_eth),
            .has_aeth = has(aeth),
            .has_atomic_ack_eth = has(atomic_ack_eth),
            .has_immediate = has(immediate),
            .has_invalidate = has(ieth),
            .has_payload = has(payload),
            .header_bytes = static_cast<std::uint8_t>(
                bth_bytes + bytes_if(service == Service::ud, 8) + bytes_if(has(feth), 4) + bytes_if(has(reth), 16) +
                bytes_if(has(atomic_eth), 28) + bytes_if(has(aeth), 4) + bytes_if(has(atomic_ack_eth), 8) +
                bytes_if(has(immediate) || has(ieth), 4))};
}

/// By value. An unused one has no header.
constexpr auto opcodes = [] {
    std::array<Opcode, 0x80> table{};
    for (const Service service : {Service::rc, Service::uc, Service::ud}) {
        for (const Row& row : rows) {
            if (offers(service, row)) {
                const Opcode opcode = describe(service, row);
                table[opcode.value] = opcode;
            }
        }
    }
    return table;
}();

void write_headers(FieldWriter writer, const Packet& packet, std::size_t pad_bytes) {
    const Opcode& opcode = *packet.opcode;
    writer.put<1>(opcode.value);
    writer.put<1>((packet.solicited ? solicited_bit : 0) | (packet.migrated ? migrated_bit : 0) |
                  pad_bytes << pad_shift);
    writer.put<2>(packet.pkey);
    writer.put<1>(0);
    writer.put<3>(packet.destination_qpn);
    writer.put<1>(packet.ack_request ? ack_request_bit : 0);
    writer.put<3>(packet.psn);
    if (opcode.has_deth) {
        writer.put<4>(packet.qkey);
        writer.put<1>(0);
        writer.put<3>(packet.source_qpn);
    }
    if (opcode.has_feth) {
        writer.put<4>((packet.selectivity & 0x3U) << 4U | (packet.placement & 0xfU));
    }
    if (opcode.has_reth || opcode.has_atomic_eth) {
        writer.put<8>(packet.address);
        writer.put<4>(packet.rkey);
    }
    if (opcode.has_reth) {
        writer.put<4>(packet.length);
    }
    if (opcode.has_atomic_eth) {
        writer.put<8>(packet.swap_or_add);
        writer.put<8>(packet.compare);
    }
    if (opcode.has_aeth) {
        writer.put<1>(packet.syndrome);
        writer.put<3>(packet.msn);
    }
    if (opcode.has_atomic_ack_eth) {
        writer.put<8>(packet.original);
    }
    if (opcode.has_immediate) {
        writer.put_raw(&packet.immediate, sizeof(packet.immediate));
    }
    if (opcode.has_invalidate) {
        writer.put<4>(packet.invalidate_rkey);
    }
}

/// From the BTH's third byte on.
void read_headers(FieldReader reader, Packet& packet) {
    const Opcode& opcode = *packet.opcode;
    packet.pkey = reader.take<std::uint16_t>();
    reader.skip(1);
    packet.destination_qpn = reader.take<std::uint32_t, 3>();
    packet.ack_request = (reader.take<std::uint8_t>() & ack_request_bit) != 0;
    packet.psn = reader.take<std::uint32_t, 3>();
    if (opcode.has_deth) {
        packet.qkey = reader.take<std::uint32_t>();
        reader.skip(1);
        packet.source_qpn = reader.take<std::uint32_t, 3>();
    }
    if (opcode.has_feth) {
        const auto word = reader.take<std::uint32_t>();
        packet.selectivity = static_cast<std::uint8_t>(word >> 4U & 0x3U);
        packet.placement = static_cast<std::uint8_t>(word & 0xfU);
    }
    if (opcode.has_reth || opcode.has_atomic_eth) {
        packet.address = reader.take<std::uint64_t>();
        packet.rkey = reader.take<std::uint32_t>();
    }
    if (opcode.has_reth) {
        packet.length = reader.take<std::uint32_t>();
    }
    if (opcode.has_atomic_eth) {
        packet.swap_or_add = reader.take<std::uint64_t>();
        packet.compare = reader.take<std::uint64_t>();
    }
    if (opcode.has_aeth) {
        packet.syndrome = reader.take<std::uint8_t>();
        packet.msn = reader.take<std::uint32_t, 3>();
    }
    if (opcode.has_atomic_ack_eth) {
        packet.original = reader.take<std::uint64_t>();
    }
    if (opcode.has_immediate) {
        reader.take_raw(&packet.immediate, sizeof(packet.immediate));
    }
    if (opcode.has_invalidate) {
        packet.invalidate_rkey = reader.take<std::uint32_t>();
    }
}

std::array<std::byte, icrc_bytes> icrc_trailer(std::span<const std::byte> frame) {
    const std::uint32_t crc = icrc(frame);
    return {std::byte(crc), std::byte(crc >> 8U), std::byte(crc >> 16U), std::byte(crc >> 24U)};
}

void fill_icrc(std::span<std::byte> frame) {
    std::memcpy(frame.last<icrc_bytes>().data(), icrc_trailer(frame).data(), icrc_bytes);
}

}  // namespace

const Opcode* find_opcode(std::uint8_t value) {
    return value < opcodes.size() && opcodes[value].header_bytes != 0 ? &opcodes[value] : nullptr;
}

const Opcode* find_opcode(Service service, Operation operation, bool first, bool last, Extra extra) {
    for (const Row& row : rows) {
        const Opcode& opcode = opcodes[static_cast<unsigned>(service) | row.code];
        if (opcode.operation == operation && opcode.first == first && opcode.last == last && opcode.header_bytes != 0 &&
            opcode.has_immediate == (last && extra == Extra::immediate) &&
            opcode.has_invalidate == (last && extra == Extra::invalidate)) {
            return &opcode;
        }
    }
    return nullptr;
}

Encoded encode(const Packet& packet, std::size_t payload_bytes) {
    const std::size_t header_bytes = packet.opcode->header_bytes;
    const std::size_t pad_bytes = (4 - payload_bytes % 4) % 4;
    const std::size_t total_bytes = header_bytes + payload_bytes + pad_bytes + icrc_bytes;
    kernel::UdpHeaders route = packet.route;
    route.destination_port = roce_udp_port;
    kernel::FramePtr frame = kernel::make_udp_frame(route, total_bytes);
    const std::span<std::byte> transport = frame->bytes().last(total_bytes);
    write_headers(FieldWriter(transport.data()), packet, pad_bytes);
    std::memset(&transport[header_bytes + payload_bytes], 0, pad_bytes + icrc_bytes);
    frame->defer_checksum(fill_icrc);
    return {std::move(frame), transport.subspan(header_bytes, payload_bytes)};
}

std::optional<Decoded> decode(const kernel::Frame& frame) {
    const std::optional<kernel::Datagram> datagram = kernel::parse_udp_frame(frame.bytes());
    if (!datagram || datagram->headers.destination_port != roce_udp_port || datagram->payload.size() < bth_bytes) {
        return std::nullopt;
    }
    const std::span<const std::byte> transport = datagram->payload;
    FieldReader reader(transport.data());
    const Opcode* opcode = find_opcode(reader.take<std::uint8_t>());
    const unsigned flags = reader.take<std::uint8_t>();
    if (opcode == nullptr || (flags & version_mask) != 0) {
        return std::nullopt;
    }
    const std::size_t overhead = opcode->header_bytes + (flags >> pad_shift & 0x3U) + icrc_bytes;
    if (transport.size() < overhead || (transport.size() > overhead && !opcode->has_payload)) {
        return std::nullopt;
    }
    // Ethernet may have padded the frame beyond its datagram.
    const std::span<const std::byte> used(frame.bytes().data(), transport.data() + transport.size());
    if (!frame.checksum_deferred() &&
        std::memcmp(used.last<icrc_bytes>().data(), icrc_trailer(used).data(), icrc_bytes) != 0) {
        return std::nullopt;
    }
    Decoded decoded{.packet = {.route = datagram->headers,
                               .opcode = opcode,
                               .solicited = (flags & solicited_bit) != 0,
                               .migrated = (flags & migrated_bit) != 0},
                    .payload = transport.subspan(opcode->header_bytes, transport.size() - overhead),
                    .ip_header = datagram->ip_header};
    read_headers(reader, decoded.packet);
    return decoded;
}

std::uint32_t icrc(std::span<const std::byte> frame) {
    // The sum starts with ones in the place of InfiniBand's LRH, and has ones for all that a router may change.
    constexpr std::size_t lrh_bytes = 8;
    constexpr std::byte ones{0xff};
    const std::span<const std::byte> packet = frame.subspan(kernel::ethernet_header_bytes);
    const bool ipv4 = (packet[0] >> 4U) == std::byte{4};
    const std::size_t ip_bytes = ipv4 ? kernel::ipv4_header_bytes : kernel::ipv6_header_bytes;
    const std::size_t masked_bytes = ip_bytes + kernel::udp_header_bytes + bth_bytes;

    std::array<std::byte, lrh_bytes + kernel::ipv6_header_bytes + kernel::udp_header_bytes + bth_bytes> masked;
    masked.fill(ones);
    std::byte* const ip = &masked[lrh_bytes];
    std::memcpy(ip, packet.data(), masked_bytes);
    if (ipv4) {
        ip[1] = ip[8] = ip[10] = ip[11] = ones;  // Type of service, time to live and checksum.
    } else {
        ip[0] |= std::byte{0x0f};
        ip[1] = ip[2] = ip[3] = ip[7] = ones;  // Traffic class, flow label and hop limit.
    }
    std::byte* const udp = ip + ip_bytes;
    udp[6] = udp[7] = ones;                    // Checksum.
    udp[kernel::udp_header_bytes + 4] = ones;  // The BTH's congestion bits.

    boost::crc_32_type crc;
    crc.process_bytes(masked.data(), lrh_bytes + masked_bytes);
    crc.process_bytes(&packet[masked_bytes], packet.size() - masked_bytes - icrc_bytes);
    return crc.checksum();
}

}  // namespace verbsim::drivers::wire
