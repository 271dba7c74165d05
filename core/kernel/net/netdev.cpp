// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Finding interfaces, and references to them.
#include "core/kernel/net/netdev.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/interfaces.hpp"
#include "core/kernel/net/route.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

/// A machine has these even with no device, so that a driver that is loaded as a target finds one to sit on.
constexpr unsigned initial_interfaces = 2;

template <class Predicate>
net_device* find_interface(Predicate matches) {
    Interfaces& state = interfaces();
    const Guard guard(state.guard);
    for (Interface* interface : state.all) {
        if (interface->reg_state == NETREG_REGISTERED && matches(*interface)) {
            return interface;
        }
    }
    return nullptr;
}

template <class Predicate>
net_device* look_up(Predicate matches, bool hold, Call call) {
    engine::switch_point(hold ? engine::Action::write : engine::Action::read, &interfaces(), call);
    net_device* found = find_interface(matches);
    if (hold) {
        hold_interface(found, call);
    }
    return found;
}

auto named(const char* name) {
    return [name](const Interface& interface) { return std::strncmp(interface.name, name, IFNAMSIZ) == 0; };
}

auto numbered(int index) {
    return [index](const Interface& interface) { return interface.ifindex == index; };
}

auto addressed(__be32 address) {
    return [address](const Interface& interface) {
        const in_ifaddr* entry = interface.inet.ifa_list;
        while (entry != nullptr && entry->ifa_local != address) {
            entry = entry->ifa_next;
        }
        return entry != nullptr;
    };
}

bool has_state(const net_device* interface, netdev_state_t bit) {
    return (interface->state >> static_cast<unsigned>(bit) & 1U) != 0;
}

bool read_state(const net_device* interface, netdev_state_t bit, Call call) {
    engine::switch_point(engine::Action::read, &interfaces(), call);
    const Guard guard(interfaces().guard);
    return has_state(interface, bit);
}

}  // namespace

in_ifaddr* make_address(Interface& interface, __be32 address, unsigned prefix_bits) {
    constexpr unsigned address_bits = 32;
    auto* entry = arena::create<in_ifaddr>();
    entry->ifa_dev = &interface.inet;
    entry->ifa_local = address;
    entry->ifa_address = address;
    entry->ifa_mask = htonl(static_cast<std::uint32_t>(~0ULL << (address_bits - prefix_bits)));
    entry->ifa_prefixlen = static_cast<unsigned char>(prefix_bits);
    std::copy_n(interface.name, IFNAMSIZ, entry->ifa_label);
    return entry;
}

__be32 usual_address(unsigned number) {
    return htonl(0xc000'0201 + number);
}

Interface::Interface() : net_device{} {
    constexpr unsigned broadcast_and_multicast = 0x1002;
    std::strcpy(name, "eth%d");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    flags = broadcast_and_multicast;
    mtu = 1500;
    min_mtu = 68;
    max_mtu = mtu;
    type = 1;
    hard_header_len = 14;
    addr_len = ETH_ALEN;
    dev_addr = mac.data();
    std::fill_n(broadcast, ETH_ALEN, 0xff);
    dev.kobj = {name, {{{1}}}, true, false};
    dev.numa_node = -1;
    inet.dev = this;
}

Interface::Interface(unsigned number) : Interface() {
    constexpr unsigned char operational = 6;
    mac = {2, 0, 0, 0, 0, static_cast<unsigned char>(number + 1)};
    max_mtu = 65535;
    take_number(number);
    state |= 1U << __LINK_STATE_START;
    flags |= interface_up;
    operstate = operational;
    inet.ifa_list = make_address(*this, usual_address(number), 24);
}

void Interface::take_number(unsigned number) {
    if (char* hole = std::strchr(name, '%')) {
        *fmt::format_to_n(hole, static_cast<std::size_t>(name + IFNAMSIZ - 1 - hole), "{}", number).out = '\0';
    }
    // Index 1 is the loopback interface's.
    ifindex = static_cast<int>(number) + 2;
    state |= 1U << __LINK_STATE_PRESENT;
    reg_state = NETREG_REGISTERED;
    std::copy(mac.begin(), mac.end(), perm_addr);
    dev.kobj.state_in_sysfs = true;
    ip_ptr = &inet;
}

Interfaces::Interfaces() : link_watch("(linkwatch_work).work", watch_links) {
    for (unsigned number = 0; number < initial_interfaces; ++number) {
        all.push_back(arena::create<Interface>(number));
        all.back()->nd_net.net = &initial;
    }
}

net* initial_net() {
    return &interfaces().initial;
}

net_device* ethernet(unsigned index) {
    return find_interface([index](const Interface& interface) { return ethernet_index(&interface) == index; });
}

unsigned ethernet_count() {
    const Guard guard(interfaces().guard);
    return static_cast<unsigned>(interfaces().all.size());
}

unsigned ethernet_index(const net_device* interface) {
    return static_cast<unsigned>(interface->ifindex - 2);
}

__be32 address_of(const net_device* interface) {
    const Guard guard(interfaces().guard);
    const in_ifaddr* first = static_cast<const Interface*>(interface)->inet.ifa_list;
    return first != nullptr ? first->ifa_local : 0;
}

arena::Vector<__be32> addresses_of(const net_device* interface) {
    arena::Vector<__be32> addresses;
    const Guard guard(interfaces().guard);
    for (const in_ifaddr* entry = static_cast<const Interface*>(interface)->inet.ifa_list; entry != nullptr;
         entry = entry->ifa_next) {
        addresses.push_back(entry->ifa_local);
    }
    return addresses;
}

std::array<std::uint8_t, 16> link_local_address_of(const net_device* interface) {
    const unsigned char* mac = interface->dev_addr;
    const auto universal = static_cast<std::uint8_t>(mac[0] ^ 2U);
    return {0xfe, 0x80, 0, 0, 0, 0, 0, 0, universal, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]};
}

bool passes_traffic(const net_device* interface) {
    constexpr unsigned long started = 1UL << __LINK_STATE_START;
    constexpr unsigned long no_carrier = 1UL << __LINK_STATE_NOCARRIER;
    if (const Interface* successor = static_cast<const Interface*>(interface)->successor.load()) {
        interface = successor;
    }
    return (__atomic_load_n(&interface->state, __ATOMIC_RELAXED) & (started | no_carrier)) == started;
}

net_device* interface_with_address(__be32 address) {
    return find_interface(addressed(address));
}

net_device* interface_with_address6(const std::uint8_t* address) {
    constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    if (std::equal(mapped_prefix.begin(), mapped_prefix.end(), address)) {
        __be32 short_address = 0;
        std::memcpy(&short_address, address + mapped_prefix.size(), sizeof(short_address));
        return interface_with_address(short_address);
    }
    return find_interface([address](const Interface& interface) {
        const auto own = link_local_address_of(&interface);
        return std::equal(own.begin(), own.end(), address);
    });
}

net_device* interface_with_mac(const std::uint8_t* mac) {
    return find_interface(
        [mac](const Interface& interface) { return std::equal(mac, mac + ETH_ALEN, interface.dev_addr); });
}

void hold_interface(net_device* interface, Call call) {
    if (interface == nullptr) {
        return;
    }
    Interface& own = interface_of(interface);
    const Guard guard(interfaces().guard);
    if (own.reg_state == NETREG_RELEASED) {
        check::report(Kind::use_after_free,
                      fmt::format("{}() is given {}, which has been unregistered and freed.", call.function, own.name),
                      call);
    }
    ++own.references;
    own.holders.take(call);
}

void put_interface(net_device* interface, Call call) {
    if (interface == nullptr) {
        return;
    }
    Interface& own = interface_of(interface);
    engine::get().note_progress();
    const Guard guard(interfaces().guard);
    if (own.references == 0) {
        check::report(Kind::refcount, fmt::format("More references to {} are dropped than were taken.", own.name),
                      call);
        return;
    }
    if (--own.references == 0) {
        WaiterQueue(own.unregisterers).wake_all();
    }
    own.holders.give_back(call);
}

void hand_over_interface(net_device* interface, Site giver, Call taker) {
    if (interface != nullptr) {
        const Guard guard(interfaces().guard);
        interface_of(interface).holders.give_back({"", giver});
        interface_of(interface).holders.take(taker);
    }
}

void report_interface_leak(net_device* interface) {
    const Interface& own = interface_of(interface);
    if (own.references != 0) {
        own.holders.report(own.name, "that interface can never be unregistered", "dev_put");
    }
}

void report_interface_leaks() {
    report_route_leaks();
    if (const Interfaces* state = arena::part_if_started<Interfaces>(); state != nullptr) {
        std::for_each(state->all.begin(), state->all.end(), report_interface_leak);
        std::for_each(state->unlisted.begin(), state->unlisted.end(), report_interface_leak);
    }
}

extern "C" {

net_device* dev_get_by_name(net* /*space*/, const char* name) {
    return look_up(named(name), true, caller());
}

net_device* dev_get_by_index(net* /*space*/, int ifindex) {
    return look_up(numbered(ifindex), true, caller());
}

net_device* __dev_get_by_name(net* /*space*/, const char* name) {
    return look_up(named(name), false, caller());
}

net_device* __dev_get_by_index(net* /*space*/, int ifindex) {
    return look_up(numbered(ifindex), false, caller());
}

net_device* dev_get_by_name_rcu(net* /*space*/, const char* name) {
    return look_up(named(name), false, caller());
}

net_device* dev_get_by_index_rcu(net* /*space*/, int ifindex) {
    return look_up(numbered(ifindex), false, caller());
}

net_device* first_net_device(net* /*space*/) {
    return look_up([](const Interface& /*interface*/) { return true; }, false, caller());
}

net_device* next_net_device(net_device* dev) {
    return look_up([dev](const Interface& interface) { return interface.ifindex > dev->ifindex; }, false, caller());
}

net_device* __ip_dev_find(net* /*space*/, __be32 address, bool hold) {
    return look_up(addressed(address), hold, caller());
}

void dev_hold(net_device* dev) {
    hold_interface(dev, caller());
}

void dev_put(net_device* dev) {
    put_interface(dev, caller());
}

int netdev_refcnt_read(const net_device* dev) {
    const Guard guard(interfaces().guard);
    return static_cast<const Interface*>(dev)->references + 1;
}

bool netif_running(const net_device* dev) {
    return read_state(dev, __LINK_STATE_START, caller());
}

bool netif_carrier_ok(const net_device* dev) {
    return !read_state(dev, __LINK_STATE_NOCARRIER, caller());
}

unsigned dev_get_flags(const net_device* dev) {
    engine::switch_point(engine::Action::read, &interfaces(), caller());
    return dev->flags | (passes_traffic(dev) ? interface_running | interface_lower_up : 0);
}

}  // extern "C"

VERBSIM_EXPORT(dev_get_by_name);
VERBSIM_EXPORT(dev_get_by_index);
VERBSIM_EXPORT(__dev_get_by_name);
VERBSIM_EXPORT(__dev_get_by_index);
VERBSIM_EXPORT(dev_get_by_name_rcu);
VERBSIM_EXPORT(dev_get_by_index_rcu);
VERBSIM_EXPORT(first_net_device);
VERBSIM_EXPORT(next_net_device);
VERBSIM_EXPORT(__ip_dev_find);
VERBSIM_EXPORT(dev_hold);
VERBSIM_EXPORT(dev_put);
VERBSIM_EXPORT(netdev_refcnt_read);
VERBSIM_EXPORT(netif_running);
VERBSIM_EXPORT(netif_carrier_ok);
VERBSIM_EXPORT(dev_get_flags);
VERBSIM_EXPORT_VARIABLE(init_net, *initial_net());

}  // namespace verbsim::kernel
