// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <vector>

#include "sim/search/fuzz/trial.hpp"

namespace verbsim::sim {

/// A few short workloads that reach the blocks under test which `corpus` reaches with no stalls and no faults. Those of
/// `given` are taken as run already.
std::vector<Workload> distilled(TrialRunner& runner, std::span<const Workload> corpus, std::span<const Workload> given);

}  // namespace verbsim::sim
