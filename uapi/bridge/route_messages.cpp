// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/route_messages.hpp"

#include <net/if.h>
#include <net/if_arp.h>

#include <algorithm>
#include <bit>

namespace verbsim::uapi::bridge {
namespace {

constexpr std::uint8_t link_local_prefix_bits = 64;
constexpr int loopback_index = 1;

template <class T>
std::string_view bytes_in(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string_view with_zero(const char* text) {
    return {text, std::strlen(text) + 1};
}

/// One address of an interface's.
struct Assigned {
    const verbsim_interface& interface;
    std::string address;
    std::uint8_t prefix_bits;

    [[nodiscard]] bool is_v4() const { return address.size() == sizeof(std::uint32_t); }
    [[nodiscard]] std::uint8_t family() const { return is_v4() ? AF_INET : AF_INET6; }
    [[nodiscard]] std::uint8_t all_bits() const { return static_cast<std::uint8_t>(address.size() * 8); }
    [[nodiscard]] bool is_up() const { return (interface.flags & IFF_UP) != 0; }

    /// `other` with its host's part set to zeroes, or to ones.
    [[nodiscard]] std::string subnet_of(std::string other, bool ones = false) const {
        for (std::size_t bit = prefix_bits; bit < other.size() * 8; ++bit) {
            const unsigned mask = 0x80U >> bit % 8;
            const auto byte = static_cast<unsigned char>(other[bit / 8]);
            other[bit / 8] = static_cast<char>(ones ? byte | mask : byte & ~mask);
        }
        return other;
    }
    [[nodiscard]] bool is_near(const std::string& other) const { return subnet_of(other) == subnet_of(address); }
};

std::vector<Assigned> assigned_addresses(const Interfaces& interfaces) {
    std::vector<Assigned> all;
    for (const verbsim_interface& interface : interfaces.simulated) {
        for (unsigned index = 0; index < interface.address_count; ++index) {
            all.push_back({interface, std::string(bytes_in(interface.addresses[index])),
                           static_cast<std::uint8_t>(std::popcount(interface.masks[index]))});
        }
        if (interface.link_local[0] != 0) {
            all.push_back({interface, std::string(bytes_in(interface.link_local)), link_local_prefix_bits});
        }
    }
    return all;
}

RouteMessage describe_address(const Assigned& own) {
    RouteMessage message(RTM_NEWADDR,
                         ifaddrmsg{own.family(), own.prefix_bits, IFA_F_PERMANENT,
                                   static_cast<std::uint8_t>(own.is_v4() ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK),
                                   static_cast<unsigned>(own.interface.index)});
    message.add_bytes(IFA_ADDRESS, own.address);
    if (own.is_v4()) {
        message.add_bytes(IFA_LOCAL, own.address)
            .add_bytes(IFA_BROADCAST, own.subnet_of(own.address, true))
            .add_bytes(IFA_LABEL, with_zero(own.interface.name));
    }
    return message.add(IFA_CACHEINFO, ifa_cacheinfo{~0U, ~0U, 0, 0});
}

RouteMessage describe_route(const Assigned& own, const rtmsg& kind, std::string_view destination, int index) {
    RouteMessage message(RTM_NEWROUTE, kind);
    message.add(RTA_TABLE, std::uint32_t{kind.rtm_table}).add_bytes(RTA_DST, destination).add(RTA_OIF, index);
    return own.is_v4() || (kind.rtm_flags & RTM_F_CLONED) != 0 ? message.add_bytes(RTA_PREFSRC, own.address) : message;
}

void add_routes(const Assigned& own, std::vector<RouteMessage>& messages) {
    const auto scope = [&](int for_v4) { return static_cast<std::uint8_t>(own.is_v4() ? for_v4 : RT_SCOPE_UNIVERSE); };
    if (own.is_up()) {
        messages.push_back(describe_route(
            own,
            {own.family(), own.prefix_bits, 0, 0, RT_TABLE_MAIN, RTPROT_KERNEL, scope(RT_SCOPE_LINK), RTN_UNICAST, 0},
            own.subnet_of(own.address), own.interface.index));
    }
    messages.push_back(describe_route(
        own, {own.family(), own.all_bits(), 0, 0, RT_TABLE_LOCAL, RTPROT_KERNEL, scope(RT_SCOPE_HOST), RTN_LOCAL, 0},
        own.address, own.interface.index));
}

void add_neighbours(const Assigned& own, std::span<const Assigned> all, std::vector<RouteMessage>& messages) {
    for (const Assigned& other : all) {
        if (&other.interface != &own.interface && own.is_up() && other.is_up() && own.is_near(other.address)) {
            messages
                .emplace_back(RTM_NEWNEIGH,
                              ndmsg{own.family(), 0, 0, own.interface.index, NUD_REACHABLE, 0, RTN_UNICAST})
                .add_bytes(NDA_DST, other.address)
                .add(NDA_LLADDR, other.interface.mac);
        }
    }
}

}  // namespace

RouteMessage& RouteMessage::add_bytes(std::uint16_t type, std::string_view value) {
    append(rtattr{static_cast<std::uint16_t>(RTA_LENGTH(value.size())), type});
    bytes_.append(value).resize(RTA_ALIGN(bytes_.size()));
    header().nlmsg_len = static_cast<std::uint32_t>(bytes_.size());
    return *this;
}

std::string_view RouteMessage::attribute(std::size_t body_bytes, std::uint16_t type) const {
    for (std::size_t at = NLMSG_SPACE(body_bytes); at + sizeof(rtattr) <= bytes_.size();) {
        const auto& own = *reinterpret_cast<const rtattr*>(&bytes_[at]);
        if (own.rta_len < sizeof(own)) {
            break;
        }
        if (own.rta_type == type) {
            return std::string_view(bytes_).substr(at + sizeof(own), own.rta_len - sizeof(own));
        }
        at += RTA_ALIGN(own.rta_len);
    }
    return {};
}

std::vector<RouteMessage> split_messages(std::string_view datagram) {
    std::vector<RouteMessage> messages;
    for (nlmsghdr header{}; datagram.copy(reinterpret_cast<char*>(&header), sizeof(header)) == sizeof(header) &&
                            header.nlmsg_len >= sizeof(header) && header.nlmsg_len <= datagram.size();) {
        messages.emplace_back(datagram.substr(0, header.nlmsg_len));
        datagram.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), datagram.size()));
    }
    return messages;
}

RouteMessage describe_link(const verbsim_interface& interface) {
    constexpr std::uint8_t state_down = 2;
    constexpr std::uint8_t state_up = 6;
    const bool running = (interface.flags & IFF_RUNNING) != 0;
    return RouteMessage(RTM_NEWLINK, ifinfomsg{AF_UNSPEC, 0, ARPHRD_ETHER, interface.index, interface.flags, 0})
        .add_bytes(IFLA_IFNAME, with_zero(interface.name))
        .add(IFLA_TXQLEN, std::uint32_t{1000})
        .add(IFLA_OPERSTATE, running ? state_up : state_down)
        .add(IFLA_LINKMODE, std::uint8_t{0})
        .add(IFLA_MTU, interface.mtu)
        .add(IFLA_GROUP, std::uint32_t{0})
        .add(IFLA_CARRIER, static_cast<std::uint8_t>(running))
        .add_bytes(IFLA_QDISC, with_zero("noqueue"))
        .add(IFLA_ADDRESS, interface.mac)
        .add_bytes(IFLA_BROADCAST, "\xff\xff\xff\xff\xff\xff");
}

std::vector<RouteMessage> dump_simulated(const Interfaces& interfaces, std::uint16_t request, unsigned family) {
    std::vector<RouteMessage> messages;
    if (request == RTM_GETLINK && family != AF_BRIDGE) {
        std::ranges::transform(interfaces.simulated, std::back_inserter(messages), describe_link);
    }
    const auto all = assigned_addresses(interfaces);
    for (const Assigned& own : all) {
        if (family != AF_UNSPEC && family != AF_PACKET && family != own.family()) {
            continue;
        }
        if (request == RTM_GETADDR) {
            messages.push_back(describe_address(own));
        } else if (request == RTM_GETROUTE) {
            add_routes(own, messages);
        } else if (request == RTM_GETNEIGH) {
            add_neighbours(own, all, messages);
        }
    }
    return messages;
}

std::optional<RouteMessage> route_to(const Interfaces& interfaces, std::string_view address, int wanted_index) {
    const auto all = assigned_addresses(interfaces);
    for (const bool is_local : {true, false}) {
        for (const Assigned& own : all) {
            if ((wanted_index == 0 || wanted_index == own.interface.index) &&
                (is_local ? own.address == address : own.is_up() && own.is_near(std::string(address)))) {
                const auto type = static_cast<std::uint8_t>(is_local ? RTN_LOCAL : RTN_UNICAST);
                return describe_route(
                    own, {own.family(), own.all_bits(), 0, 0, RT_TABLE_MAIN, 0, RT_SCOPE_UNIVERSE, type, RTM_F_CLONED},
                    address, is_local ? loopback_index : own.interface.index);
            }
        }
    }
    return std::nullopt;
}

}  // namespace verbsim::uapi::bridge
