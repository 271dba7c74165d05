// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {

/// All that the model takes for granted and the report does not prove, the most doubtful first. Each says what to
/// check in the source and, where there is one, which annotation fits if it is false.
std::vector<std::string> assumptions_of(const Claim& claim, const Model& model);

/// If the wait for a link ends by itself at a timeout or a signal: that the module's does not. Otherwise empty.
std::string early_end_assumption(const Link& link);

}  // namespace verbsim::sim::reader
