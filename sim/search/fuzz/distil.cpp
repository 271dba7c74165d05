// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/distil.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "sim/search/fuzz/campaign.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

class Distiller final : Feedback {
public:
    explicit Distiller(TrialRunner& runner) : runner_(runner) {}

    /// The blocks that it reaches under each of a few seeds, and that no kept workload does. None if it fails.
    std::set<Site> gain_of(const Workload& workload) {
        constexpr std::uint64_t seeds = 2;
        std::set<Site> gain;
        for (std::uint64_t seed = 0; seed < seeds && (seed == 0 || !gain.empty()); ++seed) {
            blocks_.clear();
            const Session::Outcome outcome = runner_.run(workload, {seed}, {.feedback = this});
            if (!std::ranges::all_of(outcome.findings, does_no_damage) || outcome.gaps.met_limit) {
                return {};
            }
            if (seed == 0) {
                gain = blocks_;
            }
            std::erase_if(gain, [this](Site site) { return !blocks_.contains(site); });
        }
        return gain;
    }

    void keep(const std::set<Site>& gain) { kept_blocks_.insert(gain.begin(), gain.end()); }

    /// Without the steps that `gain` does not need.
    Workload shortened(Workload workload, const std::set<Site>& gain) {
        for (std::size_t position = workload.steps().size(); position-- != 0;) {
            Workload shorter = workload;
            shorter.erase(position);
            shorter.tidy(runner_.operations());
            if (std::ranges::includes(gain_of(shorter), gain)) {
                workload = shorter;
            }
        }
        return workload;
    }

private:
    void on_feature(std::uint64_t /*feature*/) override {}
    void on_block(Site site, std::uint64_t /*edge*/) override {
        if (!kept_blocks_.contains(site) && runner_.is_under_test(site)) {
            blocks_.insert(site);
        }
    }

    TrialRunner& runner_;
    std::set<Site> kept_blocks_;
    /// Of the present run.
    std::set<Site> blocks_;
};

}  // namespace

std::vector<Workload> distilled(TrialRunner& runner, std::span<const Workload> corpus,
                                std::span<const Workload> given) {
    runner.session().use_sites({});
    Distiller distiller(runner);
    for (const Workload& workload : given) {
        distiller.keep(distiller.gain_of(workload));
    }
    // A gain only falls, so the first is the best once its own is up to date.
    std::multimap<std::size_t, const Workload*, std::greater<>> by_gain;
    for (const Workload& workload : corpus) {
        by_gain.emplace(interrupted() ? 0 : distiller.gain_of(workload).size(), &workload);
    }
    std::vector<Workload> kept;
    while (!by_gain.empty() && by_gain.begin()->first != 0 && !interrupted()) {
        const auto first = by_gain.extract(by_gain.begin());
        const std::set<Site> gain = distiller.gain_of(*first.mapped());
        if (gain.size() < first.key()) {
            by_gain.emplace(gain.size(), first.mapped());
        } else {
            kept.push_back(distiller.shortened(*first.mapped(), gain));
            distiller.keep(gain);
        }
    }
    return kept;
}

}  // namespace verbsim::sim
