// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>

#include "core/abi/netdev.h"
#include "core/base/arena.hpp"
#include "core/base/call.hpp"

/// The machine's network interfaces, as the simulator sets them up. Modules see them through core/abi/netdev.h.
///
/// Device N of a machine sits on `ethN`, which is up, has a carrier, an MTU of 1500, the address 192.0.2.(N+1)/24 and
/// the MAC address 02:00:00:00:00:(N+1). Functions that change an interface take RTNL and call the notifiers.
namespace verbsim::kernel {

inline constexpr unsigned most_interfaces = 64;

/// Bits of `net_device::flags`. The host's headers have macros of the kernel's names.
inline constexpr unsigned interface_up = 0x1;
inline constexpr unsigned interface_running = 0x40;
inline constexpr unsigned interface_lower_up = 0x10000;

/// `init_net`.
net* initial_net();

/// The next `ethN` that no device has claimed, made if need be: eth0 and eth1 are always there. Null if there are
/// `most_interfaces` already.
net_device* add_ethernet();
/// `ethN`, or null. No reference is taken and no switch point is reached: an interface's memory is never reused.
net_device* ethernet(unsigned index);
unsigned ethernet_count();
/// The N of `ethN`.
unsigned ethernet_index(const net_device* interface);
/// Brings up the interfaces that drivers have registered for cards since the last call, and gives each its address.
/// False if there was none.
bool configure_new_interfaces();
/// `unregister_netdev`: closes it, tells the notifiers, and waits for its references to go.
void remove_ethernet(net_device* interface);

/// 0, or -EEXIST and -EADDRNOTAVAIL. Addresses are in network byte order.
int add_address(net_device* interface, __be32 address, unsigned prefix_bits);
int remove_address(net_device* interface, __be32 address);

enum class AddressChange : std::uint8_t { of_interface, of_ip_address };
using AddressWatcher = void (*)(net_device* interface, AddressChange change);
/// From now on `watcher` is called, under RTNL, when any interface comes or goes, or gains or loses an address of any
/// kind. It stands for the notifiers that ib_core registers as Linux boots.
void watch_addresses(AddressWatcher watcher);

// Look-ups for the fabric and for address resolution. None takes a lock or a reference, or is a switch point.

/// Its first IPv4 address, or 0.
__be32 address_of(const net_device* interface);
arena::Vector<__be32> addresses_of(const net_device* interface);
/// Its fe80::/64 address, made from its MAC address.
std::array<std::uint8_t, 16> link_local_address_of(const net_device* interface);
/// Registered, up, and with a carrier.
bool passes_traffic(const net_device* interface);
net_device* interface_with_address(__be32 address);
/// The same for 16 bytes, as in a GID: an IPv4-mapped or a link-local address.
net_device* interface_with_address6(const std::uint8_t* address);
net_device* interface_with_mac(const std::uint8_t* mac);

/// `dev_hold` and `dev_put` on behalf of a caller.
void hold_interface(net_device* interface, Call call);
void put_interface(net_device* interface, Call call);
/// A reference that the code at `giver` took now belongs to `taker`.
void hand_over_interface(net_device* interface, Site giver, Call taker);

/// Reports the references that modules took and never gave back. For the end of a run.
void report_interface_leaks();

}  // namespace verbsim::kernel
