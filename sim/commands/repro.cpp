// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/commands.hpp"
#include "sim/commands/repro_report.hpp"
#include "sim/support/suggest.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

/// Crosses findings off a scenario's list.
class Expectation {
public:
    explicit Expectation(std::vector<Kind> kinds) : missing_(std::move(kinds)) {}

    /// True once the list is empty.
    bool meet(const Finding& finding) {
        const auto kind = std::find(missing_.begin(), missing_.end(), finding.kind);
        if (kind != missing_.end() && met_.insert(key_of(finding)).second) {
            missing_.erase(kind);
        }
        return missing_.empty();
    }

    [[nodiscard]] const std::vector<Kind>& missing() const { return missing_; }

private:
    std::vector<Kind> missing_;
    std::set<FindingKey> met_;
};

/// What a scenario says of itself is about the core as it comes, and is said only if this run bears it out.
void conclude(Verdict& verdict, const Scenario& scenario, const Setup& setup, const std::string& what_is_amiss) {
    const bool is_patched = !setup.patches.empty();
    verdict.reproduced = what_is_amiss.empty();
    const bool states_a_bug = scenario.answer.empty() && !scenario.expected.empty();
    verdict.introduction =
        fmt::format("{}{}: {}", scenario.name,
                    states_a_bug && (is_patched || !*verdict.reproduced) ? " looks for this" : "", scenario.summary);
    if (!*verdict.reproduced) {
        verdict.notes.push_back(fmt::format("Not reproduced: {}.", what_is_amiss));
    } else if (!scenario.expected.empty()) {
        verdict.notes.push_back(is_patched || !setup.fixes.empty() || !setup.linux_tree.empty()
                                    ? "Reproduced."
                                    : fmt::format("Reproduced. `--fix {}` shows it repaired.", scenario.name));
    }
    if (is_patched && !scenario.answer.empty()) {
        verdict.notes.emplace_back(
            "The table is this run's answer. Without --patch, an account of Linux's follows it.");
    } else if (*verdict.reproduced) {
        verdict.answer.assign(scenario.answer.begin(), scenario.answer.end());
    }
}

/// A question is reproduced if its run finds what the answer says, and nothing else.
Verdict answer_question(const Scenario& scenario, const Request& request, SessionSlot& slot) {
    Verdict verdict = run_command(request, slot);
    verdict.log_is_table = true;
    std::vector<Kind> found;
    found.reserve(verdict.findings.size());
    for (const Reported& entry : verdict.findings) {
        found.push_back(entry.finding().kind);
    }
    conclude(verdict, scenario, request.setup,
             found == scenario.expected ? ""
             : found.empty()            ? "nothing goes wrong with these devices and fixes"
                                        : "these are not the findings that the case is about");
    return verdict;
}

Verdict search_for_bug(const Scenario& scenario, const Request& request, SessionSlot& slot) {
    SearchOptions options = request.search;
    Expectation so_far(scenario.expected);
    // A scenario that only warns is searched to the end, for the hang that it should not have.
    if (!request.keep_going && !std::all_of(scenario.expected.begin(), scenario.expected.end(), predicts_hang)) {
        options.ends_search = [&](const Finding& finding) { return so_far.meet(finding); };
        options.jobs = 1;
    }
    Verdict verdict = search_and_record(request, options, slot);
    Expectation expectation(scenario.expected);
    for (const Reported& entry : verdict.findings) {
        expectation.meet(entry.finding());
    }
    const std::vector<Kind>& missing = expectation.missing();
    conclude(verdict, scenario, request.setup,
             missing.empty() ? "" : fmt::format("{} is missing", name_of(missing.back())));
    return verdict;
}

}  // namespace

Verdict repro_command(const Request& request, SessionSlot& slot) {
    const std::string& name = request.setup.targets.front();
    if (names_report(name)) {
        return repro_report_command(request, slot);
    }
    const Scenario* scenario = find_scenario(name);
    if (scenario == nullptr) {
        throw InputError("there is no scenario '{}', nor a file of that name (`verbsim list` shows the scenarios){}",
                         name, did_you_mean(name, scenario_names()));
    }
    if (!scenario->answer.empty()) {
        return answer_question(*scenario, request, slot);
    }
    if (!scenario->expected.empty()) {
        return search_for_bug(*scenario, request, slot);
    }
    Verdict verdict = explore_command(request, slot);
    conclude(verdict, *scenario, request.setup,
             verdict.findings.empty() ? "nothing goes wrong with these devices" : "");
    return verdict;
}

}  // namespace verbsim::sim
