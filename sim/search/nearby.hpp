// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Looks for a run whose findings `accepts`, for a schedule whose steps no longer fit the switch points. It first
/// stretches and shortens the schedule's turns, which keeps their order, and then searches as `explore` does. A fault
/// that no longer strikes is looked for among all fault points. The result is `accepted`.
SearchResult search_near(Session& session, const Schedule& schedule,
                         const std::function<bool(const std::vector<Finding>&)>& accepts);

}  // namespace verbsim::sim
