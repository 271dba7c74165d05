// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "core/abi/route.h"
#include "core/base/call.hpp"
#include "core/kernel/net/frame.hpp"

/// Routes and neighbours, in a machine whose interfaces share one switch and have no gateway. Each interface acts as a
/// host of its own: what it sends to another's address crosses the fabric.
namespace verbsim::kernel {

IpAddress mapped_address(__be32 address);
IpAddress address_from(const in6_addr& address);

/// The interface through which `destination` is reached, or null. `bound_index` is the one to use, or 0.
net_device* interface_towards(const IpAddress& destination, int bound_index);
/// The interface's address for talking to `destination`.
IpAddress source_towards(const IpAddress& destination, const net_device& interface);
/// What ARP or neighbour discovery would learn. Nothing if nobody answers.
std::optional<MacAddress> neighbour_of(const IpAddress& destination, const net_device& interface);

/// `dst_hold` and `dst_release` on behalf of a caller. Null is allowed. Neither is a switch point.
void hold_route(dst_entry* route, Call call);
void release_route(dst_entry* route, Call call);
/// For the end of a run.
void report_route_leaks();

}  // namespace verbsim::kernel
