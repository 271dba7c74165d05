// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

namespace verbsim::sim {

/// Throws InputError, with the reason, unless a driver made from these sources of the skeleton can have this name.
void check_driver_name(const std::string& name, const std::vector<std::string>& sources);

}  // namespace verbsim::sim
