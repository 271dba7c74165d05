// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbsim::sim {

/// "; did you mean X?" with the known name nearest to `typed`, or nothing if none is near.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

}  // namespace verbsim::sim
