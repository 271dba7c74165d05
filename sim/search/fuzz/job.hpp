// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>

#include "sim/search/fuzz/shared_state.hpp"

namespace verbsim::sim {

/// One process's part of a campaign. It returns when `shared.stops` is set.
void run_job(TrialRunner& runner, SharedState& shared, const CampaignOptions& options, std::uint64_t seed,
             const std::function<double()>& elapsed_seconds);

}  // namespace verbsim::sim
