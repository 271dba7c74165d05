// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The filter's ioctls on network interfaces.
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "uapi/bridge/interfaces.hpp"
#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {
namespace {

long put_address(ifreq& request, const verbsim_interface& interface, std::uint32_t address) {
    const sockaddr_in whole{AF_INET, 0, {address}};
    std::memcpy(&request.ifr_addr, &whole, sizeof(whole));
    return interface.address_count != 0 ? 0 : -EADDRNOTAVAIL;
}

long fill_request(unsigned command, ifreq& request, const verbsim_interface& interface) {
    constexpr int queue_length = 1000;
    switch (command) {
        case SIOCGIFNAME:
            std::memcpy(request.ifr_name, interface.name, sizeof(request.ifr_name));
            return 0;
        case SIOCGIFINDEX:
            request.ifr_ifindex = interface.index;
            return 0;
        case SIOCGIFFLAGS:
            request.ifr_flags = static_cast<short>(interface.flags);
            return 0;
        case SIOCGIFMTU:
            request.ifr_mtu = static_cast<int>(interface.mtu);
            return 0;
        case SIOCGIFMETRIC:
        case SIOCGIFTXQLEN:
            request.ifr_qlen = command == SIOCGIFTXQLEN ? queue_length : 0;
            return 0;
        case SIOCGIFHWADDR:
            request.ifr_hwaddr = {ARPHRD_ETHER};
            std::memcpy(request.ifr_hwaddr.sa_data, interface.mac, sizeof(interface.mac));
            return 0;
        case SIOCGIFADDR:
        case SIOCGIFDSTADDR:
            return put_address(request, interface, interface.addresses[0]);
        case SIOCGIFNETMASK:
            return put_address(request, interface, interface.masks[0]);
        case SIOCGIFBRDADDR:
            return put_address(request, interface, interface.addresses[0] | ~interface.masks[0]);
        default:
            return -EOPNOTSUPP;
    }
}

long answer_about_one(Trap& trap, const Interfaces& interfaces, unsigned command) {
    ifreq request{};
    if (!trap.peek(trap.argument(2), request)) {
        return Trap::to_host;
    }
    request.ifr_name[sizeof(request.ifr_name) - 1] = '\0';
    const bool by_index = command == SIOCGIFNAME;
    if (const verbsim_interface* interface =
            by_index ? interfaces.with_index(request.ifr_ifindex) : interfaces.named(request.ifr_name)) {
        const long error = fill_request(command, request, *interface);
        return error != 0 ? error : trap.poke(trap.argument(2), request);
    }
    return (by_index ? interfaces.hides(request.ifr_ifindex) : interfaces.hides(request.ifr_name)) ? -ENODEV
                                                                                                   : Trap::to_host;
}

long answer_with_all(Trap& trap, const Interfaces& interfaces) {
    constexpr std::size_t most_of_the_hosts = 1024;
    std::vector<ifreq> all(most_of_the_hosts);
    ifconf list{static_cast<int>(all.size() * sizeof(ifreq)), {.ifcu_req = all.data()}};
    if (ioctl(Descriptor(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)).get(), SIOCGIFCONF, &list) != 0) {
        return Trap::to_host;
    }
    all.resize(static_cast<std::size_t>(list.ifc_len) / sizeof(ifreq));
    std::erase_if(all, [&](const ifreq& one) { return interfaces.hides(one.ifr_name); });
    for (const verbsim_interface& interface : interfaces.simulated) {
        for (const std::uint32_t address : std::span(interface.addresses, interface.address_count)) {
            fill_request(SIOCGIFNAME, all.emplace_back(), interface);
            put_address(all.back(), interface, address);
        }
    }
    if (!trap.peek(trap.argument(2), list)) {
        return -EFAULT;
    }
    if (list.ifc_buf != nullptr) {
        all.resize(std::min(all.size(), static_cast<std::size_t>(std::max(list.ifc_len, 0)) / sizeof(ifreq)));
    }
    const std::size_t bytes = all.size() * sizeof(ifreq);
    if (list.ifc_buf != nullptr &&
        trap.poke(reinterpret_cast<std::uintptr_t>(list.ifc_buf), all.data(), bytes) != bytes) {
        return -EFAULT;
    }
    return trap.poke(trap.argument(2), static_cast<int>(bytes));
}

}  // namespace

Trap::Work interface_call(Trap& trap) {
    constexpr unsigned last_with_a_name = 0x894f;
    const auto command = static_cast<unsigned>(trap.argument(1));
    if (trap.number() != SYS_ioctl || command < SIOCGIFNAME || command > last_with_a_name ||
        !shares_our_network(trap.thread())) {
        return nullptr;
    }
    return [&trap, command] {
        const Interfaces interfaces;
        return command == SIOCGIFCONF ? answer_with_all(trap, interfaces) : answer_about_one(trap, interfaces, command);
    };
}

}  // namespace verbsim::uapi::bridge
