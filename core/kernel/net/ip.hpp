// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/route.h"
#include "core/base/call.hpp"
#include "core/kernel/net/frame.hpp"

/// The IP layer, between modules' packets and the fabric's frames.
///
/// One softirq serves all interfaces, as if they shared a queue: it frees the packets that have been sent, and hands
/// those that have arrived to UDP, in order. A device that listens on an interface itself takes its frames first.
namespace verbsim::kernel {

/// From now on, frames are received. Until a socket is bound nobody wants them.
void start_receiving(Call call);

/// They are counted. Leaving says false for a group that the interface is not in. Each is a switch point.
void join_group(const net_device& interface, const IpAddress& group, Call call);
bool leave_group(const net_device& interface, const IpAddress& group, Call call);

}  // namespace verbsim::kernel
