// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/knowledge.hpp"
#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Adds to `result` the findings and gaps that it does not have yet, and says in it whether one ends the search.
/// Call it before learning from the run.
void collect(const Session::Outcome& outcome, std::uint64_t seed, Session& session, const SearchOptions& options,
             SearchResult& result);

/// Makes switch points of the sites that the last run saw racing. True if any was new.
bool learn_racing_sites(Session& session);

/// Runs a schedule again and says whether it went the same way, as it must in a deterministic module.
bool repeats_itself(Session& session, const Session::Outcome& outcome, std::uint64_t seed);

struct Range {
    std::uint64_t first;
    std::uint64_t end;
};

/// Runs the schedules of these numbers with the randomised strategies, learning as it goes.
/// The result depends only on the session's setup, the options, the range and `knowledge`.
SearchResult run_batch(Session& session, const SearchOptions& options, Range range, Knowledge& knowledge);

}  // namespace verbsim::sim
