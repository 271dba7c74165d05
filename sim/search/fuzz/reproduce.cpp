// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/reproduce.hpp"

#include <algorithm>
#include <chrono>

#include "sim/support/interrupt.hpp"

namespace verbsim::sim {

bool Reproducer::shows(const Workload& workload, const Trial& trial) {
    ++runs_;
    const Session::Outcome outcome = runner_.run(workload, trial, {.places = trial.plan.stalls[0].site != 0});
    const auto found = std::find_if(outcome.findings.begin(), outcome.findings.end(), is_it_);
    if (found == outcome.findings.end()) {
        return false;
    }
    finding_ = *found;
    schedule_ = {trial.seed, runner_.session().checkers().sites.racing(), outcome.result.decisions()};
    if (trial.fault) {
        schedule_.fault = {*trial.fault};
    }
    return true;
}

std::optional<unsigned> Reproducer::retry(Discovery& discovery, unsigned tries, std::uint64_t seed) {
    runner_.session().use_sites(discovery.racing_sites);
    Random random(seed);
    Trial trial = discovery.trial;
    for (unsigned done = 1; done <= tries && (done == 1 || !interrupted()); ++done) {
        if (shows(discovery.workload, trial)) {
            discovery.trial = trial;
            return done;
        }
        trial = discovery.trial;
        trial.seed = random.next();
        if (trial.fault && random.below(2) == 0) {
            trial.fault->visit = 1 + random.below(trial.fault->visit);
        }
        for (StallPlan::Stall& stall : trial.plan.stalls) {
            const auto stop = runner_.stops().find(stall.site);
            if (stop != runner_.stops().end() && random.below(2) == 0) {
                stall.visit = random.below(stop->second.visits + 1);
            }
        }
    }
    return std::nullopt;
}

Reproducer::Rate Reproducer::measure(Discovery& discovery, unsigned most_hits, unsigned most_tries) {
    const Discovery given = discovery;
    Rate rate;
    while (rate.hits < most_hits && rate.tries < most_tries && !interrupted()) {
        Discovery again = given;
        again.trial.seed = mix(given.trial.seed, runs_);
        const std::optional<unsigned> tries = retry(again, most_tries - rate.tries, runs_);
        rate = {rate.hits + (tries ? 1 : 0), tries ? rate.tries + *tries : most_tries};
        discovery.trial = tries ? again.trial : discovery.trial;
    }
    return rate;
}

void Reproducer::widen(Discovery& discovery) {
    constexpr unsigned most_hits = 4;
    constexpr unsigned most_tries = 32;
    const auto is_good = [](Rate rate) { return rate.hits == most_hits && rate.tries <= most_tries / 2; };
    Rate best = measure(discovery, most_hits, most_tries);
    if (is_good(best) || !retry(discovery, 1, 0)) {
        return;
    }
    Discovery plain = discovery;
    std::vector<Site> sites = stops_before_finding(discovery);
    if (const Call call = finding_.origin.call; is_access(call) && std::ranges::count(sites, call.site) == 0) {
        plain.racing_sites.push_back(call.site);
        sites.insert(sites.begin(), call.site);
    }
    for (const Site site : sites) {
        for (const StallPlan::Stall other : {StallPlan::Stall{}, plain.trial.plan.stalls[0]}) {
            Discovery stalled = plain;
            stalled.trial.plan = {{{{site}, other}}, 0, StallPlan::Alarms::stalled_tasks};
            if (const Rate rate = is_good(best) ? Rate{} : measure(stalled, most_hits, most_tries);
                rate.hits * best.tries > best.hits * rate.tries) {
                best = rate;
                discovery = stalled;
            }
        }
    }
}

std::vector<Site> Reproducer::stops_before_finding(const Discovery& discovery) {
    constexpr std::size_t most = 4;
    constexpr Site bytes_of_a_function = 512;
    runner_.run(discovery.workload, discovery.trial, {.places = true});
    std::vector<Site> sites;
    for (const auto& [site, stop] : runner_.stops()) {
        if (finding_.origin.call.site - site < bytes_of_a_function) {
            sites.push_back(site);
        }
    }
    std::ranges::sort(sites, std::ranges::greater());
    sites.resize(std::min(sites.size(), most));
    return sites;
}

void Reproducer::shrink(Discovery& discovery, double seconds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline && !interrupted(); };
    const auto adopt = [&](Discovery smaller, unsigned tries) {
        smaller.workload.tidy(runner_.operations());
        const bool works = has_time() && retry(smaller, tries, runs_).has_value();
        if (works) {
            discovery = std::move(smaller);
        }
        return works;
    };
    const auto adopt_trial = [&](auto change, unsigned tries) {
        Discovery simpler = discovery;
        change(simpler.trial);
        return adopt(std::move(simpler), tries);
    };
    if (discovery.trial.fault) {
        adopt_trial([](Trial& trial) { trial.fault.reset(); }, 2);
    }
    const bool is_race = !adopt_trial([](Trial& trial) { trial = {.seed = trial.seed, .fault = trial.fault}; }, 1);
    if (is_race) {
        adopt_trial(
            [](Trial& trial) {
                trial = {.seed = trial.seed, .plan = {trial.plan.stalls, 0, trial.plan.alarms}, .fault = trial.fault};
            },
            4);
    }
    if (discovery.trial.plan.stalls[1].site != 0 && !adopt_trial([](Trial& trial) { trial.plan.stalls[1] = {}; }, 2)) {
        adopt_trial([](Trial& trial) { trial.plan.stalls = {trial.plan.stalls[1], {}}; }, 2);
    }
    // A stall far away may only have nudged the tasks into step, and would mislead whoever adds a delay to a real
    // kernel.
    for (const Site site : is_race ? stops_before_finding(discovery) : std::vector<Site>{}) {
        const auto stall_there = [site](Trial& trial) {
            trial = {.seed = trial.seed, .plan = {{{{site}}}, 0, trial.plan.alarms}, .fault = trial.fault};
        };
        if (adopt_trial(stall_there, 4)) {
            break;
        }
    }
    if (is_race && discovery.trial.fault) {
        adopt_trial([](Trial& trial) { trial.fault.reset(); }, 8);
    }
    // What one try can drop goes first, since most can.
    for (const unsigned tries : {1U, is_race ? 8U : 2U}) {
        for (std::size_t position = discovery.workload.steps().size(); position-- != 0 && has_time();) {
            Discovery smaller = discovery;
            smaller.workload.erase(position);
            adopt(std::move(smaller), tries);
        }
    }
    // Each argument that can be ordinary is one less for the reader to wonder about.
    for (std::size_t position = 0; position < discovery.workload.steps().size(); ++position) {
        for (std::size_t index = 0; index < FUZZ_MOST_ARGUMENTS && has_time(); ++index) {
            if (Discovery simpler = discovery;
                std::exchange(simpler.workload.steps()[position].arguments[index], 0) != 0) {
                adopt(std::move(simpler), 1);
            }
        }
    }
}

}  // namespace verbsim::sim
