// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "drivers/profile.hpp"

/// Device profiles in TOML, as docs/devices.md describes them. These are for the host, not for a simulated task.
namespace verbsim::sim {

/// The names of those in drivers/profiles: `roce`, `iwarp`, then the rest in order.
std::vector<std::string> builtin_profile_names();
std::vector<drivers::Profile> builtin_profiles();

/// A built-in profile, or else the one in a file. Throws InputError, whose text names the file and line.
drivers::Profile load_profile(const std::string& name_or_path);

/// A profile with no base that gives every setting of `traits`, so equal texts mean equal devices.
std::string profile_text(const drivers::Traits& traits);

}  // namespace verbsim::sim
