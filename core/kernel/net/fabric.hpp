// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/base/call.hpp"
#include "core/kernel/net/frame.hpp"

struct net_device;

/// The Ethernet switch that joins all of a machine's network interfaces.
///
/// It has no task of its own. `transmit` puts frames in the queues of the receivers that they are for, at once unless
/// a fault holds them back, and each receiver's owner fetches them in a context of its choice. Without faults (see
/// fabric_faults.hpp) nothing is lost or overtaken and no time passes. Queues have no bound: senders keep a window.
///
/// Each function here is one switch point, on the fabric, and never sleeps. Call them with no Guard held.
namespace verbsim::kernel::fabric {

struct Receiver;

/// Says that a receiver's queue has stopped being empty. It runs in the sender's task or in an alarm, under the
/// fabric's Guard, so it may take a Guard, wake, spawn and set alarms, and nothing else.
using Doorbell = void (*)(void* context);

/// Starts to queue the UDP frames for `port` that reach `device`: those for its MAC address, its own included, and
/// every multicast frame, its own included. Several receivers of one port each get a copy.
Receiver& listen(const net_device& device, std::uint16_t port, Doorbell doorbell, void* context, Call call);
/// For the machine's IP layer, once: queues every multicast frame, and the others that no other receiver takes.
Receiver& listen_for_the_rest(Doorbell doorbell, void* context, Call call);
/// Frees the receiver and what it has queued. Once this returns, its doorbell is not running and never will.
void close(Receiver& receiver, Call call);

/// Takes everything that is queued, oldest first. The next frame to arrive rings the doorbell again.
FrameQueue receive(Receiver& receiver, Call call);

/// Sends frames in order. An interface that is down, or has no carrier, neither sends nor receives.
void transmit(const net_device& device, FrameQueue frames, Call call);
void transmit(const net_device& device, FramePtr frame, Call call);
/// From an interface that the simulated kernel does not know.
void transmit(FramePtr frame, Call call);

/// Whether a fault has ever been set on this machine, so that frames may have been lost on the way. No switch point.
bool has_had_faults();
/// Whether nothing could tell if a frame were handed straight to its receiver. No switch point.
bool is_unobserved_and_faultless();

}  // namespace verbsim::kernel::fabric
