// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/shrink.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/random.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

using Turn = engine::Decisions::Turn;
using Turns = std::vector<Turn>;

constexpr std::uint64_t budget_steps = 4'000'000;
/// What a run costs beside its steps, so that short ones are bounded too.
constexpr std::uint64_t overhead_steps = 300;
constexpr std::uint32_t until_it_blocks = 2000;

class Shrinker {
public:
    Shrinker(Session& session, Schedule schedule, FindingKey key)
        : session_(session), best_(std::move(schedule)), key_(key) {}

    Schedule run() && {
        if (!attempt(best_.decisions.turns)) {
            return std::move(best_);
        }
        simplify();
        if (avoid_reordering()) {
            simplify();
        }
        return std::move(best_);
    }

private:
    void simplify() {
        for (bool improved = true; improved && has_budget();) {
            improved = drop_deviations();
            improved = cut_tail() || improved;
            for (std::size_t index = 0; index < turns().size() && has_budget(); ++index) {
                while (index < turns().size() && simplify_turn(index)) {
                    improved = true;
                }
            }
        }
    }

    [[nodiscard]] const Turns& turns() const { return best_.decisions.turns; }
    [[nodiscard]] bool has_budget() const { return spent_steps_ < budget_steps; }

    /// Keeps the run that these turns lead to, if it shows the finding and is simpler.
    bool attempt(Turns candidate) { return attempt(std::move(candidate), best_.decisions.deviations); }

    bool attempt(Turns candidate, std::vector<engine::Deviation> deviations) {
        if (!has_budget()) {
            return false;
        }
        const Session::Outcome outcome =
            session_.rerun({best_.seed,
                            best_.racing_sites,
                            {std::move(candidate), best_.decisions.numbers, std::move(deviations)},
                            best_.fault});
        const engine::RunResult& result = outcome.result;
        spent_steps_ += result.spun ? budget_steps : result.steps + overhead_steps;
        const Cost cost{result.deviations.size(), result.preemptions, result.decisions().turns.size(), result.steps};
        if (cost >= best_cost_ || std::none_of(outcome.findings.begin(), outcome.findings.end(),
                                               [&](const Finding& finding) { return key_of(finding) == key_; })) {
            return false;
        }
        best_cost_ = cost;
        best_.decisions = result.decisions();
        return true;
    }

    /// Another interleaving may give the same failure with nothing reordered. It tries some that start as the best
    /// does.
    bool avoid_reordering() {
        constexpr int tries = 300;
        constexpr std::size_t random_turns = 32;
        std::vector<engine::Deviation> others = best_.decisions.deviations;
        const auto reorders = [](const engine::Deviation& each) {
            return each.kind == engine::Deviation::Kind::stale_load ||
                   each.kind == engine::Deviation::Kind::posted_write;
        };
        const Turns turns = best_.decisions.turns;
        if (std::erase_if(others, reorders) == 0 || turns.empty()) {
            return false;
        }
        Random random(best_.seed);
        for (int tried = 0; tried < tries; ++tried) {
            const std::size_t kept = random.below(turns.size());
            Turns candidate(turns.begin(), turns.begin() + static_cast<std::ptrdiff_t>(kept));
            candidate.push_back({turns[kept].task, 1 + random.below(turns[kept].steps)});
            while (candidate.size() < kept + random_turns) {
                candidate.push_back({turns[random.below(turns.size())].task, 1 + random.below(4)});
            }
            if (attempt(std::move(candidate), others)) {
                return true;
            }
        }
        return false;
    }

    bool drop_deviations() {
        const std::size_t before = best_.decisions.deviations.size();
        for (std::size_t index = before; index-- != 0;) {
            std::vector<engine::Deviation> fewer = best_.decisions.deviations;
            if (index < fewer.size()) {
                fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
                attempt(turns(), std::move(fewer));
            }
        }
        return best_.decisions.deviations.size() != before;
    }

    bool cut_tail() {
        for (std::size_t length = 0; length < turns().size(); length += 1 + length / 8) {
            if (attempt({turns().begin(), turns().begin() + static_cast<std::ptrdiff_t>(length)})) {
                return true;
            }
        }
        return false;
    }

    bool simplify_turn(std::size_t index) {
        const Turn turn = turns()[index];
        const auto same_task = [&](const Turn& other) { return other.task == turn.task; };
        const auto position = static_cast<std::ptrdiff_t>(index);
        const auto next = std::find_if(turns().begin() + position + 1, turns().end(), same_task) - turns().begin();
        if (static_cast<std::size_t>(next) != turns().size()) {
            // Join it with the task's next turn: here, or there.
            for (const auto& [kept, dropped] : {std::pair(position, next), std::pair(next, position)}) {
                Turns joined = turns();
                joined.begin()[kept].steps += joined.begin()[dropped].steps;
                joined.erase(joined.begin() + dropped);
                if (attempt(std::move(joined))) {
                    return true;
                }
            }
        }
        Turns longer = turns();
        longer[index].steps += until_it_blocks;
        Turns without = turns();
        without.erase(without.begin() + position);
        Turns swapped = turns();
        std::swap(swapped[index], swapped[std::min(index + 1, swapped.size() - 1)]);
        return attempt(std::move(longer)) || attempt(std::move(without)) || attempt(std::move(swapped));
    }

    using Cost = std::tuple<std::size_t, std::uint32_t, std::size_t, std::uint64_t>;

    Session& session_;
    Schedule best_;
    FindingKey key_;
    Cost best_cost_{SIZE_MAX, 0, 0, 0};
    std::uint64_t spent_steps_ = 0;
};

}  // namespace

Schedule shrink(Session& session, Schedule schedule, FindingKey key) {
    std::uint64_t steps = 0;
    for (const Turn& turn : schedule.decisions.turns) {
        steps += turn.steps;
    }
    if ((schedule.decisions.turns.size() <= 1 && schedule.decisions.deviations.empty()) ||
        steps + 1 >= engine::guided_steps) {
        return schedule;
    }
    return Shrinker(session, std::move(schedule), key).run();
}

}  // namespace verbsim::sim
