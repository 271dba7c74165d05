// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/campaign.hpp"

#include <sys/mman.h>

#include <thread>

#include "core/base/text.hpp"
#include "sim/search/fuzz/job.hpp"
#include "sim/search/workers.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {
namespace {

std::shared_ptr<SharedState> map_shared_state() {
    void* memory =
        mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        throw InputError("there is no memory for the corpus");
    }
    return {static_cast<SharedState*>(memory), [](SharedState* state) { munmap(state, sizeof(SharedState)); }};
}

}  // namespace

bool does_no_damage(const Finding& finding) {
    return (is_lock_warning(finding.kind) && finding.kind != Kind::held_lock_freed) || finding.kind == Kind::contract;
}

std::span<const Finding> leading_findings(const std::vector<Finding>& findings) {
    const auto last = std::find_if_not(findings.begin(), findings.end(), does_no_damage);
    return {findings.begin(), last == findings.end() ? last : last + 1};
}

Campaign::Campaign() : shared_(map_shared_state()) {}

void Campaign::offer(std::span<const Workload> workloads) {
    for (const Workload& workload : workloads) {
        shared_->offered.append(workload);
    }
}

std::vector<Lead> Campaign::leads() const {
    constexpr std::size_t blocks_per_kind = 8;
    constexpr std::size_t leads_per_block = 3;
    using Entries = std::vector<const SharedState::Entry*>;
    std::vector<Lead> leads;
    for (const std::size_t kind : {static_cast<std::size_t>(Nearness::same_lines), SharedState::chains}) {
        std::vector<std::pair<Site, Entries>> blocks;
        for (std::size_t index = 0, end = shared_->near_blocks[kind].size(); index < end; ++index) {
            auto& [block, entries] = blocks.emplace_back(shared_->near_blocks[kind][index], Entries{});
            for (std::size_t position = 0; position < result_.corpus.size(); ++position) {
                if (shared_->corpus[position].near_blocks.holds(block)) {
                    entries.push_back(&shared_->corpus[position]);
                }
            }
        }
        std::ranges::stable_sort(blocks, {}, [](const auto& block) { return block.second.size(); });
        blocks.resize(std::min(blocks.size(), blocks_per_kind));
        for (auto& [block, entries] : blocks) {
            std::ranges::stable_sort(entries, {}, &SharedState::Entry::steps);
            entries.resize(std::min(entries.size(), leads_per_block));
            for (const SharedState::Entry* entry : entries) {
                leads.push_back({block, entry->workload, entry->steps, entry->trial.value_or(Trial{}).fault});
            }
        }
    }
    return leads;
}

void Campaign::follow(std::span<const Lead> leads) {
    for (const Lead& lead : leads) {
        const Site stand_in = ~lead.block;
        SharedState::Entry entry{lead.workload, true, true, {}, lead.steps};
        entry.trial = lead.fault ? std::optional(Trial{.fault = lead.fault}) : std::nullopt;
        entry.near_blocks.add(stand_in);
        shared_->corpus.append(entry);
        if (shared_->is_listed_as_near[stand_in].exchange(1) == 0) {
            shared_->near_blocks[SharedState::leads].append(stand_in);
        }
    }
}

void Campaign::add_racing_sites(std::span<const Site> sites) {
    for (const Site site : sites) {
        shared_->racing_sites.append(site);
    }
}

std::vector<Workload> Campaign::take_near_workloads() {
    std::vector<Workload> workloads;
    for (; taken_ < result_.corpus.size(); ++taken_) {
        if (shared_->corpus[taken_].is_aimed_at) {
            workloads.push_back(result_.corpus[taken_]);
        }
    }
    return workloads;
}

void Campaign::catch_up(const CampaignOptions& options) {
    std::vector<Workload> fresh;
    for (const std::size_t end = shared_->corpus.size(result_.corpus.size()); result_.corpus.size() < end;) {
        const SharedState::Entry& entry = shared_->corpus[result_.corpus.size()];
        result_.corpus.push_back(entry.workload);
        if (!entry.is_known) {
            fresh.push_back(entry.workload);
        }
    }
    if (options.exchange) {
        offer(options.exchange(fresh));
    }
    result_.schedules = shared_->schedules;
    result_.features = shared_->feature_count;
    for (const std::size_t end = shared_->found.size(found_); found_ < end; ++found_) {
        const SharedState::Found& found = shared_->found[found_];
        const std::string name = found.name.letters.data();
        std::vector<Discovery>& list = found.is_limit ? result_.limits : result_.discoveries;
        const bool is_repeat = std::ranges::any_of(list, [&](const Discovery& old) { return old.name == name; });
        if (!is_repeat || found.is_new_way) {
            list.push_back({name, found.workload, found.trial, {}, found.seconds, is_repeat, found.is_new_way});
            for (std::size_t site = 0; site < found.racing_sites; ++site) {
                list.back().racing_sites.push_back(shared_->racing_sites[site]);
            }
        }
    }
    if (options.on_progress) {
        const auto names = std::ranges::count(result_.discoveries, false, &Discovery::is_repeat);
        options.on_progress(
            {result_.schedules, result_.corpus.size(), result_.features, static_cast<std::size_t>(names)});
    }
}

const CampaignResult& Campaign::run(TrialRunner& runner, const CampaignOptions& options) {
    // A bug seldom comes alone, and one look at several is quicker than a look at each.
    constexpr double seconds_after_urgent = 2;
    const Stopwatch stopwatch;
    const auto elapsed = [&, earlier = result_.seconds] { return earlier + stopwatch.seconds(); };
    shared_->stops = false;
    shared_->has_urgent = false;
    runner.session().use_sites({});
    Workers workers(options.jobs, [&](std::uint64_t number) -> std::optional<SearchResult> {
        if (number >= options.jobs) {
            return std::nullopt;
        }
        run_job(runner, *shared_, options, mix(mix(options.seed, runs_), number), elapsed);
        return SearchResult{};
    });
    // However slow the machine, a verdict on a change or on certain workloads rests on all that were offered.
    const auto owes_runs = [&] {
        return (options.nearness || options.keeps_to_offered) && !shared_->has_urgent &&
               shared_->next_offered < shared_->offered.size();
    };
    for (double end = options.seconds; (stopwatch.seconds() < end || owes_runs()) && !interrupted();) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        catch_up(options);
        end = shared_->has_urgent ? std::min(end, stopwatch.seconds() + seconds_after_urgent) : end;
    }
    shared_->stops = true;
    while (workers.next()) {
    }
    catch_up(options);
    ++runs_;
    result_.has_urgent = shared_->has_urgent;
    result_.seconds = elapsed();
    for (const std::size_t end = shared_->racing_sites.size(); result_.racing_sites.size() < end;) {
        result_.racing_sites.push_back(shared_->racing_sites[result_.racing_sites.size()]);
    }
    return result_;
}

}  // namespace verbsim::sim
