// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/repro_hang_search.hpp"

#include <algorithm>

#include "sim/search/fuzz/mutate.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {

HangSearch::HangSearch(Fuzzer& fuzzer, Discovery warning, std::vector<Site> want_sites, std::uint64_t seed)
    : fuzzer_(fuzzer),
      warning_(std::move(warning)),
      want_sites_(std::move(want_sites)),
      random_(seed),
      workloads_{warning_.workload} {}

void HangSearch::on_feature(std::uint64_t feature) {
    features_.insert(feature);
}

/// The shorter it is, the likelier a change is to touch what matters.
const Workload& HangSearch::draw_workload() {
    const Workload* shortest = &workloads_[random_.below(4) == 0 ? 0 : random_.below(workloads_.size())];
    for (unsigned round = random_.below(4); round != 0; --round) {
        const Workload& other = workloads_[random_.below(workloads_.size())];
        shortest = other.steps().size() < shortest->steps().size() ? &other : shortest;
    }
    return *shortest;
}

/// A step, or the rest of its task, moves to a task of its own or is done there as well. What followed it in the set-up
/// then has to run beside it.
Workload HangSearch::with_another_task(Workload workload) {
    const std::vector<fuzz_step> steps(workload.steps().begin(), workload.steps().end());
    if (steps.empty()) {
        return workload;
    }
    const auto task_after_last = [&](int count) {
        return static_cast<unsigned short>(std::min(steps.back().task + count, FUZZ_MOST_TASKS - 1));
    };
    const std::size_t first = random_.below(steps.size());
    const bool takes_rest = random_.below(2) == 0;
    const bool copies = random_.below(2) == 0;
    for (std::size_t position = first; position < steps.size() && steps[position].task == steps[first].task;
         ++position) {
        const bool is_taken = position == first || takes_rest;
        if (is_taken && copies) {
            fuzz_step copy = steps[position];
            copy.task = task_after_last(1);
            workload.insert(workload.steps().size(), copy);
        }
        if (is_taken && !copies) {
            workload.steps()[position].task = task_after_last(1);
        } else if (steps[first].task == 0) {
            workload.steps()[position].task = task_after_last(2);
        }
    }
    workload.tidy(fuzzer_.runner().operations());
    return workload;
}

Trial HangSearch::draw_trial() {
    constexpr std::uint32_t latest_visit = 4;
    Trial trial{.seed = random_.next(), .fault = warning_.trial.fault};
    for (StallPlan::Stall& stall : std::span(trial.plan.stalls).first(1 + random_.below(trial.plan.stalls.size()))) {
        stall = {want_sites_[random_.below(want_sites_.size())],
                 random_.below(2) == 0 ? 0 : 1 + random_.below(latest_visit)};
    }
    // One of the paths may itself need a race.
    if (trial.plan.stalls[1].site == 0 && random_.below(2) == 0) {
        trial.plan.stalls[1] = warning_.trial.plan.stalls[0];
    }
    return trial;
}

std::optional<Discovery> HangSearch::run(std::span<const Workload> donors, double seconds) {
    TrialRunner& runner = fuzzer_.runner();
    runner.session().use_sites(warning_.racing_sites);
    for (const Stopwatch stopwatch; stopwatch.seconds() < seconds && !interrupted();) {
        Workload workload = draw_workload();
        const std::uint32_t way = random_.below(4);
        if (way < 2) {
            workload = with_another_task(workload);
        }
        if (way > 0) {
            workload = mutated(workload, donors[random_.below(donors.size())], runner.operations(), random_);
        }
        const Trial trial = draw_trial();
        const std::size_t known_features = features_.size();
        const Session::Outcome outcome = runner.run(workload, trial, {.feedback = this});
        ++runs_;
        bool warns = false;
        for (const Finding& finding : leading_findings(outcome.findings)) {
            if (is_hang(finding.kind) &&
                std::ranges::find_first_of(finding.other_sites, want_sites_) != finding.other_sites.end() &&
                hangs_.insert(key_of(finding)).second) {
                return Discovery{fuzzer_.name_of(finding), workload, trial, warning_.racing_sites};
            }
            warns = warns || (predicts_hang(finding.kind) && fuzzer_.name_of(finding) == warning_.name);
        }
        if (warns && features_.size() > known_features && !outcome.gaps.met_limit &&
            std::ranges::all_of(outcome.findings, does_no_damage)) {
            workloads_.push_back(workload);
        }
    }
    return std::nullopt;
}

}  // namespace verbsim::sim
