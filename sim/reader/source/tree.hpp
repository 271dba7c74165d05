// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>

#include "sim/reader/source/program.hpp"

namespace verbsim::sim::reader {

/// Gives the C files of a Linux tree, with `patches` applied, as gcc sees them. `binaries` are the vmlinux and the
/// modules of the kernel that printed the trace, or folders of them. Throws InputError, as do the supplier's functions.
SourceSupplier supplier_for_tree(const std::filesystem::path& tree, const std::vector<std::string>& patches,
                                 const std::vector<std::string>& binaries);

}  // namespace verbsim::sim::reader
