// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/campaign.hpp"

#include <sys/mman.h>

#include <set>
#include <thread>

#include "core/base/text.hpp"
#include "sim/search/fuzz/job.hpp"
#include "sim/search/workers.hpp"
#include "sim/support/interrupt.hpp"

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

std::vector<Discovery> discoveries_in(const SharedState& shared) {
    std::vector<Discovery> discoveries;
    std::set<std::string> names;
    for (std::size_t index = 0, end = shared.found.size(); index < end; ++index) {
        const SharedState::Found& found = shared.found[index];
        if (names.insert(found.name.letters.data()).second) {
            discoveries.push_back({found.name.letters.data(), found.workload, found.trial, {}, found.seconds});
            for (std::size_t site = 0; site < found.racing_sites; ++site) {
                discoveries.back().racing_sites.push_back(shared.racing_sites[site]);
            }
        }
    }
    return discoveries;
}

}  // namespace

std::span<const Finding> leading_findings(const std::vector<Finding>& findings) {
    const auto last = std::find_if(findings.begin(), findings.end(), [](const Finding& finding) {
        return !is_lock_warning(finding.kind) || finding.kind == Kind::held_lock_freed;
    });
    return {findings.begin(), last == findings.end() ? last : last + 1};
}

CampaignResult run_campaign(TrialRunner& runner, std::span<const Workload> start, const CampaignOptions& options) {
    using Clock = std::chrono::steady_clock;
    const std::shared_ptr<SharedState> shared = map_shared_state();
    const auto offer = [&](std::span<const Workload> workloads) {
        for (const Workload& workload : workloads) {
            shared->offered.append(workload);
        }
    };
    offer(start);
    const Clock::time_point began = Clock::now();
    Workers workers(options.jobs, [&](std::uint64_t number) -> std::optional<SearchResult> {
        if (number >= options.jobs) {
            return std::nullopt;
        }
        run_job(runner, *shared, options, static_cast<unsigned>(number), began);
        return SearchResult{};
    });

    CampaignResult result;
    const auto catch_up = [&] {
        std::vector<Workload> fresh;
        for (const std::size_t end = shared->corpus.size(result.corpus.size()); result.corpus.size() < end;) {
            const SharedState::Entry& entry = shared->corpus[result.corpus.size()];
            result.corpus.push_back(entry.workload);
            if (!entry.is_known) {
                fresh.push_back(entry.workload);
            }
        }
        if (options.exchange) {
            offer(options.exchange(fresh));
        }
        if (options.on_progress) {
            options.on_progress(
                {shared->schedules, result.corpus.size(), shared->feature_count, discoveries_in(*shared).size()});
        }
    };
    while (std::chrono::duration<double>(Clock::now() - began).count() < options.seconds && !interrupted()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        catch_up();
    }
    shared->stops = true;
    while (workers.next()) {
    }
    catch_up();

    result.schedules = shared->schedules;
    result.features = shared->feature_count;
    result.discoveries = discoveries_in(*shared);
    for (std::size_t index = 0, end = shared->racing_sites.size(); index < end; ++index) {
        result.racing_sites.push_back(shared->racing_sites[index]);
    }
    for (std::size_t index = 0, end = shared->limits.size(); index < end; ++index) {
        if (const std::string limit = shared->limits[index].letters.data();
            std::find(result.limits.begin(), result.limits.end(), limit) == result.limits.end()) {
            result.limits.push_back(limit);
        }
    }
    return result;
}

}  // namespace verbsim::sim
