// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/suspect.hpp"

#include <algorithm>

#include "core/base/random.hpp"
#include "sim/search/batch.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

constexpr unsigned carried_choices = 8;
constexpr int elsewhere = 10'000;

/// Half of the choices are the likeliest, and the rest go further and further from it.
template <class Item>
const Item& ranked_choice(const std::vector<std::pair<int, Item>>& ranking, unsigned choice) {
    return ranking[std::min<std::size_t>(choice % 2 * (choice / 2 + 1), ranking.size() - 1)].second;
}

template <class Item>
void rank(std::vector<std::pair<int, Item>>& items) {
    std::stable_sort(items.begin(), items.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
}

StallPlan delayed_at(Site site, StallPlan plan, StallPlan::Alarms alarms) {
    plan.stalls[plan.stalls[0].site == 0 ? 0 : 1] = {site};
    plan.alarms = alarms;
    return plan;
}

}  // namespace

Suspect::Suspect(Discovery discovery, const Side& side, const Change& change)
    : discovery_(std::move(discovery)), is_from_after_(side.is_after), change_(&change) {
    Reproducer reproducer(side.fuzzer.runner(),
                          [&](const Finding& finding) { return side.fuzzer.name_of(finding) == discovery_.name; });
    reproducer.retry(discovery_, 1, 0);
    finding_ = reproducer.finding();
    take_places(side.fuzzer);
}

void Suspect::take_places(Fuzzer& fuzzer) {
    is_known_ = fuzzer.is_known(finding_);
    place_ = fuzzer.place_of(fuzzer.site_of(finding_));
    caller_ = fuzzer.warned_caller(finding_);
    if (std::ranges::any_of(change_->files,
                            [&](const auto& file) { return file.second.changed_functions().contains(caller_); })) {
        caller_.clear();
    }
    for (std::size_t index = 0; index < stalls_.size(); ++index) {
        const Site site = discovery_.trial.plan.stalls[index].site;
        stalls_[index] = site != 0 ? fuzzer.place_of(site) : Frame{};
    }
    fault_frames_.clear();
    if (Trial sound = discovery_.trial; const auto fault = std::exchange(sound.fault, std::nullopt)) {
        fuzzer.runner().run(discovery_.workload, sound, {.places = true});
        for (const TrialRunner::FaultPoint& point : fuzzer.runner().fault_points()) {
            for (const Site site : point.fault.point == fault->point ? point.stack : std::vector<Site>{}) {
                fault_frames_.push_back(fuzzer.place_of(site));
            }
        }
    }
}

Frame Suspect::moved_to(const Side& side, Frame place) const {
    if (const auto file = change_->files.find(place.file);
        file != change_->files.end() && is_from_after_ != side.is_after) {
        place.line = file->second.moved(place.line, side.is_after);
    }
    return place;
}

std::function<bool(const Finding&)> Suspect::test_on(const Side& side) const {
    return [&fuzzer = side.fuzzer, place = moved_to(side, place_), kind = finding_.kind, caller = caller_,
            name = discovery_.name](const Finding& finding) {
        if (finding.kind != kind || finding.origin.call.site == 0) {
            return fuzzer.name_of(finding) == name;
        }
        // The function may have another name now, or its code another home.
        const Frame seen = fuzzer.place_of(fuzzer.site_of(finding));
        return fuzzer.name_of(finding) == name || (seen.file == place.file && seen.line == place.line &&
                                                   (caller.empty() || fuzzer.warned_caller(finding) == caller));
    };
}

Suspect::Survey Suspect::survey_on(const Side& side) const {
    TrialRunner& runner = side.fuzzer.runner();
    check::Checkers& checkers = runner.session().checkers();
    // A module has one address on both sides, so a site holds wherever the code has not moved.
    std::vector<Site> racing_sites = side.racing_sites;
    std::ranges::copy(discovery_.racing_sites, std::back_inserter(racing_sites));
    runner.session().use_sites(racing_sites);
    std::set<std::pair<std::string, int>> racing_lines;
    for (const Frame& own : racing_places_) {
        racing_lines.emplace(own.file, moved_to(side, own).line);
    }
    Survey found;
    const auto survey = [&](const Trial& trial) {
        runner.run(discovery_.workload, trial, {.races = true, .places = true});
        learn_racing_sites(runner.session());
        // Another workload may have shown that these race, and only those that race can be stalled.
        for (const Site site : racing_lines.empty() ? std::vector<Site>{} : checkers.unseen_sites_met) {
            if (runner.is_under_test(site)) {
                if (const Frame place = side.fuzzer.place_of(site); racing_lines.contains({place.file, place.line})) {
                    checkers.sites.raise(site, check::AccessSites::State::racing);
                }
            }
        }
        for (const auto& stop : runner.stops()) {
            found.stops.insert(stop.first);
        }
        add_faults(side, found.faults);
    };
    const Trial& own = discovery_.trial;
    for (const std::uint64_t seed : {own.seed, mix(own.seed, 1), mix(own.seed, 2), own.seed}) {
        survey({.seed = seed, .plan = {{}, own.plan.shuffle_period, own.plan.alarms}});
    }
    // Some places are only reached in a rare schedule, or on the error path.
    survey({.seed = own.seed, .plan = own.plan});
    found.delays = stops_at_change(side, found.stops);
    found.delays.resize(std::min<std::size_t>(found.delays.size(), carried_choices / 2));
    for (const auto& [lines, site] : found.delays) {
        survey({.seed = own.seed, .plan = delayed_at(site, own.plan, StallPlan::Alarms::stalled_tasks)});
    }
    rank(found.faults);
    if (!found.faults.empty()) {
        survey({.seed = own.seed, .fault = found.faults.front().second});
        survey({.seed = own.seed, .plan = own.plan, .fault = found.faults.front().second});
    }
    return found;
}

int Suspect::distance(const Side& side, const Frame& own, Site site) const {
    const Frame wanted = moved_to(side, own);
    const Frame place = side.fuzzer.place_of(site);
    return place.file == wanted.file ? std::abs(place.line - wanted.line) : elsewhere;
}

void Suspect::add_faults(const Side& side, Ranking<kernel::faults::Fault>& faults) const {
    for (const TrialRunner::FaultPoint& point : side.fuzzer.runner().fault_points()) {
        const auto is_it = [&](const auto& old) { return old.second.point == point.fault.point; };
        if (!discovery_.trial.fault || point.fault.type != discovery_.trial.fault->type ||
            std::any_of(faults.begin(), faults.end(), is_it)) {
            continue;
        }
        // The inner frames count most.
        int unlikeness = 0;
        for (std::size_t depth = 0; depth < std::min<std::size_t>(fault_frames_.size(), 8); ++depth) {
            const int apart =
                depth < point.stack.size() ? distance(side, fault_frames_[depth], point.stack[depth]) : 100;
            unlikeness += std::min(apart, 100) << (8 - depth);
        }
        faults.emplace_back(unlikeness,
                            kernel::faults::Fault{point.fault.type, point.fault.point, discovery_.trial.fault->visit});
    }
}

Suspect::Ranking<Site> Suspect::stops_at_change(const Side& side, const std::set<Site>& stops) const {
    Ranking<Site> ranking;
    for (const Site site : stops) {
        for (const Frame& frame : side.fuzzer.session().symbols().frames(site)) {
            const auto file = change_->files.find(frame.file);
            if (file != change_->files.end() && file->second.changed_function_at(frame.line, side.is_after)) {
                ranking.emplace_back(file->second.is_at_change(frame.line, side.is_after) ? 0 : 1, site);
                break;
            }
        }
    }
    rank(ranking);
    return ranking;
}

std::vector<Discovery> Suspect::carried_to(const Side& side) const {
    const Survey found = survey_on(side);
    std::array<Ranking<Site>, 2> stalls;
    for (std::size_t index = 0; index < stalls.size(); ++index) {
        for (const Site site : stalls_[index].file.empty() ? std::set<Site>{} : found.stops) {
            const int lines = distance(side, stalls_[index], site);
            stalls[index].emplace_back(lines == 0 && site == discovery_.trial.plan.stalls[index].site ? -1 : lines,
                                       site);
        }
        rank(stalls[index]);
    }
    std::vector<Discovery> choices(carried_choices, discovery_);
    for (unsigned choice = 0; choice < carried_choices; ++choice) {
        Discovery& carried = choices[choice];
        carried.racing_sites = side.fuzzer.session().checkers().sites.racing();
        carried.trial.fault = found.faults.empty()
                                  ? std::nullopt
                                  : std::optional(ranked_choice(found.faults, stalls[0].empty() ? choice : 0));
        for (std::size_t index = 0; index < stalls.size(); ++index) {
            carried.trial.plan.stalls[index].site = stalls[index].empty() ? 0 : ranked_choice(stalls[index], choice);
        }
    }
    for (const auto& [lines, site] : found.delays) {
        for (const auto alarms : {StallPlan::Alarms::stalled_tasks, discovery_.trial.plan.alarms}) {
            Discovery delayed = choices.front();
            delayed.trial.plan = delayed_at(site, delayed.trial.plan, alarms);
            choices.push_back(delayed);
        }
    }
    return choices;
}

bool Suspect::shows_on(const Side& side, std::uint64_t& runs) const {
    Reproducer reproducer(side.fuzzer.runner(), test_on(side));
    Discovery unchanged = discovery_;
    bool shows = reproducer.retry(unchanged, 1, 0).has_value();
    std::vector<Discovery> choices = shows ? std::vector<Discovery>{} : carried_to(side);
    for (unsigned choice = 0; choice < choices.size() && !shows && !interrupted(); ++choice) {
        shows = reproducer.retry(choices[choice], tries_ / carried_choices, choice).has_value();
    }
    runs += reproducer.runs();
    return shows;
}

std::vector<Site> Suspect::racing_sites_on(const Side& side) const {
    return carried_to(side).front().racing_sites;
}

void Suspect::calibrate(const Side& side, double seconds) {
    // A race that is as frequent on the other side escapes about once in 700 times.
    constexpr unsigned most_hits = 6;
    constexpr unsigned margin = 24;
    constexpr unsigned most_tries = 500;
    constexpr unsigned least_hits = 3;
    Reproducer reproducer(side.fuzzer.runner(), test_on(side));
    reproducer.widen(discovery_);
    reproducer.shrink(discovery_, seconds);
    reproducer.widen(discovery_);
    // A smaller workload may hang at the same line with other locks held.
    if (reproducer.retry(discovery_, 1, 0)) {
        finding_ = reproducer.finding();
        discovery_.name = side.fuzzer.name_of(finding_);
    }
    take_places(side.fuzzer);
    for (const Site site : discovery_.racing_sites) {
        racing_places_.push_back(side.fuzzer.place_of(site));
    }
    Discovery again = discovery_;
    const Reproducer::Rate rate = reproducer.measure(again, most_hits, most_tries);
    is_too_rare_ = rate.hits < least_hits;
    tries_ = is_too_rare_ ? most_tries : std::max(64U, margin * rate.tries / rate.hits);
    is_race_ = rate.tries > most_hits + 1 || discovery_.trial.plan.stalls[0].site != 0;
}

}  // namespace verbsim::sim
