// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/module/compile.hpp"

namespace verbsim::sim {

/// The modules that a user's folder lists in its Kbuild or Makefile, in that order, with those of the subfolders that
/// it lists. Throws InputError if there is none.
std::vector<Recipe> recipes_of_folder(Build& build, const std::string& folder);

/// The same for a folder of a tree's core: only the modules that the tree's configuration selects.
std::vector<Recipe> recipes_of_core_folder(Build& build, const std::string& folder);

}  // namespace verbsim::sim
