// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>

namespace verbsim::sim {

/// What the driver in drivers/skeleton calls itself, in lower case and in capitals.
inline constexpr std::string_view skeleton_name = "skeleton";

/// A path or a word of the skeleton, for a driver called `name`.
std::string renamed(std::string_view text, std::string_view name);

/// The same for a source file. Lines that were aligned with an open parenthesis stay so.
std::string renamed_source(std::string_view text, std::string_view name);

}  // namespace verbsim::sim
