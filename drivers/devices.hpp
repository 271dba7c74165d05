// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers/profile.hpp"

struct ib_device;
struct net_device;

namespace verbsim::drivers {

struct BuiltinProfile {
    std::string name;
    std::string summary;
};

/// `roce`, `iwarp` and the shipped profiles. Like `load_profile`, it is for the host, not for a simulated task.
std::vector<BuiltinProfile> builtin_profiles();

/// A built-in profile, or the one in a TOML file. Throws `std::runtime_error`, whose text names the file and line.
Profile load_profile(const std::string& name_or_path);

/// Makes a mock device on `netdev` and registers it as `name`, which may hold a `%d`. Gives an ERR_PTR on failure.
/// Call it, and `remove_device`, in a task that may sleep.
ib_device* add_device(const Traits& traits, std::string_view name, net_device& netdev);

/// Unplugs a device that `add_device` made: its clients are removed, and it is freed.
void remove_device(ib_device& device);

}  // namespace verbsim::drivers
