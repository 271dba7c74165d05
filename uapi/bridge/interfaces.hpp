// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/kernel/core.hpp"

namespace verbsim::uapi::bridge {

/// The interfaces that a program sees now: the simulated ones, and those of the host's that share neither a name nor an
/// index with one of them. Make it in a task that may sleep.
struct Interfaces {
    Interfaces();

    /// Null for any but a simulated one.
    [[nodiscard]] const verbsim_interface* named(std::string_view name) const;
    [[nodiscard]] const verbsim_interface* with_index(int index) const;
    /// Whether that one of the host's is out of sight.
    [[nodiscard]] bool hides(std::string_view name) const;
    [[nodiscard]] bool hides(int index) const { return hidden.contains(index); }

    arena::Vector<verbsim_interface> simulated;
    std::map<int, std::string> hidden;
};

/// The files of /sys/class/net/NAME, by name.
std::map<std::string, std::string> attributes_of(const verbsim_interface& interface);

/// Whether a thread is in our network namespace. Any other sees the host's interfaces alone.
bool shares_our_network(int thread);

}  // namespace verbsim::uapi::bridge
