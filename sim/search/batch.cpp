// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/batch.hpp"

#include <algorithm>
#include <array>

#include "core/kernel/lock_watch.hpp"
#include "sim/search/strategies/pct.hpp"
#include "sim/search/strategies/pos.hpp"
#include "sim/search/strategies/profiler.hpp"
#include "sim/search/strategies/stalling.hpp"
#include "sim/search/strategies/steer.hpp"
#include "sim/search/strategies/surw.hpp"
#include "sim/session/replay.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

/// A watched schedule runs with the race detector and the profiler, at several times the cost. The first ones of a
/// search are, then one in a prime number so that each strategy has its turn, and any that reaches new code.
constexpr std::uint64_t first_watched = 32;
constexpr std::uint64_t watch_period = 101;

/// Hands each schedule to one of the strategies.
class Portfolio {
public:
    Portfolio(StrategyName name, const Knowledge& knowledge)
        : name_(name),
          knowledge_(knowledge),
          pct_(knowledge.profile),
          surw_(knowledge.profile),
          fused_surw_(knowledge.fused_profile),
          stall_(knowledge.stops),
          steer_(knowledge) {
        fused_surw_.fuses_unlocks = true;
    }

    SeededStrategy& strategy_for(std::uint64_t number) {
        constexpr std::size_t count = 4;
        constexpr std::uint64_t long_run_steps = 500;
        const bool fuses = fuses_unlocks(number / count);
        // PCT never does: an unlock is a second place at which a drop has the wanted effect, which doubles its chances.
        random_.fuses_unlocks = pos_.fuses_unlocks = fuses;
        const std::array<SeededStrategy*, count> all{&random_, &pct_, &pos_, fuses ? &fused_surw_ : &surw_};
        if (name_ != StrategyName::portfolio) {
            return name_ == StrategyName::stall ? stall_ : *all[static_cast<std::size_t>(name_) - 1];
        }
        if (number % 3 == 1 && !knowledge_.predictions.empty()) {
            return steer_;
        }
        const bool stalls = knowledge_.profile.steps > long_run_steps && (mix(number, 0) & 1U) != 0;
        return stalls ? stall_ : *all[number % count];
    }

private:
    /// Some rounds stop at every unlock even if nobody has looked at a lock: one can be freed while it is held, and the
    /// path that looks may be still to come.
    [[nodiscard]] bool fuses_unlocks(std::uint64_t round) const {
        constexpr std::uint64_t first_rounds = 4;
        constexpr std::uint64_t rare_period = 16;
        return round >= first_rounds && round % (knowledge_.locks_are_looked_at ? 2 : rare_period) != 1;
    }

    StrategyName name_;
    const Knowledge& knowledge_;
    RandomWalk random_;
    Pct pct_;
    Pos pos_;
    Surw surw_;
    Surw fused_surw_;
    RandomStalling stall_;
    Steer steer_;
};

Session::Outcome run_watched(Session& session, engine::Strategy& strategy, std::uint64_t seed, Knowledge& knowledge) {
    Profiler profiler(strategy);
    const Session::Outcome outcome = session.run(profiler, seed, true);
    add_stops(profiler.stops, knowledge.stops);
    (strategy.fuses_unlocks ? knowledge.fused_profile : knowledge.profile) = std::move(profiler).finish();
    return outcome;
}

using Reordering = DeviationPlan::Reordering;

void learn_reordering(const SeededStrategy& strategy, check::Checkers& checkers, Reordering& reordering) {
    if (std::exchange(checkers.has_seen_marked_access, false) || !checkers.racing_sites_seen.empty()) {
        reordering = std::min(reordering, Reordering::possible);
    }
    reordering = strategy.was_offered_stale_load ? Reordering::seen : reordering;
}

void learn_predictions(const std::vector<Finding>& findings, std::vector<Prediction>& predictions) {
    for (const Finding& finding : findings) {
        if (!predicts_hang(finding.kind)) {
            continue;
        }
        const FindingKey key = key_of(finding);
        if (std::none_of(predictions.begin(), predictions.end(),
                         [key](const Prediction& old) { return old.key == key; })) {
            predictions.push_back({key, finding.hold_sites, finding.want_sites});
        }
    }
}

std::uint64_t fingerprint(const Session::Outcome& outcome) {
    std::uint64_t hash = outcome.result.digest;
    for (const Finding& finding : outcome.findings) {
        hash = mix(hash, key_of(finding));
    }
    return hash;
}

}  // namespace

void collect(const Session::Outcome& outcome, std::uint64_t seed, Session& session, const SearchOptions& options,
             SearchResult& result) {
    result.gaps.add(outcome.gaps);
    result.stopped = result.stopped || outcome.gaps.met_limit;
    if (options.accepts_run && !outcome.findings.empty() && options.accepts_run(outcome.findings)) {
        result.accepted = {seed, session.checkers().sites.racing(), outcome.result.decisions()};
        result.stopped = true;
    }
    for (const Finding& finding : outcome.findings) {
        const auto is_known = [&](FindingKey key) {
            return std::any_of(result.hits.begin(), result.hits.end(),
                               [key](const Hit& old) { return old.key == key; });
        };
        if (is_known(key_of(finding))) {
            continue;
        }
        // A finding that is suppressed under one caller may yet come under another, so it has a key of its own.
        const bool suppressed = options.is_suppressed && options.is_suppressed(finding);
        const FindingKey key = suppressed ? ~key_of(finding) : key_of(finding);
        if (suppressed && is_known(key)) {
            continue;
        }
        result.hits.push_back(
            {key, finding.kind, suppressed, {seed, session.checkers().sites.racing(), outcome.result.decisions()}});
        if (!suppressed && options.ends_search && options.ends_search(finding)) {
            result.stopped = true;
        }
    }
}

bool learn_racing_sites(Session& session) {
    check::Checkers& checkers = session.checkers();
    bool learnt = false;
    for (const Site site : checkers.racing_sites_seen) {
        learnt = checkers.sites.raise(site, check::AccessSites::State::racing) || learnt;
    }
    return learnt;
}

bool repeats_itself(Session& session, const Session::Outcome& outcome, std::uint64_t seed) {
    // Short runs are cheap to repeat, and a coin toss would pass a single try every second time.
    constexpr std::uint64_t budget_steps = 100'000;
    constexpr std::uint64_t most_tries = 16;
    const std::uint64_t tries = std::min(budget_steps / (outcome.result.steps + 1), most_tries);
    const bool hung = !outcome.findings.empty() && outcome.findings.back().kind == Kind::livelock;
    const std::uint64_t expected = fingerprint(outcome);
    const engine::Decisions decisions = outcome.result.decisions();
    Replay replay(decisions);
    for (std::uint64_t attempt = 0; attempt < tries && !hung; ++attempt) {
        if (fingerprint(session.run(replay, seed, session.checkers().trace_order)) != expected) {
            return false;
        }
    }
    return true;
}

SearchResult run_batch(Session& session, const SearchOptions& options, Range range, Knowledge& knowledge) {
    SearchResult result;
    Portfolio portfolio(options.strategy, knowledge);
    check::Checkers& checkers = session.checkers();
    checkers.sites = knowledge.sites;
    checkers.has_seen_marked_access = false;
    for (std::uint64_t number = range.first; number < range.end && !result.stopped && !interrupted(); ++number) {
        const std::uint64_t seed = mix(options.seed, number);
        const bool watched = number < first_watched || number % watch_period == 0;
        SeededStrategy& strategy = portfolio.strategy_for(number);
        strategy.follow({number, seed, number < first_watched ? Reordering::seen : knowledge.reordering});
        const Session::Outcome outcome =
            watched ? run_watched(session, strategy, seed, knowledge) : session.run(strategy, seed, false);
        ++result.schedules;
        learn_reordering(strategy, checkers, knowledge.reordering);
        knowledge.locks_are_looked_at |= kernel::locks_were_looked_at();
        collect(outcome, seed, session, options, result);
        learn_predictions(outcome.findings, knowledge.predictions);
        if (outcome.gaps.met_limit) {
            break;
        }
        if (number == 0 && !outcome.result.had_choice && checkers.racing_sites_seen.empty()) {
            result.exhaustive = true;
        }
        if (number < 2 && !repeats_itself(session, outcome, seed)) {
            result.nondeterministic = true;
        }
        if (result.exhaustive || result.nondeterministic) {
            break;
        }
        std::ranges::copy(checkers.unseen_sites_met, std::back_inserter(result.quiet_sites));
        if (!checkers.trace_order && !checkers.unseen_sites_met.empty()) {
            const engine::Decisions decisions = outcome.result.decisions();
            Replay replay(decisions);
            session.run(replay, seed, true);
        }
        learn_racing_sites(session);
        if (options.on_progress) {
            options.on_progress(result.schedules, result.hits.size());
        }
    }
    knowledge.sites = checkers.sites;
    result.racing_sites = checkers.sites.racing();
    return result;
}

}  // namespace verbsim::sim
