// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string_view>

namespace verbsim::sim {

std::string_view version();

/// The folder under which core/include, core/abi, drivers/profiles and sim/scenarios are found at run time.
std::filesystem::path data_root();

}  // namespace verbsim::sim
