// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

namespace verbsim::uapi::bridge {

/// From now on the kernel has a NETLINK_ROUTE for real processes. It shows the links, addresses, routes and neighbours
/// of `Interfaces`, and passes to the host whatever is not about a simulated one. It sends no notifications.
void offer_route_netlink();

}  // namespace verbsim::uapi::bridge
