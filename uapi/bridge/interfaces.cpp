// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/interfaces.hpp"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <filesystem>

namespace verbsim::uapi::bridge {

Interfaces::Interfaces() : simulated(kernel::list_interfaces()) {
    for (const verbsim_interface& interface : simulated) {
        if (const unsigned index = if_nametoindex(interface.name)) {
            hidden.emplace(index, interface.name);
        }
        if (std::array<char, IF_NAMESIZE> name{}; if_indextoname(static_cast<unsigned>(interface.index), name.data())) {
            hidden.emplace(interface.index, name.data());
        }
    }
}

const verbsim_interface* Interfaces::named(std::string_view name) const {
    const auto found =
        std::ranges::find_if(simulated, [name](const verbsim_interface& one) { return name == one.name; });
    return found != simulated.end() ? &*found : nullptr;
}

const verbsim_interface* Interfaces::with_index(int index) const {
    const auto found = std::ranges::find(simulated, index, &verbsim_interface::index);
    return found != simulated.end() ? &*found : nullptr;
}

bool Interfaces::hides(std::string_view name) const {
    return std::ranges::any_of(hidden, [name](const auto& entry) { return entry.second == name; });
}

std::map<std::string, std::string> attributes_of(const verbsim_interface& interface) {
    const bool running = (interface.flags & IFF_RUNNING) != 0;
    return {
        {"addr_len", "6"},
        {"address", fmt::format("{:02x}", fmt::join(interface.mac, ":"))},
        {"broadcast", "ff:ff:ff:ff:ff:ff"},
        {"carrier", running ? "1" : "0"},
        {"dev_id", "0x0"},
        {"dev_port", "0"},
        {"flags", fmt::format("{:#x}", interface.flags & 0xffffU & ~unsigned{IFF_RUNNING})},
        {"ifindex", std::to_string(interface.index)},
        {"iflink", std::to_string(interface.index)},
        {"mtu", std::to_string(interface.mtu)},
        {"operstate", running ? "up" : "down"},
        {"tx_queue_len", "1000"},
        {"type", "1"},
        {"uevent", fmt::format("INTERFACE={}\nIFINDEX={}", interface.name, interface.index)},
    };
}

bool shares_our_network(int thread) {
    std::error_code error;
    return std::filesystem::read_symlink(fmt::format("/proc/{}/ns/net", thread), error) ==
           std::filesystem::read_symlink("/proc/self/ns/net", error);
}

}  // namespace verbsim::uapi::bridge
