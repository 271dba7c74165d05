// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/search/fuzz/trial.hpp"

namespace verbsim::sim {

/// How near a piece of code is to what a campaign is aimed at. It finds the partners itself; see `PartnerLog`.
enum class Nearness : std::uint8_t { far, caller, partner, same_function, same_lines };

struct CampaignOptions {
    double seconds = 60;
    unsigned jobs = 1;
    std::uint64_t seed = 1;
    /// It searches the schedules and faults of the workloads that it is offered, and makes no others.
    bool keeps_to_offered = false;
    bool injects_faults = true;
    /// Null for a campaign with no aim.
    std::function<Nearness(Site)> nearness = {};
    /// Findings with one name are one bug.
    std::function<std::string(const Finding&)> name_of;
    /// Whether the campaign should end soon after it has found this one, to have it looked at.
    std::function<bool(const Finding&)> is_urgent = {};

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

/// The first run that showed a bug. Two bugs may have one name, so an aimed campaign also keeps a few later runs that
/// show it in a plain schedule, each by another way through the code that it is aimed at.
struct Discovery {
    std::string name;
    Workload workload;
    Trial trial;
    std::vector<Site> racing_sites;
    /// Since the campaign began.
    double seconds = 0;
    /// An earlier one has its name.
    bool is_repeat = false;
    /// It is such a run, whether or not it is the first.
    bool is_new_way = false;
};

/// A workload that reaches a certain block.
struct Lead {
    Site block;
    Workload workload;
    std::uint64_t steps;
    std::optional<kernel::faults::Fault> fault;
};

struct CampaignResult {
    std::uint64_t schedules = 0;
    double seconds = 0;
    std::size_t features = 0;
    /// The latest search met an urgent finding.
    bool has_urgent = false;
    std::vector<Workload> corpus;
    std::vector<Site> racing_sites;
    /// In order of discovery.
    std::vector<Discovery> discoveries;
    /// The runs that met a limit of verbsim's, named by the sentence that says which.
    std::vector<Discovery> limits;
};

/// Whether a run is as sound after the finding as before.
bool does_no_damage(const Finding& finding);
/// The findings of a run that can be believed: after damage to memory, or a hang, the rest are mostly its effects.
std::span<const Finding> leading_findings(const std::vector<Finding>& findings);

struct SharedState;

/// Runs workloads and mutations of them, keeps those that reach something new, and searches their schedules and faults.
/// Each job is a process; they share the corpus and what has been reached.
class Campaign {
public:
    Campaign();

    void offer(std::span<const Workload> workloads);
    /// A few for each of the blocks that fewest workloads reach, of the lines that it is aimed at. A chain of calls to
    /// such a block counts as one too.
    [[nodiscard]] std::vector<Lead> leads() const;
    /// Gives them their blocks' share of the time, though its own code need not have those blocks.
    void follow(std::span<const Lead> leads);
    void add_racing_sites(std::span<const Site> sites);
    /// Goes on from where it was, in any session that has the same code. The result is of all its runs.
    const CampaignResult& run(TrialRunner& runner, const CampaignOptions& options);
    [[nodiscard]] const CampaignResult& result() const { return result_; }
    /// Those of the corpus that reach a function which it is aimed at, and that no earlier call has given.
    std::vector<Workload> take_near_workloads();

private:
    void catch_up(const CampaignOptions& options);

    std::shared_ptr<SharedState> shared_;
    CampaignResult result_;
    std::size_t found_ = 0;
    std::size_t taken_ = 0;
    unsigned runs_ = 0;
};

}  // namespace verbsim::sim
