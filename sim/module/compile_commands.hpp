// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <span>

#include "sim/module/recipe.hpp"

namespace verbsim::sim {

/// Keeps a compile_commands.json for editors in a user's folder. It leaves alone a Linux tree, verbsim's own folders,
/// a file that something else wrote, and a folder that cannot be written.
void update_compile_commands(const std::filesystem::path& folder, std::span<const Recipe> recipes, const Roots& roots);

}  // namespace verbsim::sim
