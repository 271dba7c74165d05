// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>

namespace verbsim::sim {

/// Writes `coverage.info` in `folder`, and beside it genhtml's pages if lcov is installed. Gives a sentence for the
/// report. Throws InputError.
std::string save_coverage(const std::filesystem::path& folder);

/// Throws InputError if `save_coverage` would replace anything but its own earlier output.
void refuse_to_replace_coverage(const std::filesystem::path& folder);

}  // namespace verbsim::sim
