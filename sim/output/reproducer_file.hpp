// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/support/output_file.hpp"

namespace verbsim::sim {

/// A module that `repro` wrote is there to be edited, and from then on it is the user's.
extern const OutputKind reproducer_file;

/// Whether it is such a module, unedited.
bool is_reproducer(const std::filesystem::path& path);

/// Writes `source` with a last line by which an edit shows. Throws InputError.
void save_reproducer(const std::filesystem::path& path, const std::string& source);

}  // namespace verbsim::sim
