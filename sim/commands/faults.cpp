// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <chrono>

#include "sim/commands/commands.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/search/fault_sweep.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {

Verdict with_fault_sweep(Verdict verdict, const Request& request, Session& session) {
    if (!verdict.findings.empty() || verdict.interrupted || !verdict.incomplete.empty()) {
        verdict.notes.emplace_back("No fault was injected: --faults needs a run that goes well without one.");
        return verdict;
    }
    KnownFindings known(request);
    known.use_for(session);
    const bool explores = request.command == Command::explore;
    SearchOptions options = request.search;
    options.is_suppressed = [&](const Finding& finding) { return known.match(finding); };
    if (explores && !request.keep_going) {
        options.ends_search = [](const Finding& finding) { return !predicts_hang(finding.kind); };
    }
    catch_interrupts();
    const auto start = std::chrono::steady_clock::now();
    FaultSweep sweep(session, options, explores ? FaultSweep::Effort::search : FaultSweep::Effort::sample);
    const SearchResult result = sweep.run();
    if (result.nondeterministic) {
        refuse_nondeterminism();
    }

    Verdict swept{
        .findings = record_hits(session, result.hits),
        .schedules = verdict.schedules + result.schedules,
        .seconds = verdict.seconds + std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
        .searched = explores,
        .interrupted = interrupted(),
        .notes = {sweep.summary()}};
    swept.incomplete = result.gaps.failures;
    swept.faults = sweep.faults();
    swept.existing = verdict.existing;
    known.account_for(result.hits, swept);
    swept.suppressed = std::max(swept.suppressed, verdict.suppressed);
    relate(swept.findings, session.symbols());
    save_schedules(swept, session, request.out);
    return swept;
}

}  // namespace verbsim::sim
