// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "sim/search/fuzz/workload.hpp"

namespace verbsim::sim {

/// `workload` after a few random changes, some of which take steps from `donor`.
Workload mutated(Workload workload, const Workload& donor, const Operations& operations, Random& random);

}  // namespace verbsim::sim
