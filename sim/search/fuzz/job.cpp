// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/job.hpp"

#include <set>
#include <thread>
#include <unordered_set>

#include "core/engine/frames.hpp"
#include "sim/search/fuzz/mutate.hpp"
#include "sim/search/fuzz/steering.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

class Job final : Feedback {
public:
    Job(TrialRunner& runner, SharedState& shared, const CampaignOptions& options, std::uint64_t seed,
        const std::function<double()>& elapsed_seconds)
        : runner_(runner), shared_(shared), options_(options), elapsed_seconds_(elapsed_seconds), random_(seed) {}

    void run() {
        while (goes_on()) {
            offered_ = shared_.offered.size(offered_);
            if (std::size_t next = shared_.next_offered; next < offered_) {
                if (shared_.next_offered.compare_exchange_strong(next, next + 1)) {
                    consider(shared_.offered[next], {random_.next()}, Source::file);
                }
            } else if (!to_try_plainly_.empty()) {
                for (const auto& [workload, trial] : std::exchange(to_try_plainly_, {})) {
                    execute(workload, trial, {});
                }
            } else if (shared_.corpus.empty() && offered_ != 0) {
                // Other jobs have taken them all, and will add them.
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            } else if (shared_.corpus.empty()) {
                consider(mutated({}, {}, runner_.operations(), random_), plain_trial(), Source::mutation);
            } else if (!fresh_.empty() && random_.below(2) == 0) {
                const SharedState::Entry entry = fresh_.back();
                fresh_.pop_back();
                work_on(entry, true);
            } else {
                work_on(steering_.draw_entry(), random_.below(8) == 0);
            }
        }
    }

private:
    enum class Source : std::uint8_t { file, corpus, mutation };

    struct Run {
        bool failed;
        std::uint64_t steps;
    };

    [[nodiscard]] bool goes_on() const { return !shared_.stops && !interrupted(); }

    /// True if it is new.
    bool note_feature(std::uint64_t feature) {
        if (known_features_.holds(feature)) {
            return false;
        }
        known_features_.add(feature);
        auto& seen = shared_.features[feature];
        if (seen.load(std::memory_order_relaxed) != 0) {
            return false;
        }
        seen = 1;
        ++new_features_;
        return true;
    }

    void on_feature(std::uint64_t feature) override { note_feature(feature); }

    void on_block(Site site, std::uint64_t edge) override {
        if (note_feature(edge)) {
            blocks_of_new_edges_.push_back(site);
        }
        if (steering_.may_be_near(site)) {
            near_blocks_.insert(site);
            partners_.on_block(site);
            if (steering_.is_known_as_nearest(site)) {
                note_chain();
            }
        } else {
            known_edges_.add(edge);
        }
    }

    /// Changed code may be sound under one caller and not under another.
    void note_chain() {
        std::uint64_t chain = 0;
        int frames_left = 7;
        engine::walk_frames(__builtin_frame_address(0), engine::current().stack, [&](const engine::FrameRecord& frame) {
            if (machine().image_of(frame.return_address) >= 0 && runner_.is_under_test(frame.return_address)) {
                chain = mix(chain, frame.return_address);
                --frames_left;
            }
            return frames_left != 0;
        });
        has_new_chain_ = note_feature(chain) || has_new_chain_;
        chains_.insert(chain);
    }

    void on_race(Site first, Site second) override {
        if (steering_.may_be_near(first) || steering_.may_be_near(second)) {
            races_.emplace(first, second);
        }
    }

    Trial plain_trial() {
        return {.seed = random_.next(),
                .plan = StallPlan::drawn(random_),
                .races_timeouts = random_.below(16) == 0,
                .reorders = random_.below(12) == 0};
    }

    /// Learns the workload's places, and then tries faults, stalls and mutations of it for about a fixed time.
    void work_on(const SharedState::Entry& entry, bool watches_races) {
        constexpr std::int64_t budget_steps = 250'000;
        constexpr std::int64_t least_cost_steps = 6'000;
        const Workload& workload = entry.workload;
        const Trial first = entry.trial.value_or(Trial{random_.next()});
        const Run survey = execute(workload, first, {.races = watches_races, .places = true});
        steering_.use_places(runner_);
        const Pairing pairing = pairing_;
        for (std::int64_t left = budget_steps; left > 0 && goes_on();) {
            const std::uint32_t way = random_.below(10);
            const auto fault =
                way < 4 && options_.injects_faults && !first.fault ? steering_.draw_fault(way != 0) : std::nullopt;
            // The same seed comes to the same calls.
            Trial trial = fault && way != 0 ? first : plain_trial();
            trial.fault = fault ? fault : first.fault;
            const bool mutates = !fault && way % 2 != 0 && !options_.keeps_to_offered;
            const bool pairs = mutates && !pairing.order.empty() && random_.below(pairing.aimed.empty() ? 6 : 2) == 0;
            if (fault ? way == 0 && random_.below(2) == 0 : !mutates || pairs || random_.below(2) == 0) {
                trial.plan.stalls = {steering_.draw_stall(),
                                     random_.below(3) == 0 ? steering_.draw_stall() : StallPlan::Stall{}};
            }
            if (first.plan.stalls[0].site != 0 && !fault && random_.below(4) != 0) {
                trial.plan = {{first.plan.stalls[0], trial.plan.stalls[0]}, 0, first.plan.alarms};
            }
            const Run run = mutates ? consider(variant_of(workload, pairing, pairs), trial, Source::mutation)
                                    : consider(workload, trial, Source::corpus);
            // Most schedules of a workload that has failed twice meet the same bug.
            left -= std::max(static_cast<std::int64_t>(run.steps), least_cost_steps) *
                    (survey.failed && run.failed ? 8 : 1);
        }
    }

    Workload variant_of(const Workload& workload, const Pairing& pairing, bool pairs) {
        const Operations& operations = runner_.operations();
        if (!pairs && !pairing.aimed.empty() && random_.below(2) == 0) {
            return altered_at(workload, pairing.aimed[random_.below(pairing.aimed.size())], operations, random_);
        }
        const Workload& donor = steering_.draw_entry().workload;
        return pairs ? paired(workload, pairing, donor, operations, random_)
                     : mutated(workload, donor, operations, random_);
    }

    /// A partner is a feature, and another once it runs beside the aim.
    void note_partners() {
        PartnerLog::Result result = partners_.finish([this](Site site) { return steering_.is_in_aim(site); });
        for (const Site site : result.sites) {
            on_feature(mix(site, 1));
        }
        for (const Site site : result.concurrent_sites) {
            on_feature(mix(site, 2));
            steering_.note_partner(site);
            near_blocks_.insert(site);
        }
        pairing_ = std::move(result.pairing);
    }

    /// Whether the present run has taken a way through the aim that no other has.
    bool is_new_in_aim() {
        return has_new_chain_ ||
               std::ranges::any_of(blocks_of_new_edges_, [this](Site block) { return steering_.is_in_aim(block); });
    }

    /// Keeps the workload if it reaches something new. A new way through the aim is kept with its fault and its stalls,
    /// since the harm may come only with another call, or another stall.
    Run consider(const Workload& workload, const Trial& trial, Source source) {
        const Run run = execute(workload, trial, {});
        const bool is_new = new_features_ != 0 && !run.failed;
        const bool is_stalled = trial.plan.stalls[0].site != 0;
        const bool keeps_trial = is_new && (trial.fault || is_stalled) && is_new_in_aim();
        if (source == Source::file || keeps_trial || (source == Source::mutation && is_new && !trial.fault)) {
            SharedState::Entry entry{workload, source != Source::mutation, !options_.nearness, {}, run.steps};
            entry.trial = keeps_trial ? std::optional(trial) : std::nullopt;
            for (const Site block : near_blocks_) {
                entry.near_blocks.add(block);
                entry.is_aimed_at |= steering_.nearness_of(block) >= Nearness::same_function;
            }
            for (const std::uint64_t chain : chains_) {
                entry.near_blocks.add(chain);
            }
            shared_.corpus.append(entry);
            for (const std::uint64_t chain : chains_) {
                steering_.note_chain(chain);
            }
            for (const Site block : near_blocks_) {
                steering_.note_reached(block);
            }
            if (entry.is_aimed_at) {
                fresh_.push_back(entry);
            }
        }
        // Code that only a stall has made to overlap may race.
        if (is_new && is_stalled && !near_blocks_.empty() && !keeps_trial && random_.below(2) == 0) {
            execute(workload, trial, {.races = true});
        }
        return run;
    }

    /// Whether the present run, which has shown a finding of that name, is to be kept even as a repeat. If it would be
    /// but for its schedule, it is tried again with a plain one.
    bool takes_new_way(const std::string& name, const Workload& workload, const Trial& trial) {
        constexpr std::uint8_t most_ways = 12;
        constexpr std::uint8_t most_plain_tries = 4;
        std::uint64_t way = 0;
        for (const Site block : near_blocks_) {
            way += steering_.nearness_of(block) >= Nearness::same_function ? mix(block, 0) : 0;
        }
        const std::uint64_t key = std::hash<std::string>()(name);
        if (way == 0 || shared_.ways[key] >= most_ways || shared_.ways[mix(key, way)] != 0) {
            return false;
        }
        if (trial.plan.stalls[0].site != 0 || trial.plan.shuffle_period != 0 ||
            trial.plan.alarms != StallPlan::Alarms::nothing || trial.races_timeouts || trial.reorders) {
            if (auto& tries = shared_.ways[mix(key, ~way)]; tries < most_plain_tries) {
                ++tries;
                to_try_plainly_.emplace_back(workload, Trial{.seed = trial.seed, .fault = trial.fault});
            }
            return false;
        }
        ++shared_.ways[key];
        return shared_.ways[mix(key, way)].exchange(1) == 0;
    }

    Run execute(const Workload& workload, const Trial& trial, TrialRunner::Survey survey) {
        check::Checkers& checkers = runner_.session().checkers();
        for (const std::size_t end = shared_.racing_sites.size(racing_sites_); racing_sites_ < end; ++racing_sites_) {
            checkers.sites.raise(shared_.racing_sites[racing_sites_], check::AccessSites::State::racing);
        }
        new_features_ = 0;
        near_blocks_.clear();
        chains_.clear();
        has_new_chain_ = false;
        blocks_of_new_edges_.clear();
        races_.clear();
        survey.feedback = this;
        survey.known_edges = &known_edges_;
        survey.partners = &partners_;
        const Session::Outcome outcome = runner_.run(workload, trial, survey);
        ++shared_.schedules;
        note_partners();
        shared_.feature_count += new_features_;
        for (const auto& [first, second] : races_) {
            if (steering_.note_race(first, second)) {
                near_blocks_.insert({first, second});
            }
        }
        std::erase_if(near_blocks_, [this](Site site) { return steering_.nearness_of(site) == Nearness::far; });
        for (const Site site : std::set(checkers.racing_sites_seen.begin(), checkers.racing_sites_seen.end())) {
            if (checkers.sites.state(site) != check::AccessSites::State::racing) {
                shared_.racing_sites.append(site);
            }
        }
        for (const Finding& finding : leading_findings(outcome.findings)) {
            const auto [name, is_new] = names_.insert(options_.name_of(finding));
            if (const bool is_new_way = takes_new_way(*name, workload, trial); is_new || is_new_way) {
                shared_.found.append(
                    {SharedText(*name), workload, trial, elapsed_seconds_(), racing_sites_, false, is_new_way});
                shared_.has_urgent = shared_.has_urgent || (options_.is_urgent && options_.is_urgent(finding));
            }
        }
        if (outcome.gaps.met_limit) {
            for (const std::string& sentence : outcome.gaps.sentences()) {
                if (limits_.insert(sentence).second) {
                    shared_.found.append(
                        {SharedText(sentence), workload, trial, elapsed_seconds_(), racing_sites_, true, false});
                }
            }
        }
        return {
            outcome.gaps.met_limit || !std::all_of(outcome.findings.begin(), outcome.findings.end(), does_no_damage),
            outcome.result.steps};
    }

    TrialRunner& runner_;
    SharedState& shared_;
    const CampaignOptions& options_;
    const std::function<double()>& elapsed_seconds_;
    Random random_;
    Steering steering_{shared_, options_, random_};

    /// How much of each shared list it has seen.
    std::size_t offered_ = 0;
    std::size_t racing_sites_ = 0;
    std::set<std::string> names_;
    std::set<std::string> limits_;
    KnownHashes known_edges_;
    KnownHashes known_features_;
    /// Those that it has added to the corpus and not yet worked on.
    std::vector<SharedState::Entry> fresh_;
    std::vector<std::pair<Workload, Trial>> to_try_plainly_;

    /// Of the present run.
    std::size_t new_features_ = 0;
    std::vector<Site> blocks_of_new_edges_;
    bool has_new_chain_ = false;
    /// With the accesses that race with the aim, so that the few workloads that have one get its share of the time.
    std::unordered_set<Site> near_blocks_;
    std::unordered_set<std::uint64_t> chains_;
    std::set<std::pair<Site, Site>> races_;
    PartnerLog partners_;
    Pairing pairing_;
};

}  // namespace

void run_job(TrialRunner& runner, SharedState& shared, const CampaignOptions& options, std::uint64_t seed,
             const std::function<double()>& elapsed_seconds) {
    Job(runner, shared, options, seed, elapsed_seconds).run();
}

}  // namespace verbsim::sim
