// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/kernel/net/frame.hpp"

struct net_device;

namespace verbsim::kernel {

/// Gives a datagram that has reached `interface` to the tunnel on its port, if there is one. For the IP layer's
/// softirq.
void udp_rcv(net_device& interface, const Frame& frame, const Datagram& datagram);

}  // namespace verbsim::kernel
