// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/artefacts.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/output/conform_report.hpp"
#include "sim/output/html/report.hpp"
#include "sim/output/lcov.hpp"
#include "sim/output/text_report.hpp"
#include "sim/output/trace.hpp"
#include "sim/session/typical_walk.hpp"

namespace verbsim::sim {
namespace {

/// That of the first thing that did go wrong, or else of the first warning, or else the one that `run` takes.
std::shared_ptr<const Recording> recording_to_trace(const Request& request, Session& session, const Verdict& verdict) {
    const auto failure = std::find_if(verdict.findings.begin(), verdict.findings.end(),
                                      [](const Reported& entry) { return !predicts_hang(entry.finding().kind); });
    if (!verdict.findings.empty()) {
        return (failure != verdict.findings.end() ? *failure : verdict.findings.front()).recording;
    }
    if (verdict.logged != nullptr) {
        return verdict.logged;
    }
    TypicalWalk strategy;
    session.checkers().sites = {};
    return session.record(strategy, mix(request.search.seed, 0));
}

}  // namespace

void save_artefacts(const Request& request, Session* session, Symbols& symbols, Verdict& verdict,
                    const std::string& program) {
    const auto attempt = [&](const char* option, auto save) {
        try {
            verdict.notes.push_back(save());
        } catch (const InputError& error) {
            verdict.error = fmt::format("{}: {}", option, error.what());
        }
    };
    if (request.setup.coverage) {
        attempt("--coverage", [&] { return save_coverage(request.out); });
    }
    if (!request.html.empty()) {
        attempt("--html", [&] {
            Page page(false);
            (request.command == Command::conform ? write_conform_report : write_report)(page, verdict, symbols,
                                                                                        program);
            write_output(request.html, html::page_file, html::report(verdict, symbols, page.text()));
            return fmt::format("The pictures are in {}.", request.html);
        });
    }
    if (!request.trace.empty()) {
        attempt("--trace", [&] {
            write_output(request.trace, trace_file,
                         perfetto_trace(*recording_to_trace(request, *session, verdict), symbols));
            return fmt::format("The trace is in {}.", request.trace);
        });
    }
}

}  // namespace verbsim::sim
