// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace verbsim::kernel {

class Frame;

struct FrameDeleter {
    void operator()(Frame* frame) const;
};

/// Frames are arena memory, so a task may own one across a switch point.
using FramePtr = std::unique_ptr<Frame, FrameDeleter>;

/// An Ethernet frame, from its destination address to the end of its payload.
class Frame {
public:
    /// The bytes are not initialised.
    static FramePtr create(std::size_t size);
    [[nodiscard]] FramePtr clone() const;

    [[nodiscard]] std::span<std::byte> bytes() { return {reinterpret_cast<std::byte*>(this + 1), size_}; }
    [[nodiscard]] std::span<const std::byte> bytes() const {
        return {reinterpret_cast<const std::byte*>(this + 1), size_};
    }

    /// Leaves a costly checksum for `fill` to write if anybody comes to need it, as with checksum offload.
    void defer_checksum(void (*fill)(std::span<std::byte> bytes)) { fill_checksum_ = fill; }
    /// The fabric corrupts nothing, so a receiver need not verify such a frame.
    [[nodiscard]] bool checksum_deferred() const { return fill_checksum_ != nullptr; }
    /// Makes the bytes exactly those that a wire would carry.
    void finish() {
        if (const auto fill = std::exchange(fill_checksum_, nullptr); fill != nullptr) {
            fill(bytes());
        }
    }

private:
    friend class FrameQueue;

    explicit Frame(std::size_t size) : size_(size) {}

    std::size_t size_;
    Frame* next_ = nullptr;
    void (*fill_checksum_)(std::span<std::byte> bytes) = nullptr;
};

/// First in, first out. It owns its frames, and allocates nothing.
class FrameQueue {
public:
    FrameQueue() = default;
    FrameQueue(FrameQueue&& other) noexcept { append(std::move(other)); }
    FrameQueue& operator=(FrameQueue&& other) noexcept;
    ~FrameQueue() { clear(); }

    [[nodiscard]] bool empty() const { return first_ == nullptr; }
    [[nodiscard]] std::size_t size() const { return size_; }
    void push(FramePtr frame);
    void append(FrameQueue&& other);
    /// Null if it is empty.
    FramePtr pop();
    void clear();

private:
    Frame* first_ = nullptr;
    Frame* last_ = nullptr;
    std::size_t size_ = 0;
};

using MacAddress = std::array<std::uint8_t, 6>;
/// In network order. An IPv4 address is mapped: ::ffff:192.0.2.1.
using IpAddress = std::array<std::uint8_t, 16>;

inline constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

[[nodiscard]] inline bool is_ipv4(const IpAddress& address) {
    return std::memcmp(address.data(), ipv4_prefix.data(), ipv4_prefix.size()) == 0;
}

[[nodiscard]] bool is_multicast(const IpAddress& address);
/// The Ethernet group of a multicast address: 01:00:5e:... or 33:33:...
[[nodiscard]] MacAddress multicast_mac(const IpAddress& group);

/// The Ethernet, IP and UDP headers of a frame. It is IPv4 if `destination` is. Numbers are in host order.
struct UdpHeaders {
    MacAddress destination_mac{};
    MacAddress source_mac{};
    IpAddress source{};
    IpAddress destination{};
    /// IPv4's type of service.
    std::uint8_t traffic_class = 0;
    /// IPv4's time to live.
    std::uint8_t hop_limit = 64;
    /// IPv6 only.
    std::uint32_t flow_label = 0;
    /// IPv4 only.
    std::uint16_t identification = 0;
    std::uint16_t source_port = 0;
    std::uint16_t destination_port = 0;

    friend bool operator==(const UdpHeaders&, const UdpHeaders&) = default;
};

inline constexpr std::size_t ethernet_header_bytes = 14;
inline constexpr std::size_t ipv4_header_bytes = 20;
inline constexpr std::size_t ipv6_header_bytes = 40;
inline constexpr std::size_t udp_header_bytes = 8;
inline constexpr std::uint16_t ethertype_ipv4 = 0x0800;
inline constexpr std::uint16_t ethertype_ipv6 = 0x86dd;

/// For a header with no options whose checksum is still zero.
[[nodiscard]] std::uint16_t ipv4_checksum(const std::byte* header);

/// A frame with these headers and no UDP checksum. Its last `payload_bytes` are the caller's to fill.
FramePtr make_udp_frame(const UdpHeaders& headers, std::size_t payload_bytes);

struct Datagram {
    UdpHeaders headers;
    /// 20 or 40 bytes.
    std::span<const std::byte> ip_header;
    std::span<const std::byte> payload;
};

/// Nothing unless the frame holds one whole UDP datagram, with no IP options or extension headers.
std::optional<Datagram> parse_udp_frame(std::span<const std::byte> frame);

}  // namespace verbsim::kernel
