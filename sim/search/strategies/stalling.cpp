// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/stalling.hpp"

#include <map>

#include "core/base/machine.hpp"
#include "sim/session/replay.hpp"

namespace verbsim::sim {

Site Stops::note(const engine::Task& task) {
    const engine::Step& step = task.step;
    Stop& stop = by_site[step.call.site];
    ++stop.visits;
    if (step.object == nullptr) {
        return 0;
    }
    const Touch last = std::exchange(touches_[step.object], {task.id, step});
    if (last.task == 0 || last.task == task.id || !engine::conflict(last.step, step)) {
        return 0;
    }
    stop.conflicts = by_site[last.step.call.site].conflicts = true;
    return last.step.call.site;
}

void Stalling::begin(std::uint64_t seed) {
    SeededStrategy::begin(seed);
    visits_ = {};
    lowest_ = 0;
    lowest_unstalled_ = std::int64_t{1} << 32U;
}

bool Stalling::stalls_here(const engine::Task& task) {
    // Stalling at every visit of a loop would take as long as the search of a small module.
    constexpr std::uint32_t most_stalls = 64;
    for (std::size_t index = 0; index < visits_.size(); ++index) {
        const StallPlan::Stall& stall = plan_.stalls[index];
        if (stall.site == task.step.call.site && stall.site != 0) {
            return ++visits_[index] == stall.visit || (stall.visit == 0 && visits_[index] < most_stalls);
        }
    }
    return false;
}

engine::Task* Stalling::pick(const engine::Choice& choice) {
    // A long loop that waits for nobody relaxes too, so at first it only lets those go before it that are not stalled.
    constexpr std::uint32_t relaxes_of_a_wait = 200;
    if (engine::Task* previous = choice.previous) {
        if (stalls_here(*previous) || choice.previous_relaxed >= relaxes_of_a_wait) {
            previous->priority = --lowest_;
        } else if (choice.previous_relaxed >= relaxes_before_yield) {
            previous->priority = --lowest_unstalled_;
        } else if (plan_.shuffle_period != 0 && random_.below(plan_.shuffle_period) == 0) {
            previous->priority = 0;
        }
    }
    using Alarms = StallPlan::Alarms;
    if (engine::Task* last = choice.tasks.back();
        last->id == engine::clock_task_id && plan_.alarms != Alarms::any_task) {
        // A task that polls may be waiting for the alarm.
        last->priority = plan_.alarms == Alarms::nothing && choice.previous_relaxed == 0 ? INT64_MIN + 1 : 1;
    }
    engine::Task* best = highest(choice.tasks);
    if (best->id == engine::clock_task_id) {
        best->priority = 0;
    }
    return best;
}

void add_stops(const Stops& stops, KnownStops& known) {
    std::map<Site, Stops::Stop> all(known.begin(), known.end());
    for (const auto& [site, stop] : stops.by_site) {
        // A tree's first image is vmlinux, whose callers have their own steps on both sides of it.
        if (site != 0 && (machine().owner_of(site) != Owner::core || machine().image_of(site) != 0)) {
            all[site] = {stop.visits, stop.conflicts || all[site].conflicts};
        }
    }
    known.assign(all.begin(), all.end());
}

StallPlan::Stall RandomStalling::draw_stall() {
    const auto merit = [](const KnownStops::value_type& stop) {
        return (stop.second.conflicts ? 2 : 0) + (machine().owner_of(stop.first) == Owner::user ? 1 : 0);
    };
    const KnownStops::value_type* best = &stops_[random_.below(stops_.size())];
    for (std::uint32_t rivals = random_.below(8); rivals != 0; --rivals) {
        const KnownStops::value_type& rival = stops_[random_.below(stops_.size())];
        best = merit(rival) > merit(*best) ? &rival : best;
    }
    // Teardown, where most races are, comes last.
    const std::uint32_t visits = best->second.visits;
    return {best->first, random_.below(2) == 0 ? 0 : 1 + std::max(random_.below(visits), random_.below(visits))};
}

void RandomStalling::begin(std::uint64_t seed) {
    Stalling::begin(seed);
    plan_ = StallPlan::drawn(random_);
    if (!stops_.empty()) {
        plan_.stalls = {draw_stall(), random_.below(2) == 0 ? draw_stall() : StallPlan::Stall{}};
    }
}

}  // namespace verbsim::sim
