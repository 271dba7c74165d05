// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <linux/rtnetlink.h>

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "uapi/bridge/interfaces.hpp"

namespace verbsim::uapi::bridge {

/// One message of NETLINK_ROUTE.
class RouteMessage {
public:
    explicit RouteMessage(std::string_view bytes) : bytes_(bytes) {}
    template <class Body>
    RouteMessage(std::uint16_t type, const Body& body) {
        append(nlmsghdr{.nlmsg_type = type});
        append(body);
    }

    template <class T>
    RouteMessage& add(std::uint16_t type, const T& value) {
        return add_bytes(type, {reinterpret_cast<const char*>(&value), sizeof(value)});
    }
    RouteMessage& add_bytes(std::uint16_t type, std::string_view value);

    nlmsghdr& header() { return *reinterpret_cast<nlmsghdr*>(bytes_.data()); }
    [[nodiscard]] const nlmsghdr& header() const { return *reinterpret_cast<const nlmsghdr*>(bytes_.data()); }
    /// What a short message lacks of it reads as zeroes.
    template <class Body>
    [[nodiscard]] Body body() const {
        Body body{};
        bytes_.copy(reinterpret_cast<char*>(&body), sizeof(body), sizeof(nlmsghdr));
        return body;
    }
    /// Empty if it is absent.
    [[nodiscard]] std::string_view attribute(std::size_t body_bytes, std::uint16_t type) const;
    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    template <class T>
    void append(const T& value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
        header().nlmsg_len = static_cast<std::uint32_t>(bytes_.size());
    }

    std::string bytes_;
};

/// The whole messages of a datagram.
std::vector<RouteMessage> split_messages(std::string_view datagram);

RouteMessage describe_link(const verbsim_interface& interface);
/// What the simulated interfaces add to the dump that RTM_GETLINK, RTM_GETADDR, RTM_GETROUTE or RTM_GETNEIGH asks for.
std::vector<RouteMessage> dump_simulated(const Interfaces& interfaces, std::uint16_t request, unsigned family);
/// `ip route get`. None unless an interface has the address, or is up on its subnet.
std::optional<RouteMessage> route_to(const Interfaces& interfaces, std::string_view address, int wanted_index);

}  // namespace verbsim::uapi::bridge
