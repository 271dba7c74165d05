// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/suspect.hpp"

#include <algorithm>

#include "core/base/random.hpp"
#include "sim/search/batch.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

constexpr unsigned carried_choices = 8;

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

std::vector<Discovery> Suspect::carried_to(const Side& side) const {
    TrialRunner& runner = side.fuzzer.runner();
    // A module has one address on both sides, so a site holds wherever the code has not moved.
    std::vector<Site> racing_sites = side.racing_sites;
    std::ranges::copy(discovery_.racing_sites, std::back_inserter(racing_sites));
    runner.session().use_sites(racing_sites);
    const auto distance = [&](const Frame& own, Site site) {
        constexpr int elsewhere = 10'000;
        const Frame wanted = moved_to(side, own);
        const Frame place = side.fuzzer.place_of(site);
        return place.file == wanted.file ? std::abs(place.line - wanted.line) : elsewhere;
    };
    std::vector<std::pair<int, kernel::faults::Fault>> faults;
    std::set<Site> stops;
    const auto survey = [&](const Trial& trial) {
        runner.run(discovery_.workload, trial, {.races = true, .places = true});
        learn_racing_sites(runner.session());
        for (const auto& stop : runner.stops()) {
            stops.insert(stop.first);
        }
    };
    Trial trial{.seed = discovery_.trial.seed};
    for (const std::uint64_t seed : {trial.seed, mix(trial.seed, 1), mix(trial.seed, 2), trial.seed}) {
        survey({.seed = seed, .plan = {{}, discovery_.trial.plan.shuffle_period, discovery_.trial.plan.alarms}});
        for (const TrialRunner::FaultPoint& point : runner.fault_points()) {
            const auto is_it = [&](const auto& old) { return old.second.point == point.fault.point; };
            if (!discovery_.trial.fault || point.fault.type != discovery_.trial.fault->type ||
                std::any_of(faults.begin(), faults.end(), is_it)) {
                continue;
            }
            // The inner frames count most.
            int unlikeness = 0;
            for (std::size_t depth = 0; depth < std::min<std::size_t>(fault_frames_.size(), 8); ++depth) {
                const int apart = depth < point.stack.size() ? distance(fault_frames_[depth], point.stack[depth]) : 100;
                unlikeness += std::min(apart, 100) << (8 - depth);
            }
            faults.emplace_back(
                unlikeness, kernel::faults::Fault{point.fault.type, point.fault.point, discovery_.trial.fault->visit});
        }
    }
    rank(faults);
    // Some places are only reached in a rare schedule.
    survey({.seed = trial.seed, .plan = discovery_.trial.plan});
    if (!faults.empty()) {
        // Some places are only on the error path.
        trial.fault = faults.front().second;
        survey(trial);
        survey(trial);
    }
    std::array<std::vector<std::pair<int, Site>>, 2> stalls;
    for (std::size_t index = 0; index < stalls.size(); ++index) {
        for (const Site site : stalls_[index].file.empty() ? std::set<Site>{} : stops) {
            const int lines = distance(stalls_[index], site);
            stalls[index].emplace_back(lines == 0 && site == discovery_.trial.plan.stalls[index].site ? -1 : lines,
                                       site);
        }
        rank(stalls[index]);
    }
    std::vector<Discovery> choices(carried_choices, discovery_);
    for (unsigned choice = 0; choice < carried_choices; ++choice) {
        Discovery& carried = choices[choice];
        carried.racing_sites = runner.session().checkers().sites.racing();
        carried.trial.fault =
            faults.empty() ? std::nullopt : std::optional(ranked_choice(faults, stalls[0].empty() ? choice : 0));
        for (std::size_t index = 0; index < stalls.size(); ++index) {
            carried.trial.plan.stalls[index].site = stalls[index].empty() ? 0 : ranked_choice(stalls[index], choice);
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

void Suspect::calibrate(const Side& side, double seconds) {
    constexpr unsigned most_tries = 100;
    constexpr unsigned margin = 12;
    constexpr unsigned rounds = 3;
    Reproducer reproducer(side.fuzzer.runner(), test_on(side));
    reproducer.shrink(discovery_, seconds);
    // A smaller workload may hang at the same line with other locks held.
    if (reproducer.retry(discovery_, 1, 0)) {
        finding_ = reproducer.finding();
        discovery_.name = side.fuzzer.name_of(finding_);
    }
    take_places(side.fuzzer);
    unsigned needed = 0;
    for (unsigned round = 0; round < rounds; ++round) {
        Discovery again = discovery_;
        again.trial.seed = mix(again.trial.seed, round);
        needed += reproducer.retry(again, most_tries, round).value_or(most_tries);
    }
    tries_ = std::max(64U, margin * needed / rounds);
    is_race_ = needed > rounds || discovery_.trial.plan.stalls[0].site != 0;
}

}  // namespace verbsim::sim
