// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/claim.hpp"
#include "sim/reader/explanation.hpp"

namespace verbsim::sim::reader {

/// For a diagram's claim of the kind deadlock: a task waits for a completion, and nothing ends the wait.
Explanation explain_lost_wake_up(const Claim& claim);

}  // namespace verbsim::sim::reader
