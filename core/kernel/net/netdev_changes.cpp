// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Changes to an interface, each of which the notifiers hear of.
#include <algorithm>
#include <cstring>

#include "core/abi/etherdev.h"
#include "core/abi/rcu.h"
#include "core/abi/rtnetlink.h"
#include "core/abi/time.h"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/net/interfaces.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

constexpr unsigned char operstate_down = 2;
constexpr unsigned char operstate_up = 6;

/// A step that changes what look-ups see.
template <class Change>
auto change(Call call, Change apply) {
    engine::switch_point(engine::Action::write, &interfaces(), call);
    const Guard guard(interfaces().guard);
    return apply();
}

/// Calls one of the driver's ops, if the interface has a driver and that has the op.
template <class Result, class... Parameters, class... Arguments>
Result call_driver(Result (*net_device_ops::*op)(net_device*, Parameters...), net_device* interface,
                   Arguments... arguments) {
    const net_device_ops* ops = interface->netdev_ops;
    return ops != nullptr && !check::is_gone(ops) && ops->*op != nullptr ? (ops->*op)(interface, arguments...)
                                                                         : Result();
}

/// Says whether the bit was otherwise before.
bool set_state(net_device* interface, netdev_state_t bit, bool value) {
    const unsigned long mask = 1UL << static_cast<unsigned>(bit);
    const unsigned long wanted = value ? interface->state | mask : interface->state & ~mask;
    // `passes_traffic` reads it without the Guard.
    return std::atomic_ref(interface->state).exchange(wanted) != wanted;
}

void set_running(net_device* interface, bool running, Call call) {
    change(call, [&] {
        set_state(interface, __LINK_STATE_START, running);
        interface->flags = running ? interface->flags | interface_up : interface->flags & ~interface_up;
    });
    interface->operstate = passes_traffic(interface) ? operstate_up : operstate_down;
}

void close_interface(net_device* interface, Call call) {
    if ((interface->flags & interface_up) != 0) {
        notify_of_device(NETDEV_GOING_DOWN, interface);
        set_running(interface, false, call);
        call_driver(&net_device_ops::ndo_stop, interface);
        notify_of_device(NETDEV_DOWN, interface);
    }
}

void set_carrier(net_device* interface, bool present, Call call) {
    const bool changed = change(call, [&] {
        const bool differs = set_state(interface, __LINK_STATE_NOCARRIER, !present);
        interface_of(interface).link_event_pending |= differs;
        return differs;
    });
    if (changed) {
        schedule_work(&interfaces().link_watch);
    }
}

in_ifaddr** link_to(net_device* interface, __be32 address) {
    in_ifaddr** link = &interface_of(interface).inet.ifa_list;
    while (*link != nullptr && (*link)->ifa_local != address) {
        link = &(*link)->ifa_next;
    }
    return link;
}

/// An entry's memory is never reused, which is all that an RCU reader needs.
int drop_address(net_device* interface, __be32 address, Call call) {
    in_ifaddr** link = link_to(interface, address);
    in_ifaddr* entry = *link;
    if (entry == nullptr) {
        return -EADDRNOTAVAIL;
    }
    change(call, [&] { *link = entry->ifa_next; });
    notify_of_address(NETDEV_DOWN, entry);
    return 0;
}

/// Linux polls for them too, and complains every ten seconds for ever.
void wait_for_references(net_device* interface, Call call) {
    constexpr unsigned poll_ms = 250;
    constexpr unsigned most_polls = 40;
    rcu_barrier();
    for (unsigned polls = 0; netdev_refcnt_read(interface) > 1; ++polls) {
        if (polls == most_polls) {
            report_interface_leak(interface);
            const engine::Wait wait{.call = call, .what = "the last reference to a network interface to go"};
            Interface& own = interface_of(interface);
            Guard guard(interfaces().guard);
            wait_until(own.unregisterers, guard, wait, [&] { return own.references == 0; });
            return;
        }
        msleep(poll_ms);
    }
}

void unregister_interface(net_device* interface, Call call) {
    rtnl_lock();
    if (interface->reg_state != NETREG_REGISTERED) {
        check::report(Kind::warning, "An interface is unregistered that is not registered.", call);
        rtnl_unlock();
        return;
    }
    withdraw_interface(interface, call);
    rtnl_unlock();
    wait_for_references(interface, call);
    if (interface_of(interface).private_data == nullptr) {
        change(call, [&] { interface->reg_state = NETREG_RELEASED; });
    }
}

int change_mtu(net_device* interface, unsigned mtu, Call call) {
    if (interface->netdev_ops != nullptr && interface->netdev_ops->ndo_change_mtu != nullptr) {
        return call_driver(&net_device_ops::ndo_change_mtu, interface, static_cast<int>(mtu));
    }
    change(call, [&] { interface->mtu = mtu; });
    return 0;
}

template <class Change>
int change_groups(net_device* interface, Call call, Change apply) {
    Interface& own = interface_of(interface);
    lock_spinning(&own.address_list_lock, {}, Mask::bottom_halves, call);
    const int error = change(call, [&] { return apply(own.groups); });
    unlock_spinning(&own.address_list_lock, check::Mode::exclusive, Mask::bottom_halves, 0, call);
    return error;
}

MacAddress mac_at(const unsigned char* bytes) {
    MacAddress mac{};
    std::copy_n(bytes, mac.size(), mac.begin());
    return mac;
}

}  // namespace

void withdraw_interface(net_device* interface, Call call) {
    close_interface(interface, call);
    change(call, [&] { interface->reg_state = NETREG_UNREGISTERING; });
    synchronize_rcu();
    while (address_of(interface) != 0) {
        drop_address(interface, address_of(interface), call);
    }
    interface->ip_ptr = nullptr;
    notify_of_device(NETDEV_UNREGISTER, interface);
    call_driver(&net_device_ops::ndo_uninit, interface);
    check::deactivate(interface);
    change(call, [&] { interface->reg_state = NETREG_UNREGISTERED; });
}

void watch_links(work_struct* /*work*/) {
    rtnl_lock();
    for (net_device* interface = first_net_device(nullptr); interface != nullptr;
         interface = next_net_device(interface)) {
        const bool pending = change(caller("linkwatch_event"),
                                    [&] { return std::exchange(interface_of(interface).link_event_pending, false); });
        if (pending && (interface->flags & interface_up) != 0) {
            interface->operstate = passes_traffic(interface) ? operstate_up : operstate_down;
            notify_of_device(NETDEV_CHANGE, interface);
        }
    }
    rtnl_unlock();
}

net_device* add_ethernet() {
    Interfaces& state = interfaces();
    rtnl_lock();
    const unsigned number = state.claimed;
    if (number == state.all.size() && number < most_interfaces) {
        auto* fresh = arena::create<Interface>(number);
        fresh->nd_net.net = &state.initial;
        change(caller(), [&] { state.all.push_back(fresh); });
        notify_of_device(NETDEV_REGISTER, fresh);
        notify_of_device(NETDEV_UP, fresh);
        notify_of_address(NETDEV_UP, fresh->inet.ifa_list);
    }
    net_device* interface = number < most_interfaces ? state.all[state.claimed++] : nullptr;
    rtnl_unlock();
    return interface;
}

void remove_ethernet(net_device* interface) {
    unregister_interface(interface, caller("unregister_netdev"));
}

int add_address(net_device* interface, __be32 address, unsigned prefix_bits) {
    constexpr unsigned address_bits = 32;
    if (address == 0 || prefix_bits > address_bits) {
        return -EINVAL;
    }
    rtnl_lock();
    in_ifaddr** link = link_to(interface, address);
    int error = *link != nullptr ? -EEXIST : 0;
    error = interface->reg_state != NETREG_REGISTERED ? -ENODEV : error;
    if (error == 0) {
        in_ifaddr* entry = make_address(interface_of(interface), address, prefix_bits);
        change(caller(), [&] { *link = entry; });
        notify_of_address(NETDEV_UP, entry);
    }
    rtnl_unlock();
    return error;
}

int remove_address(net_device* interface, __be32 address) {
    rtnl_lock();
    const int error = drop_address(interface, address, caller());
    rtnl_unlock();
    return error;
}

extern "C" {

void unregister_netdev(net_device* dev) {
    unregister_interface(dev, caller());
}

void netif_carrier_on(net_device* dev) {
    set_carrier(dev, true, caller());
}

void netif_carrier_off(net_device* dev) {
    set_carrier(dev, false, caller());
}

int dev_open(net_device* dev, netlink_ext_ack* /*extack*/) {
    const Call call = caller();
    if ((dev->flags & interface_up) != 0) {
        return 0;
    }
    expect_rtnl(call);
    if (const int error = dev->reg_state != NETREG_REGISTERED ? -ENODEV : notify_of_device(NETDEV_PRE_UP, dev);
        error != 0) {
        return error;
    }
    // As in Linux, the driver's op finds the interface running.
    change(call, [&] { set_state(dev, __LINK_STATE_START, true); });
    int error = call_driver(&net_device_ops::ndo_validate_addr, dev);
    error = error != 0 ? error : call_driver(&net_device_ops::ndo_open, dev);
    set_running(dev, error == 0, call);
    if (error != 0) {
        return error;
    }
    notify_of_device(NETDEV_UP, dev);
    return 0;
}

void dev_close(net_device* dev) {
    const Call call = caller();
    expect_rtnl(call);
    close_interface(dev, call);
}

int dev_set_mtu(net_device* dev, int mtu) {
    const Call call = caller();
    const auto wanted = static_cast<unsigned>(mtu);
    if (wanted == dev->mtu) {
        return 0;
    }
    if (mtu < 0 || wanted < dev->min_mtu || (dev->max_mtu != 0 && wanted > dev->max_mtu)) {
        return -EINVAL;
    }
    expect_rtnl(call);
    if (const int error = notify_of_device(NETDEV_PRECHANGEMTU, dev); error != 0) {
        return error;
    }
    const unsigned before = dev->mtu;
    if (const int error = change_mtu(dev, wanted, call); error != 0) {
        return error;
    }
    const int error = notify_of_device(NETDEV_CHANGEMTU, dev);
    if (error != 0) {
        change_mtu(dev, before, call);
        notify_of_device(NETDEV_CHANGEMTU, dev);
    }
    return error;
}

int dev_set_mac_address(net_device* dev, sockaddr* address, netlink_ext_ack* /*extack*/) {
    const Call call = caller();
    const MacAddress mac = mac_at(reinterpret_cast<const unsigned char*>(address->sa_data));
    if (dev->netdev_ops != nullptr && dev->netdev_ops->ndo_set_mac_address == nullptr) {
        return -EOPNOTSUPP;
    }
    if (address->sa_family != dev->type) {
        return -EINVAL;
    }
    expect_rtnl(call);
    if (const int error = notify_of_device(NETDEV_PRE_CHANGEADDR, dev); error != 0) {
        return error;
    }
    if (dev->netdev_ops != nullptr) {
        const bool differs = mac != mac_at(dev->dev_addr);
        if (const int error = differs ? call_driver(&net_device_ops::ndo_set_mac_address, dev, address) : 0) {
            return error;
        }
    } else if ((mac[0] & 1U) != 0 || mac == MacAddress{}) {
        return -EADDRNOTAVAIL;
    } else {
        change(call, [&] { std::copy(mac.begin(), mac.end(), interface_of(dev).mac.begin()); });
    }
    notify_of_device(NETDEV_CHANGEADDR, dev);
    return 0;
}

int dev_mc_add(net_device* dev, const unsigned char* address) {
    return change_groups(dev, caller(), [&](arena::Vector<MacAddress>& groups) {
        groups.push_back(mac_at(address));
        return 0;
    });
}

int dev_mc_del(net_device* dev, const unsigned char* address) {
    return change_groups(dev, caller(), [&](arena::Vector<MacAddress>& groups) {
        const auto group = std::find(groups.begin(), groups.end(), mac_at(address));
        if (group == groups.end()) {
            return -ENOENT;
        }
        groups.erase(group);
        return 0;
    });
}

}  // extern "C"

VERBSIM_EXPORT(unregister_netdev);
VERBSIM_EXPORT(netif_carrier_on);
VERBSIM_EXPORT(netif_carrier_off);
VERBSIM_EXPORT(dev_open);
VERBSIM_EXPORT(dev_close);
VERBSIM_EXPORT(dev_set_mtu);
VERBSIM_EXPORT(dev_set_mac_address);
VERBSIM_EXPORT(dev_mc_add);
VERBSIM_EXPORT(dev_mc_del);
VERBSIM_EXPORT_AS(verbsim_add_address, add_address);
VERBSIM_EXPORT_AS(verbsim_remove_address, remove_address);

}  // namespace verbsim::kernel
