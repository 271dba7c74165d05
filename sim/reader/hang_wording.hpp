// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/claim.hpp"
#include "sim/reader/explanation.hpp"
#include "sim/reader/hang.hpp"

namespace verbsim::sim::reader {

/// All but the module. `has_tree` is whether the source was read.
Explanation explain(const Hang& hang, bool has_tree);

/// The circle, from which a module is made as from a lockdep report's.
Claim claim_of(const Hang& hang);

}  // namespace verbsim::sim::reader
