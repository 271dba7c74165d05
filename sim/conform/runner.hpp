// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>

#include "sim/output/verdict.hpp"
#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Runs cases on a session whose last target is the suite. Each schedule of each case starts from the snapshot.
class CaseRunner {
public:
    /// `options.schedules` is for each explored case.
    CaseRunner(Session& session, SearchOptions options, std::filesystem::path out);

    /// Fills in the result. Throws InputError if the driver does not load or a schedule cannot be saved.
    void run(CaseResult& result, bool known_to_fail);

private:
    /// A schedule in which the case fails, if one can be found.
    std::optional<Schedule> find_failure(CaseResult& result);
    void take_findings(CaseResult& result, const std::shared_ptr<const Recording>& recording);
    [[nodiscard]] bool counts(const Finding& finding) const;

    Session& session_;
    SearchOptions options_;
    std::filesystem::path out_;
    unsigned shrunk_ = 0;
};

}  // namespace verbsim::sim
