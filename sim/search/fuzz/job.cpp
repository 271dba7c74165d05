// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/job.hpp"

#include <set>
#include <unordered_set>

#include "sim/search/fuzz/mutate.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

class Job final : Feedback {
public:
    Job(TrialRunner& runner, SharedState& shared, const CampaignOptions& options, unsigned number,
        std::chrono::steady_clock::time_point start)
        : runner_(runner), shared_(shared), options_(options), start_(start), random_(mix(options.seed, number)) {}

    void run() {
        while (goes_on()) {
            offered_ = shared_.offered.size(offered_);
            corpus_size_ = shared_.corpus.size(corpus_size_);
            if (std::size_t next = shared_.next_offered;
                next < offered_ && (corpus_size_ == 0 || random_.below(8) != 0)) {
                if (shared_.next_offered.compare_exchange_strong(next, next + 1)) {
                    consider(shared_.offered[next], true);
                }
            } else if (corpus_size_ == 0) {
                consider(mutated({}, {}, runner_.operations(), random_), false);
            } else if (random_.below(12) == 0) {
                search_schedules(draw_entry().workload, 8);
            } else {
                consider(mutated(draw_entry().workload, draw_entry().workload, runner_.operations(), random_), false);
            }
        }
    }

private:
    struct Run {
        bool failed;
        std::uint64_t steps;
    };

    [[nodiscard]] bool goes_on() const { return !shared_.stops && !interrupted(); }

    void on_feature(std::uint64_t feature) override {
        if (auto& seen = shared_.features[feature]; seen.load(std::memory_order_relaxed) == 0) {
            seen = 1;
            ++new_features_;
        }
    }

    void on_block(Site site) override {
        if (options_.nearness) {
            // Naming a place takes the host's stack, so that waits until the run is over.
            const std::uint8_t known = shared_.nearness[site].load(std::memory_order_relaxed);
            if (known == 0 || known == 1 + static_cast<int>(Nearness::same_function)) {
                aimed_blocks_.insert(site);
            }
        }
    }

    Nearness nearness_of(Site site) {
        if (!options_.nearness) {
            return Nearness::far;
        }
        auto& known = shared_.nearness[site];
        if (known == 0) {
            known = static_cast<std::uint8_t>(1 + static_cast<int>(options_.nearness(site)));
        }
        return static_cast<Nearness>(known - 1);
    }

    /// The best of a few: the nearer to the aim, the quicker and the newer, the better.
    const SharedState::Entry& draw_entry() {
        const auto merit = [&](std::size_t position) {
            const SharedState::Entry& entry = shared_.corpus[position];
            const double aim = entry.aimed_blocks == 0 ? 1 : 50 + entry.aimed_blocks;
            return aim * static_cast<double>(corpus_size_ + position) * (1 + random_.below(4)) /
                   static_cast<double>(entry.steps + 2000);
        };
        std::size_t best = random_.below(corpus_size_);
        for (unsigned round = random_.below(options_.nearness ? 24 : 4); round != 0; --round) {
            const std::size_t other = random_.below(corpus_size_);
            best = merit(other) > merit(best) ? other : best;
        }
        return shared_.corpus[best];
    }

    Trial plain_trial() {
        constexpr std::array<std::uint32_t, 8> periods{0, 0, 0, 0, 0, 8, 64, 512};
        return {.seed = random_.next(),
                .shuffle_period = periods[random_.below(periods.size())],
                .races_timeouts = random_.below(16) == 0};
    }

    /// Places that have seldom been tried come first, and more so those that conflict or lie near the aim.
    Trial::Stall draw_stall(const std::vector<std::pair<Site, TrialRunner::Stop>>& stops) {
        constexpr std::array<double, 3> weights{1, 4, 40};
        double best_merit = -1;
        const std::pair<Site, TrialRunner::Stop>* best = nullptr;
        for (const auto& stop : stops) {
            const double merit = weights[static_cast<std::size_t>(nearness_of(stop.first))] *
                                 (stop.second.conflicts ? 4 : 1) /
                                 ((1.0 + shared_.stalls[stop.first]) * (1 + random_.below(1000)));
            if (merit > best_merit) {
                best_merit = merit;
                best = &stop;
            }
        }
        auto& tries = shared_.stalls[best->first];
        tries = static_cast<std::uint8_t>(std::min(tries + 1, UINT8_MAX));
        return {best->first, random_.below(3) == 0 ? 0 : 1 + random_.below(best->second.visits)};
    }

    void search_schedules(const Workload& workload, unsigned count) {
        execute(workload, plain_trial(), true);
        const std::vector<std::pair<Site, TrialRunner::Stop>> stops(runner_.stops().begin(), runner_.stops().end());
        for (; count != 0 && !stops.empty() && goes_on(); --count) {
            Trial trial = plain_trial();
            trial.stalls = {draw_stall(stops), random_.below(3) == 0 ? draw_stall(stops) : Trial::Stall{}};
            const Run run = execute(workload, trial, false);
            // It has a bug that most schedules meet, or takes far longer than most.
            constexpr std::uint64_t long_run_steps = 200'000;
            count -= run.failed || run.steps > long_run_steps ? (count - 1) / 2 : 0;
        }
    }

    /// Keeps the workload if it reaches something new.
    void consider(Workload workload, bool is_known) {
        Trial trial = plain_trial();
        if (!last_stops_.empty() && random_.below(2) == 0) {
            trial.stalls[0] = draw_stall(last_stops_);
        }
        const Run run = execute(workload, trial, false);
        const auto aimed = static_cast<std::uint32_t>(aimed_blocks_.size());
        const std::size_t features = new_features_;
        if (random_.below(16) == 0) {
            last_stops_.assign(runner_.stops().begin(), runner_.stops().end());
        }
        if (features == 0 && aimed <= most_aimed_blocks_) {
            return;
        }
        most_aimed_blocks_ = std::max(most_aimed_blocks_, aimed);
        if (!run.failed || is_known) {
            shared_.corpus.append({workload, is_known, aimed, run.steps});
            if (aimed != 0 || !options_.nearness) {
                search_schedules(workload, aimed != 0 ? 12 : features > 8 ? 6 : 2);
            }
        }
    }

    Run execute(const Workload& workload, const Trial& trial, bool watched) {
        check::Checkers& checkers = runner_.session().checkers();
        for (const std::size_t end = shared_.racing_sites.size(racing_sites_); racing_sites_ < end; ++racing_sites_) {
            checkers.sites.raise(shared_.racing_sites[racing_sites_], check::AccessSites::State::racing);
        }
        new_features_ = 0;
        aimed_blocks_.clear();
        const Session::Outcome outcome = runner_.run(workload, trial, this, watched);
        ++shared_.schedules;
        shared_.feature_count += new_features_;
        std::erase_if(aimed_blocks_, [this](Site site) { return nearness_of(site) != Nearness::same_function; });
        for (const Site site : std::set(checkers.racing_sites_seen.begin(), checkers.racing_sites_seen.end())) {
            if (checkers.sites.state(site) != check::AccessSites::State::racing) {
                shared_.racing_sites.append(site);
            }
        }
        for (const Finding& finding : leading_findings(outcome.findings)) {
            if (keys_.insert(key_of(finding)).second) {
                const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
                shared_.found.append(
                    {SharedText(options_.name_of(finding)), workload, trial, elapsed.count(), racing_sites_});
            }
        }
        if (outcome.gaps.met_limit) {
            for (const std::string& sentence : outcome.gaps.sentences()) {
                if (limits_.insert(sentence).second) {
                    shared_.limits.append(SharedText(sentence));
                }
            }
        }
        const auto ends_run = [](const Finding& finding) { return !is_lock_warning(finding.kind); };
        return {outcome.gaps.met_limit || std::any_of(outcome.findings.begin(), outcome.findings.end(), ends_run),
                outcome.result.steps};
    }

    TrialRunner& runner_;
    SharedState& shared_;
    const CampaignOptions& options_;
    std::chrono::steady_clock::time_point start_;
    Random random_;

    /// How much of each shared list it has seen.
    std::size_t offered_ = 0;
    std::size_t corpus_size_ = 0;
    std::size_t racing_sites_ = 0;
    std::unordered_set<FindingKey> keys_;
    std::set<std::string> limits_;
    /// Those of some recent run. Related workloads share most places.
    std::vector<std::pair<Site, TrialRunner::Stop>> last_stops_;
    std::uint32_t most_aimed_blocks_ = 0;

    /// Of the present run.
    std::size_t new_features_ = 0;
    std::unordered_set<Site> aimed_blocks_;
};

}  // namespace

void run_job(TrialRunner& runner, SharedState& shared, const CampaignOptions& options, unsigned number,
             std::chrono::steady_clock::time_point start) {
    Job(runner, shared, options, number, start).run();
}

}  // namespace verbsim::sim
