// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/engine/strategy.hpp"

namespace verbsim::sim {

/// One run of a Setup, exactly.
struct Schedule {
    std::uint64_t seed = 0;
    /// The accesses that were switch points.
    std::vector<Site> racing_sites;
    engine::Decisions decisions;
};

}  // namespace verbsim::sim
