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

inline constexpr lock_class_key address_list_key{};

/// The whole of a `net_device`. It is never freed.
struct Interface : net_device {
    /// As `alloc_etherdev` gives it.
    Interface();
    /// One of the machine's own: registered, up, and with its addresses.
    explicit Interface(unsigned number);

    /// Registers it as the Nth.
    void take_number(unsigned number);

    std::array<unsigned char, MAX_ADDR_LEN> mac{};
    in_device inet{};
    /// Null unless a module made it.
    void* private_data = nullptr;
    /// For one that a driver registered for a card: the machine's own interface whose place it took.
    Interface* port = nullptr;
    /// It has been brought up and given its address.
    bool configured = false;
    /// The latest interface whose `port` this is. It decides whether the port passes traffic.
    std::atomic<const Interface*> successor = nullptr;
    /// Held, with bottom halves off, around changes to `groups`.
    spinlock_t address_list_lock{{},
                                 {.key = &address_list_key, .name = "_xmit_ETHER", .wait_type_inner = LD_WAIT_CONFIG}};

    /// The rest is under `Interfaces::guard`.
    bool queue_stopped = false;
    int references = 0;
    Holders holders;
    /// The task that unregisters it, once that has stopped polling for the last reference.
    verbsim_waiters unregisterers{};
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
    /// Those that are yet to be registered, or whose numbers others have taken.
    arena::Vector<Interface*> unlisted;
    /// How many `add_ethernet` has handed out.
    unsigned claimed = 0;
    /// Under RTNL.
    notifier_block* device_chain = nullptr;
    /// Under `address_chain_lock`.
    notifier_block* address_chain = nullptr;
    NamedRwsem address_chain_lock{"(inetaddr_chain).rwsem"};
    NamedRwsem pernet_lock{"pernet_ops_rwsem"};
    NamedWork link_watch;
    std::atomic<AddressWatcher> address_watcher = nullptr;
};

inline Interfaces& interfaces() {
    return arena::part<Interfaces>();
}

inline Interface& interface_of(net_device* device) {
    return *static_cast<Interface*>(device);
}

/// 192.0.2.(N+1).
__be32 usual_address(unsigned number);
in_ifaddr* make_address(Interface& interface, __be32 address, unsigned prefix_bits);

/// Under RTNL. Returns 0, or the error with which a notifier refused.
int notify_of_device(netdev_cmd event, net_device* device);
void notify_of_address(netdev_cmd event, in_ifaddr* address);
/// Under RTNL: unregisters it, but does not wait for its references.
void withdraw_interface(net_device* interface, Call call);
void expect_rtnl(Call call);
void report_interface_leak(net_device* interface);
void watch_links(work_struct* work);

}  // namespace verbsim::kernel
