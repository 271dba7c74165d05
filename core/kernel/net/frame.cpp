// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/frame.hpp"

#include "core/base/arena.hpp"
#include "core/kernel/net/big_endian.hpp"

namespace verbsim::kernel {
namespace {

constexpr std::uint8_t protocol_udp = 17;
/// Version 4, and five words of header.
constexpr std::uint8_t plain_ipv4 = 0x45;
constexpr std::uint16_t do_not_fragment = 0x4000;
constexpr std::uint16_t fragment_bits = 0x3fff;
constexpr std::uint32_t flow_label_mask = 0xf'ffff;

void write_ipv4(std::byte* start, const UdpHeaders& headers, std::size_t udp_bytes) {
    FieldWriter writer(start);
    writer.put<1>(plain_ipv4);
    writer.put<1>(headers.traffic_class);
    writer.put<2>(ipv4_header_bytes + udp_bytes);
    writer.put<2>(headers.identification);
    writer.put<2>(do_not_fragment);
    writer.put<1>(headers.hop_limit);
    writer.put<1>(protocol_udp);
    FieldWriter checksum = writer;
    writer.put<2>(0);
    writer.put_raw(&headers.source[ipv4_prefix.size()], 4);
    writer.put_raw(&headers.destination[ipv4_prefix.size()], 4);
    checksum.put<2>(ipv4_checksum(start));
}

void write_ipv6(std::byte* start, const UdpHeaders& headers, std::size_t udp_bytes) {
    FieldWriter writer(start);
    writer.put<4>(6U << 28U | std::uint32_t{headers.traffic_class} << 20U | (headers.flow_label & flow_label_mask));
    writer.put<2>(udp_bytes);
    writer.put<1>(protocol_udp);
    writer.put<1>(headers.hop_limit);
    writer.put_raw(headers.source.data(), headers.source.size());
    writer.put_raw(headers.destination.data(), headers.destination.size());
}

/// Each gives the length of what follows the header, or 0 if that is no whole UDP datagram.
std::size_t read_ipv4(FieldReader& reader, UdpHeaders& headers) {
    const auto version = reader.take<std::uint8_t>();
    headers.traffic_class = reader.take<std::uint8_t>();
    const auto length = reader.take<std::uint16_t>();
    headers.identification = reader.take<std::uint16_t>();
    const auto fragment = reader.take<std::uint16_t>();
    headers.hop_limit = reader.take<std::uint8_t>();
    const auto protocol = reader.take<std::uint8_t>();
    reader.skip(2);
    for (IpAddress* address : {&headers.source, &headers.destination}) {
        std::copy(ipv4_prefix.begin(), ipv4_prefix.end(), address->begin());
        reader.take_raw(&(*address)[ipv4_prefix.size()], 4);
    }
    const bool usable = version == plain_ipv4 && protocol == protocol_udp && (fragment & fragment_bits) == 0;
    return usable && length > ipv4_header_bytes ? length - ipv4_header_bytes : 0;
}

std::size_t read_ipv6(FieldReader& reader, UdpHeaders& headers) {
    const auto first_word = reader.take<std::uint32_t>();
    headers.traffic_class = static_cast<std::uint8_t>(first_word >> 20U);
    headers.flow_label = first_word & flow_label_mask;
    const auto length = reader.take<std::uint16_t>();
    const auto protocol = reader.take<std::uint8_t>();
    headers.hop_limit = reader.take<std::uint8_t>();
    reader.take_raw(headers.source.data(), headers.source.size());
    reader.take_raw(headers.destination.data(), headers.destination.size());
    return first_word >> 28U == 6 && protocol == protocol_udp ? length : 0;
}

}  // namespace

void FrameDeleter::operator()(Frame* frame) const {
    arena::release(frame, sizeof(Frame) + frame->bytes().size());
}

FramePtr Frame::create(std::size_t size) {
    return FramePtr(new (arena::allocate(sizeof(Frame) + size)) Frame(size));
}

FramePtr Frame::clone() const {
    FramePtr copy = create(size_);
    std::memcpy(copy->bytes().data(), bytes().data(), size_);
    copy->fill_checksum_ = fill_checksum_;
    return copy;
}

FrameQueue& FrameQueue::operator=(FrameQueue&& other) noexcept {
    if (this != &other) {
        clear();
        append(std::move(other));
    }
    return *this;
}

void FrameQueue::push(FramePtr frame) {
    Frame*& link = empty() ? first_ : last_->next_;
    link = last_ = frame.release();
    ++size_;
}

void FrameQueue::append(FrameQueue&& other) {
    if (other.empty()) {
        return;
    }
    Frame*& link = empty() ? first_ : last_->next_;
    link = std::exchange(other.first_, nullptr);
    last_ = std::exchange(other.last_, nullptr);
    size_ += std::exchange(other.size_, 0);
}

FramePtr FrameQueue::pop() {
    FramePtr frame(first_);
    if (frame != nullptr) {
        first_ = std::exchange(frame->next_, nullptr);
        --size_;
    }
    return frame;
}

void FrameQueue::clear() {
    while (!empty()) {
        pop();
    }
}

bool is_multicast(const IpAddress& address) {
    return is_ipv4(address) ? (address[12] & 0xf0U) == 0xe0 : address[0] == 0xff;
}

MacAddress multicast_mac(const IpAddress& group) {
    if (is_ipv4(group)) {
        return {0x01, 0x00, 0x5e, static_cast<std::uint8_t>(group[13] & 0x7fU), group[14], group[15]};
    }
    return {0x33, 0x33, group[12], group[13], group[14], group[15]};
}

std::uint16_t ipv4_checksum(const std::byte* header) {
    FieldReader reader(header);
    std::uint32_t sum = 0;
    for (std::size_t word = 0; word < ipv4_header_bytes / 2; ++word) {
        sum += reader.take<std::uint16_t>();
    }
    sum = (sum & 0xffffU) + (sum >> 16U);
    return static_cast<std::uint16_t>(~(sum + (sum >> 16U)));
}

FramePtr make_udp_frame(const UdpHeaders& headers, std::size_t payload_bytes) {
    const bool ipv4 = is_ipv4(headers.destination);
    const std::size_t udp_offset = ethernet_header_bytes + (ipv4 ? ipv4_header_bytes : ipv6_header_bytes);
    const std::size_t udp_bytes = udp_header_bytes + payload_bytes;
    FramePtr frame = Frame::create(udp_offset + udp_bytes);
    std::byte* const start = frame->bytes().data();

    FieldWriter ethernet(start);
    ethernet.put_raw(headers.destination_mac.data(), headers.destination_mac.size());
    ethernet.put_raw(headers.source_mac.data(), headers.source_mac.size());
    ethernet.put<2>(ipv4 ? ethertype_ipv4 : ethertype_ipv6);
    (ipv4 ? write_ipv4 : write_ipv6)(start + ethernet_header_bytes, headers, udp_bytes);

    FieldWriter udp(start + udp_offset);
    udp.put<2>(headers.source_port);
    udp.put<2>(headers.destination_port);
    udp.put<2>(udp_bytes);
    udp.put<2>(0);
    return frame;
}

std::optional<Datagram> parse_udp_frame(std::span<const std::byte> frame) {
    if (frame.size() < ethernet_header_bytes) {
        return std::nullopt;
    }
    Datagram datagram;
    UdpHeaders& headers = datagram.headers;
    FieldReader reader(frame.data());
    reader.take_raw(headers.destination_mac.data(), headers.destination_mac.size());
    reader.take_raw(headers.source_mac.data(), headers.source_mac.size());
    const auto type = reader.take<std::uint16_t>();
    const std::size_t ip_bytes = type == ethertype_ipv4 ? ipv4_header_bytes : ipv6_header_bytes;
    const std::size_t udp_offset = ethernet_header_bytes + ip_bytes;
    if ((type != ethertype_ipv4 && type != ethertype_ipv6) || frame.size() < udp_offset + udp_header_bytes) {
        return std::nullopt;
    }
    const std::size_t udp_bytes = type == ethertype_ipv4 ? read_ipv4(reader, headers) : read_ipv6(reader, headers);
    headers.source_port = reader.take<std::uint16_t>();
    headers.destination_port = reader.take<std::uint16_t>();
    if (reader.take<std::uint16_t>() != udp_bytes || udp_bytes < udp_header_bytes ||
        udp_offset + udp_bytes > frame.size()) {
        return std::nullopt;
    }
    datagram.ip_header = frame.subspan(ethernet_header_bytes, ip_bytes);
    datagram.payload = frame.subspan(udp_offset + udp_header_bytes, udp_bytes - udp_header_bytes);
    return datagram;
}

}  // namespace verbsim::kernel
