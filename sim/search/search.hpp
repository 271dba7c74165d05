// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Searches the session's schedules.
///
/// A randomised search is cut into batches by schedule number. The first runs here, and what it learns is the start of
/// every other, each of which then learns for itself. So no batch depends on another, and merging them in order gives
/// the same result for any number of jobs and shards. An exhaustive search uses one job.
SearchResult search(Session& session, const SearchOptions& options);

}  // namespace verbsim::sim
