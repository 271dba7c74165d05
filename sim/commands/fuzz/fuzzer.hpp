// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "sim/commands/commands.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// Whether its last target is the interpreter of workloads.
bool runs_workloads(const Session& session);

/// A session that runs generated workloads, as `fuzz` and `check` both use it.
class Fuzzer {
public:
    /// Makes the session in `slot`: the request's machine with the interpreter as its last target. Throws InputError.
    Fuzzer(const Request& request, Setup setup, SessionSlot& slot);

    [[nodiscard]] Session& session() const { return runner_.session(); }
    TrialRunner& runner() { return runner_; }

    /// Where it is, as reports show it.
    [[nodiscard]] Frame place_of(Site site) const;
    /// For a warning, the function that called the one that warns: one helper warns of many bugs. Otherwise empty.
    [[nodiscard]] std::string warned_caller(const Finding& finding) const;
    /// The calls that can be made to fail in a plain run, each under a name that holds wherever its functions lie.
    using Faults = std::map<std::string, kernel::faults::Fault>;
    Faults faults_of(const Workload& workload);
    /// Where it happens in the code under test, if it does; a hang may begin with the workload's wait for its tasks.
    [[nodiscard]] Site site_of(const Finding& finding) const;
    /// The same for the findings of one bug, whatever lines have moved.
    [[nodiscard]] std::string name_of(const Finding& finding) const;

    /// Tells the verdict if the machine does not boot or a target does not load. False if a search could add nothing.
    bool starts(Verdict& verdict);
    /// A campaign that starts from the workloads that come with verbsim.
    [[nodiscard]] Campaign new_campaign() const;
    /// Goes on with it. It takes the workloads of --corpus too, and adds to them.
    const CampaignResult& search(Campaign& campaign, CampaignOptions options);
    /// Whether the finding is suppressed or a known bug of Linux's. If so, and there is a `verdict`, that is told.
    bool is_known(const Finding& finding, Verdict* verdict = nullptr) const;
    [[nodiscard]] bool is_suppressed(const Finding& finding) const { return known_.is_suppressed(finding); }
    /// Runs it again, shrinks it for so many seconds, and saves its schedule and its reproducer. Nothing if it is
    /// suppressed.
    std::optional<Reported> report(Discovery discovery, double seconds, Verdict& verdict);
    /// Makes the verdict incomplete, says where the run was when it met the limit, and saves its workload.
    void report_limit(const Discovery& limit, Verdict& verdict);

private:
    const Request& request_;
    KnownFindings known_;
    TrialRunner runner_;
};

}  // namespace verbsim::sim
