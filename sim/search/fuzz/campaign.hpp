// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/search/fuzz/trial.hpp"

namespace verbsim::sim {

/// How near a piece of code is to what a campaign is aimed at.
enum class Nearness : std::uint8_t { far, same_file, same_function };

struct CampaignOptions {
    double seconds = 60;
    unsigned jobs = 1;
    std::uint64_t seed = 1;
    /// Null for a campaign with no aim.
    std::function<Nearness(Site)> nearness = {};
    /// Findings with one name are one bug.
    std::function<std::string(const Finding&)> name_of;

    struct Progress {
        std::uint64_t schedules;
        std::size_t workloads;
        std::size_t features;
        std::size_t findings;
    };
    /// These are called a few times a second. The second is given the workloads that have joined the corpus since its
    /// last call, and gives those that others have found.
    std::function<void(const Progress&)> on_progress = {};
    std::function<std::vector<Workload>(std::span<const Workload>)> exchange = {};
};

/// The first run that showed a bug.
struct Discovery {
    std::string name;
    Workload workload;
    Trial trial;
    std::vector<Site> racing_sites;
    /// Since the campaign began.
    double seconds = 0;
};

struct CampaignResult {
    std::uint64_t schedules = 0;
    std::size_t features = 0;
    std::vector<Workload> corpus;
    std::vector<Site> racing_sites;
    /// In order of discovery.
    std::vector<Discovery> discoveries;
    /// Why runs met a limit of verbsim's, each once.
    std::vector<std::string> limits;
};

/// The findings of a run that can be believed: after damage to memory, or a hang, the rest are mostly its effects.
std::span<const Finding> leading_findings(const std::vector<Finding>& findings);

/// Runs the starting workloads and mutations of them, keeps those that reach something new, and searches their
/// schedules. Each job is a process; they share the corpus and what has been reached.
CampaignResult run_campaign(TrialRunner& runner, std::span<const Workload> start, const CampaignOptions& options);

}  // namespace verbsim::sim
