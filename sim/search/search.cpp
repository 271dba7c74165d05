// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/search.hpp"

#include <algorithm>

#include "core/base/random.hpp"
#include "core/check/memory/patched_code.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/strategies/exhaustive.hpp"
#include "sim/search/workers.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

constexpr std::uint64_t first_batch_size = 32;
/// Small batches share a short search out evenly; large ones make longer use of what they learn.
constexpr std::uint64_t small_batch_size = 128;
constexpr std::uint64_t small_batches = 128;
constexpr std::uint64_t large_batch_size = 1024;

/// Batch 0 is the one after the first.
std::uint64_t batch_start(std::uint64_t batch) {
    const std::uint64_t small = std::min(batch, small_batches);
    return first_batch_size + small * small_batch_size + (batch - small) * large_batch_size;
}

/// Batches are independent within a round, and start from what those of earlier rounds have learnt.
constexpr std::uint64_t first_round_batches = 4;
constexpr std::uint64_t round_growth = 4;

void learn_sites(const SearchResult& batch, check::AccessSites& sites) {
    for (const Site site : batch.quiet_sites) {
        sites.raise(site, check::AccessSites::State::quiet, check::is_reordered(site));
    }
    for (const Site site : batch.racing_sites) {
        sites.raise(site, check::AccessSites::State::racing);
    }
}

void merge(SearchResult& total, SearchResult&& batch) {
    total.schedules += batch.schedules;
    total.stopped = batch.stopped;
    total.accepted = std::move(batch.accepted);
    total.gaps.add(batch.gaps);
    for (Hit& hit : batch.hits) {
        if (std::none_of(total.hits.begin(), total.hits.end(), [&](const Hit& old) { return old.key == hit.key; })) {
            total.hits.push_back(std::move(hit));
        }
    }
}

/// The schedules of a shard's batch.
Range range_of(std::uint64_t turn, const SearchOptions& options) {
    const std::uint64_t batch = turn * options.shards + options.shard;
    return {batch_start(batch), std::min(batch_start(batch + 1), options.schedules)};
}

void search_round(Session& session, const SearchOptions& options, Range turns, Knowledge& base, SearchResult& total) {
    const auto is_due = [&](std::uint64_t offset) {
        return turns.first + offset < turns.end && range_of(turns.first + offset, options).first < options.schedules;
    };
    unsigned jobs = 0;
    while (jobs < options.jobs && is_due(jobs)) {
        ++jobs;
    }
    SearchOptions batch_options = options;
    batch_options.on_progress = nullptr;
    if (jobs <= 1 && options.on_progress) {
        batch_options.on_progress = [&](std::uint64_t schedules, std::size_t /*findings*/) {
            options.on_progress(total.schedules + schedules, total.hits.size());
        };
    }
    const auto run = [&, start = base](std::uint64_t offset) -> std::optional<SearchResult> {
        if (!is_due(offset) || interrupted()) {
            return std::nullopt;
        }
        Knowledge knowledge = start;
        return run_batch(session, batch_options, range_of(turns.first + offset, options), knowledge);
    };
    std::optional<Workers> workers;
    if (jobs > 1) {
        workers.emplace(jobs, run);
    }
    for (std::uint64_t offset = 0; !total.stopped; ++offset) {
        std::optional<SearchResult> batch = workers ? workers->next() : run(offset);
        if (!batch) {
            break;
        }
        learn_sites(*batch, base.sites);
        merge(total, std::move(*batch));
        if (options.on_progress) {
            options.on_progress(total.schedules, total.hits.size());
        }
    }
}

SearchResult search_randomly(Session& session, const SearchOptions& options) {
    Knowledge base;
    SearchOptions first_options = options;
    if (options.shard != 0) {
        // Every shard learns from the first batch, but only the first shard counts it.
        first_options.ends_search = nullptr;
    }
    SearchResult total = run_batch(session, first_options, {0, std::min(options.schedules, first_batch_size)}, base);
    if (options.shard != 0) {
        total = {.gaps = total.gaps,
                 .stopped = total.stopped,
                 .exhaustive = total.exhaustive,
                 .nondeterministic = total.nondeterministic};
    }
    if (total.exhaustive || total.nondeterministic) {
        return total;
    }
    for (Range turns{0, first_round_batches};
         !total.stopped && !interrupted() && range_of(turns.first, options).first < options.schedules;
         turns = {turns.end, turns.end * round_growth}) {
        search_round(session, options, turns, base, total);
    }
    return total;
}

SearchResult search_exhaustively(Session& session, const SearchOptions& options) {
    SearchResult total;
    const std::uint64_t seed = mix(options.seed, 0);
    bool saw_every_choice = true;
    for (std::optional<std::uint32_t> bound = 0;;) {
        Exhaustive strategy(bound);
        bool more = true;
        bool learnt = false;
        while (more && !learnt) {
            if (total.schedules == options.schedules || total.stopped || interrupted()) {
                return total;
            }
            const Session::Outcome outcome = session.run(strategy, seed, true);
            ++total.schedules;
            saw_every_choice = saw_every_choice && !outcome.result.chose_alone;
            total.bounds.timeouts |= outcome.result.bounds.timeouts;
            total.bounds.early_alarms |= outcome.result.bounds.early_alarms;
            total.bounds.stay |= outcome.result.bounds.stay;
            collect(outcome, seed, session, options, total);
            if (outcome.gaps.met_limit) {
                return total;
            }
            if (strategy.diverged() || (total.schedules == 1 && !repeats_itself(session, outcome, seed))) {
                total.nondeterministic = true;
                return total;
            }
            learnt = learn_racing_sites(session);
            more = strategy.advance();
            if (options.on_progress) {
                options.on_progress(total.schedules, total.hits.size());
            }
        }
        if (learnt) {
            // A new switch point makes a new tree.
            bound = 0;
            total.covered_preemptions.reset();
            continue;
        }
        total.covered_preemptions = strategy.bound_mattered() && saw_every_choice ? bound : std::nullopt;
        if (!strategy.bound_mattered() || bound == options.preemption_bound) {
            const engine::Bounds& bounds = total.bounds;
            total.finished = saw_every_choice;
            total.exhaustive = saw_every_choice && !bounds.timeouts && !bounds.early_alarms && !bounds.stay;
            return total;
        }
        // The low bounds find most bugs soonest. Past them, one search with no bound costs less than a search for each.
        constexpr std::uint32_t last_low_bound = 2;
        bound = *bound < last_low_bound || options.preemption_bound ? std::optional(*bound + 1) : std::nullopt;
    }
}

}  // namespace

SearchResult search(Session& session, const SearchOptions& options) {
    return options.strategy == StrategyName::exhaustive ? search_exhaustively(session, options)
                                                        : search_randomly(session, options);
}

}  // namespace verbsim::sim
