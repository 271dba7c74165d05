// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/module/recipe.hpp"

namespace verbsim::sim {

/// The language and the diagnostics of a kernel build: where KBUILD_CFLAGS starts.
std::string_view kernel_flags();

/// The start of the unit's command: all that decides what its text means.
std::vector<std::string> language_command(const Recipe& recipe, const Recipe::Unit& unit);

/// All of it but the outputs.
std::vector<std::string> compile_command(const Recipe& recipe, const Recipe::Unit& unit, const Headers& headers);

/// The same with no hooks, and optimized as kbuild would.
std::vector<std::string> optimizing_command(const Recipe& recipe, const Recipe::Unit& unit, const Headers& headers);

}  // namespace verbsim::sim
