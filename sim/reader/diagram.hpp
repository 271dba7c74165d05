// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "sim/reader/claim.hpp"

namespace verbsim::sim::reader {

/// Reads the first diagram that shows a deadlock, among those with a column of calls for each task. With no diagram at
/// all, the complaint is empty too. Throws InputError if its columns are ambiguous.
Reading read_diagram(std::string_view text);

}  // namespace verbsim::sim::reader
