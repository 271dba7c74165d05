// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/route.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/interfaces.hpp"

namespace verbsim::kernel {
namespace {

constexpr std::size_t ipv4_offset = 12;

/// As Linux caches one for each next hop, all who leave through an interface share a route. It is never freed.
struct Route {
    dst_entry entry;
    int references = 0;
    Holders holders = {};
    /// The kernel gives back what modules took, as when it frees a packet, so it does that in the name of one of them.
    Call taker = {};
};

struct Routes {
    unsigned guard = 0;
    arena::Vector<Route*> all;
    const ipv6_stub ipv6{ip6_dst_lookup_flow};
    const ipv6_stub* const ipv6_pointer = &ipv6;
};

__be32 ipv4_part(const IpAddress& address) {
    __be32 part = 0;
    std::memcpy(&part, &address[ipv4_offset], sizeof(part));
    return part;
}

/// The interface's address in the subnet of `address`, or 0.
__be32 address_beside(const net_device& interface, __be32 address) {
    const Guard guard(interfaces().guard);
    const in_ifaddr* own = static_cast<const Interface&>(interface).inet.ifa_list;
    while (own != nullptr && ((own->ifa_local ^ address) & own->ifa_mask) != 0) {
        own = own->ifa_next;
    }
    return own != nullptr ? own->ifa_local : 0;
}

dst_entry* route_through(net_device* interface, Call call) {
    auto& routes = arena::part<Routes>();
    Guard guard(routes.guard);
    const auto known = std::find_if(routes.all.begin(), routes.all.end(),
                                    [interface](const Route* route) { return route->entry.dev == interface; });
    Route* route =
        known != routes.all.end() ? *known : routes.all.emplace_back(arena::create<Route>(dst_entry{interface, 0}));
    guard.unlock();
    hold_route(&route->entry, call);
    guard.lock();
    return &route->entry;
}

}  // namespace

IpAddress mapped_address(__be32 address) {
    IpAddress mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    std::memcpy(&mapped[ipv4_offset], &address, sizeof(address));
    return mapped;
}

IpAddress address_from(const in6_addr& address) {
    return std::bit_cast<IpAddress>(address);
}

net_device* interface_towards(const IpAddress& destination, int bound_index) {
    const bool link_local = destination[0] == 0xfe && (destination[1] & 0xc0U) == 0x80;
    if (!is_ipv4(destination) && !link_local && !is_multicast(destination)) {
        return nullptr;
    }
    if (bound_index != 0) {
        net_device* bound = dev_get_by_index_rcu(initial_net(), bound_index);
        return bound != nullptr && netif_running(bound) ? bound : nullptr;
    }
    if (net_device* owner = interface_with_address6(destination.data())) {
        return owner;
    }
    for (unsigned index = 0; index < ethernet_count() && is_ipv4(destination); ++index) {
        net_device* interface = ethernet(index);
        if (interface != nullptr && netif_running(interface) &&
            address_beside(*interface, ipv4_part(destination)) != 0) {
            return interface;
        }
    }
    return nullptr;
}

IpAddress source_towards(const IpAddress& destination, const net_device& interface) {
    if (!is_ipv4(destination)) {
        return link_local_address_of(&interface);
    }
    if (interface_with_address6(destination.data()) == &interface) {
        return destination;
    }
    const __be32 near = address_beside(interface, ipv4_part(destination));
    return mapped_address(near != 0 ? near : address_of(&interface));
}

std::optional<MacAddress> neighbour_of(const IpAddress& destination, const net_device& interface) {
    if (is_multicast(destination)) {
        return multicast_mac(destination);
    }
    const net_device* owner = interface_with_address6(destination.data());
    if (owner != &interface && (owner == nullptr || !passes_traffic(owner) || !passes_traffic(&interface))) {
        return std::nullopt;
    }
    MacAddress mac{};
    std::copy_n(owner->dev_addr, mac.size(), mac.begin());
    return mac;
}

void hold_route(dst_entry* route, Call call) {
    if (route == nullptr) {
        return;
    }
    auto& own = *reinterpret_cast<Route*>(route);
    const Guard guard(arena::part<Routes>().guard);
    ++own.references;
    own.holders.take(call);
    own.taker = call;
}

void release_route(dst_entry* route, Call call) {
    if (route == nullptr) {
        return;
    }
    auto& own = *reinterpret_cast<Route*>(route);
    const Guard guard(arena::part<Routes>().guard);
    if (own.references == 0) {
        check::report(
            Kind::refcount,
            fmt::format("More references to the route through {} are dropped than were taken.", route->dev->name),
            call);
        return;
    }
    --own.references;
    own.holders.give_back(own.taker);
}

void report_route_leaks() {
    if (const Routes* routes = arena::part_if_started<Routes>(); routes != nullptr) {
        for (const Route* route : routes->all) {
            if (route->references != 0) {
                route->holders.report(fmt::format("the route through {}", route->entry.dev->name),
                                      "that route can never be freed", "dst_release");
            }
        }
    }
}

extern "C" {

rtable* ip_route_output_flow(net* /*space*/, flowi4* flow, const sock* /*sk*/) {
    const Call call = caller();
    int& index = flow->__fl_common.flowic_oif;
    const IpAddress destination = mapped_address(flow->daddr);
    if (flow->saddr != 0) {
        if (is_multicast(mapped_address(flow->saddr)) || flow->saddr == INADDR_BROADCAST) {
            return ERR_PTR<rtable>(-EINVAL);
        }
        const net_device* owner = interface_with_address(flow->saddr);
        // Only a named interface, or a multicast's source, reaches what is in no subnet.
        if (owner == nullptr ||
            (index == 0 && !is_multicast(destination) && interface_towards(destination, 0) == nullptr)) {
            return ERR_PTR<rtable>(-ENETUNREACH);
        }
        index = index != 0 ? index : owner->ifindex;
    }
    net_device* interface = interface_towards(destination, index);
    if (interface == nullptr) {
        const bool unknown = index != 0 && dev_get_by_index_rcu(initial_net(), index) == nullptr;
        return ERR_PTR<rtable>(unknown ? -ENODEV : -ENETUNREACH);
    }
    index = interface->ifindex;
    flow->saddr = flow->saddr != 0 ? flow->saddr : ipv4_part(source_towards(destination, *interface));
    return reinterpret_cast<rtable*>(route_through(interface, call));
}

dst_entry* ip6_dst_lookup_flow(net* /*space*/, const sock* /*sk*/, flowi6* flow, const in6_addr* final_destination) {
    const IpAddress destination = address_from(flow->daddr);
    net_device* interface =
        is_ipv4(destination) ? nullptr : interface_towards(destination, flow->__fl_common.flowic_oif);
    if (interface == nullptr) {
        return ERR_PTR<dst_entry>(-ENETUNREACH);
    }
    if (address_from(flow->saddr) == IpAddress{}) {
        flow->saddr = std::bit_cast<in6_addr>(source_towards(destination, *interface));
    }
    if (final_destination != nullptr) {
        flow->daddr = *final_destination;
    }
    return route_through(interface, caller());
}

void dst_hold(dst_entry* dst) {
    hold_route(dst, caller());
}

void dst_release(dst_entry* dst) {
    release_route(dst, caller());
}

dst_entry* dst_check(dst_entry* dst, u32 /*cookie*/) {
    return netif_running(dst->dev) ? dst : nullptr;
}

}  // extern "C"

VERBSIM_EXPORT(ip_route_output_flow);
VERBSIM_EXPORT(ip6_dst_lookup_flow);
VERBSIM_EXPORT(dst_hold);
VERBSIM_EXPORT(dst_release);
VERBSIM_EXPORT(dst_check);
VERBSIM_EXPORT_VARIABLE(ipv6_stub, arena::part<Routes>().ipv6_pointer);

}  // namespace verbsim::kernel
