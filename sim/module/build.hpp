// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <vector>

#include "sim/module/link.hpp"

namespace verbsim::sim {

/// An image for each recipe: from the cache at the cost of a look at each file that it read, or else compiled and
/// linked. Prints the compiler's warnings on stderr either way. Throws InputError.
std::vector<BuiltModule> build_images(Build& build, std::span<const Recipe> recipes);

}  // namespace verbsim::sim
