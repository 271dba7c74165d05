// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>

#include "sim/output/verdict.hpp"
#include "sim/search/fault_sweep.hpp"
#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Runs cases on a session whose last target is the suite. Each schedule of each case starts from the snapshot.
class CaseRunner {
public:
    /// `options.schedules` is for each explored case.
    CaseRunner(Session& session, SearchOptions options, std::filesystem::path out, bool faults);

    /// Fills in the result. Throws InputError if the driver does not load or a schedule cannot be saved.
    void run(CaseResult& result, bool known_to_fail);

    /// Null unless faults are swept.
    [[nodiscard]] const FaultSweep* sweep() const { return sweep_ ? &*sweep_ : nullptr; }
    /// Of all the cases so far.
    [[nodiscard]] const Gaps& gaps() const { return gaps_; }

    /// It is told of each search's hits, the suppressed ones too, while their case is the session's.
    std::function<void(const std::vector<Hit>&)> on_hits = [](const std::vector<Hit>& /*hits*/) {};

private:
    /// A schedule in which the case fails, if one can be found.
    std::optional<Schedule> find_failure(CaseResult& result);
    Schedule simplified(const Schedule& schedule, FindingKey key);
    /// The first that is not suppressed.
    std::optional<Schedule> first_failure(CaseResult& result, const SearchResult& found);
    void take_findings(CaseResult& result, const std::shared_ptr<const Recording>& recording);
    [[nodiscard]] bool counts(const Finding& finding) const;

    Session& session_;
    Gaps gaps_;
    SearchOptions options_;
    std::filesystem::path out_;
    std::optional<FaultSweep> sweep_;
    unsigned shrunk_ = 0;
};

}  // namespace verbsim::sim
