// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/nearby.hpp"

#include <algorithm>

#include "core/base/random.hpp"
#include "sim/search/fault_sweep.hpp"
#include "sim/search/search.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

constexpr std::uint64_t most_variations = 2000;
constexpr std::uint64_t most_varied_steps = 20'000'000;
constexpr std::uint64_t searched_schedules = 20'000;
constexpr std::uint64_t schedules_for_each_fault = 200;

/// Later variations stray further.
Schedule varied(Schedule schedule, std::uint64_t number) {
    constexpr std::uint32_t until_it_blocks = 2000;
    Random random(mix(schedule.seed, number));
    const std::uint32_t one_in = 1 + random.below(4);
    for (engine::Decisions::Turn& turn : schedule.decisions.turns) {
        if (random.below(one_in) != 0) {
            continue;
        }
        // Switch points are more often added than removed.
        const auto reach = static_cast<std::uint32_t>(1 + (turn.steps + 4ULL) * number / most_variations);
        const std::uint32_t way = random.below(4);
        turn.steps = way == 0   ? turn.steps - std::min(turn.steps, 1 + random.below(reach))
                     : way == 1 ? turn.steps + until_it_blocks
                                : turn.steps + 1 + random.below(reach);
    }
    return schedule;
}

SearchResult try_variations(Session& session, const Schedule& schedule, const SearchOptions& options) {
    SearchResult result;
    for (std::uint64_t steps = 0; result.schedules < most_variations && steps < most_varied_steps && !interrupted();) {
        const Session::Outcome outcome = session.rerun(varied(schedule, ++result.schedules));
        steps += outcome.result.spun ? most_varied_steps : outcome.result.steps;
        if (options.accepts_run(outcome.findings)) {
            result.accepted = schedule;
            result.accepted->decisions = outcome.result.decisions();
            break;
        }
    }
    return result;
}

}  // namespace

SearchResult search_near(Session& session, const Schedule& schedule,
                         const std::function<bool(const std::vector<Finding>&)>& accepts) {
    SearchOptions options{.schedules = searched_schedules, .accepts_run = accepts};
    SearchResult result = try_variations(session, schedule, options);
    const auto add = [&](SearchResult&& more) {
        result.schedules += more.schedules;
        result.accepted = std::move(more.accepted);
    };
    if (!result.accepted && !schedule.fault) {
        add(search(session, options));
    } else if (!result.accepted) {
        options.schedules = schedules_for_each_fault;
        for (const auto effort : {FaultSweep::Effort::sample, FaultSweep::Effort::search}) {
            if (!result.accepted) {
                add(FaultSweep(session, options, effort, schedule.fault->shallow_image).run());
            }
        }
    }
    return result;
}

}  // namespace verbsim::sim
