// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/base/text.hpp"
#include "sim/commands/commands.hpp"
#include "sim/commands/conform/catalog.hpp"
#include "sim/commands/conform/runner.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/setup/device_choice.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/suggest.hpp"
#include "sim/workloads/conform/suite.hpp"

namespace verbsim::sim {
namespace {

Setup setup_for(const Request& request) {
    Setup setup = request.setup;
    setup.devices = {setup.targets.front()};
    setup.targets.erase(setup.targets.begin());
    setup.targets.push_back(suite_folder());
    // No driver can help these defects.
    for (const FixDescription& fix : known_fixes) {
        if (fix.name.starts_with("iwpm-") && setup.linux_tree.empty()) {
            setup.fixes.emplace_back(fix.name);
        }
    }
    return setup;
}

std::vector<std::string> known_failures_of(const std::string& driver, bool for_linux_tree,
                                           const std::vector<std::string>& names) {
    std::vector<std::string> known = choose_devices({driver}, for_linux_tree).front().profile.known_failures;
    for (const std::string& name : known) {
        if (std::find(names.begin(), names.end(), name) == names.end()) {
            throw InputError("{}: known_failures has '{}', which is no conformance case{}", driver, name,
                             did_you_mean(name, names));
        }
    }
    return known;
}

}  // namespace

Verdict conform_command(const Request& request, SessionSlot& slot) {
    KnownFindings known(request);
    Verdict verdict;
    verdict.driver = request.setup.targets.front();
    std::vector<CaseResult> cases = list_cases();
    const std::vector<std::string> known_failures =
        known_failures_of(verdict.driver, !request.setup.linux_tree.empty(), names_of(cases));
    select_cases(cases, request.case_patterns);

    Session& session = slot.emplace(setup_for(request));
    SearchOptions options = request.search;
    known.use_for(session);
    options.is_suppressed = [&](const Finding& finding) {
        return known.note_if_existing(finding, verdict.existing) || known.match(finding);
    };
    CaseRunner runner(session, options, request.out, request.faults);
    runner.on_hits = [&](const std::vector<Hit>& hits) { known.account_for(hits, verdict); };
    catch_interrupts();
    for (CaseResult& result : cases) {
        runner.run(result, std::count(known_failures.begin(), known_failures.end(), result.name) != 0);
        if (interrupted()) {
            verdict.interrupted = true;
            break;
        }
        verdict.schedules += result.schedules;
        verdict.seconds += result.seconds;
        if (result.status == CaseStatus::failed) {
            for (const Reported& entry : result.findings) {
                verdict.findings.push_back({entry.recording, entry.position, entry.replay});
            }
        }
        if (result.status == CaseStatus::unexpected_pass) {
            verdict.notes.push_back(
                fmt::format("{} passed, though the profile lists it as a known failure.", result.name));
        }
        verdict.cases.push_back(std::move(result));
    }
    verdict.incomplete = runner.gaps().sentences();
    if (!verdict.interrupted && std::all_of(verdict.cases.begin(), verdict.cases.end(), [](const CaseResult& result) {
            return result.status == CaseStatus::skipped;
        })) {
        verdict.incomplete.emplace_back(
            "No case ran, since all were skipped. Choose others with --case, or a driver that has what they need.");
    } else if (options.schedules == 0) {
        verdict.incomplete.emplace_back("No case was searched. Give --schedules a number above 0.");
    }
    if (const FaultSweep* sweep = runner.sweep()) {
        verdict.faults = sweep->faults();
        verdict.notes.push_back(sweep->summary());
    }
    relate(verdict.findings, session.symbols());
    return verdict;
}

}  // namespace verbsim::sim
