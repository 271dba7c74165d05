// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/engine/strategy.hpp"
#include "core/kernel/faults.hpp"

namespace verbsim::sim {

/// A fault, with what else decides which call it means.
struct PlannedFault {
    kernel::faults::Fault fault;
    int shallow_image = -1;
};

/// One run of a Setup, exactly.
struct Schedule {
    std::uint64_t seed = 0;
    /// The accesses that were switch points.
    std::vector<Site> racing_sites;
    engine::Decisions decisions;
    std::optional<PlannedFault> fault = {};
};

}  // namespace verbsim::sim
