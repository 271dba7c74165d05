// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/engine/deterministic/run.hpp"
#include "sim/session/run.hpp"

namespace verbsim::sim {

enum class StrategyName : std::uint8_t { portfolio, random, pct, pos, surw, stall, exhaustive };

struct SearchOptions {
    std::uint64_t seed = 1;
    std::uint64_t schedules = 10'000;
    StrategyName strategy = StrategyName::portfolio;
    /// For the exhaustive search; with none, it covers every schedule.
    std::optional<std::uint32_t> preemption_bound = {};
    unsigned jobs = 1;
    /// From 0.
    unsigned shard = 0;
    unsigned shards = 1;

    /// Asked once of each new finding, and of the same finding again in another batch. They run in the workers.
    std::function<bool(const Finding&)> is_suppressed = {};
    std::function<bool(const Finding&)> ends_search = {};
    /// Asked of each run that has findings, with one job. The first that it accepts ends the search.
    std::function<bool(const std::vector<Finding>&)> accepts_run = {};
    /// Schedules run and findings met so far.
    std::function<void(std::uint64_t, std::size_t)> on_progress = {};
};

/// The first schedule that showed a finding.
struct Hit {
    FindingKey key;
    Kind kind;
    bool suppressed;
    Schedule schedule;
};

struct SearchResult {
    std::uint64_t schedules = 0;
    /// In order of discovery.
    std::vector<Hit> hits;
    std::optional<Schedule> accepted = {};
    Gaps gaps = {};
    /// For the batches of later rounds.
    std::vector<Site> quiet_sites = {};
    std::vector<Site> racing_sites = {};
    /// A finding or a limit ended it.
    bool stopped = false;
    /// Nothing was left: of all schedules or, if `covered_preemptions` is set, of those within that bound.
    bool exhaustive = false;
    /// The highest bound that an exhaustive search has finished, unless it has finished them all.
    std::optional<std::uint32_t> covered_preemptions;
    bool nondeterministic = false;
    /// An exhaustive search came to its end, though these bounds may have kept it from being `exhaustive`.
    bool finished = false;
    engine::Bounds bounds = {};
};

}  // namespace verbsim::sim
