// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/commands.hpp"
#include "sim/commands/fuzz/aim.hpp"

namespace verbsim::sim {

/// Runs the conformance cases on one device of a changed tree, for about `seconds` at most. A case that reaches the
/// change, fails, and does not fail without it goes into the verdict. `setup` has that device alone, and no diffs.
void compare_conformance(const Request& request, Setup setup, const Change& change, Aim& aim, double seconds,
                         SessionSlot& slot, Verdict& verdict);

}  // namespace verbsim::sim
