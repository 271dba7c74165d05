// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>

#include "sim/module/compile.hpp"

namespace verbsim::sim {

/// The folder in the cache that has the generated headers and auto.conf for the build's tree. If the cache has none
/// for these sources, core/linux/configure makes it. Throws InputError.
std::filesystem::path configure_tree(Build& build);

}  // namespace verbsim::sim
