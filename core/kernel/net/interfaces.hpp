// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/base/arena.hpp"
#include "core/kernel/memory/holders.hpp"
#include "core/kernel/named_locks.hpp"
#include "core/kernel/net/netdev.hpp"

/// What the files about network interfaces share.
namespace verbsim::kernel {

using MacAddress = std::array<unsigned char, ETH_ALEN>;

/// The whole of a `net_device`. It is never freed.
struct Interface : net_device {
    explicit Interface(unsigned number);

    std::array<unsigned char, MAX_ADDR_LEN> mac{};
    in_device inet{};
    /// The rest is under `Interfaces::guard`.
    int references = 0;
    Holders holders;
    /// Once for each `dev_mc_add`.
    arena::Vector<MacAddress> groups;
    /// The carrier has changed, and the notifiers have yet to hear.
    bool link_event_pending = false;
};

struct Interfaces {
    Interfaces();

    /// Guards what look-ups read without RTNL: `all`, and each interface's state, flags and addresses.
    unsigned guard = 0;
    net initial{};
    arena::Vector<Interface*> all;
    /// How many `add_ethernet` has handed out.
    unsigned claimed = 0;
    /// Under RTNL.
    notifier_block* device_chain = nullptr;
    /// Under `address_chain_lock`.
    notifier_block* address_chain = nullptr;
    NamedRwsem address_chain_lock{"(inetaddr_chain).rwsem"};
    NamedRwsem pernet_lock{"pernet_ops_rwsem"};
    NamedWork link_watch;
    std::atomic<void (*)()> address_watcher = nullptr;
};

inline Interfaces& interfaces() {
    return arena::part<Interfaces>();
}

inline Interface& interface_of(net_device* device) {
    return *static_cast<Interface*>(device);
}

in_ifaddr* make_address(Interface& interface, __be32 address, unsigned prefix_bits);

/// Under RTNL. Returns 0, or the error with which a notifier refused.
int notify_of_device(netdev_cmd event, net_device* device);
void notify_of_address(netdev_cmd event, in_ifaddr* address);
void expect_rtnl(Call call);
void report_interface_leak(net_device* interface);
void watch_links(work_struct* work);

}  // namespace verbsim::kernel
