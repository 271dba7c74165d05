// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "drivers/profile.hpp"

struct ib_device;
struct net_device;

/// Profiles are read by `sim::load_profile` and `sim::builtin_profiles`, in sim/setup/profile_file.hpp.
namespace verbsim::drivers {

/// Makes a mock device on `netdev` and registers it as `name`, which may hold a `%d`. Gives an ERR_PTR on failure.
/// Call it, and `remove_device`, in a task that may sleep.
ib_device* add_device(const Traits& traits, std::string_view name, net_device& netdev);

/// Unplugs a device that `add_device` made: its clients are removed, and it is freed.
void remove_device(ib_device& device);

}  // namespace verbsim::drivers
