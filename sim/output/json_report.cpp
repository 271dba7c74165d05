// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/json_report.hpp"

#include <nlohmann/json.hpp>

#include "sim/output/bench_results.hpp"
#include "sim/output/claim_report.hpp"
#include "sim/output/leads.hpp"
#include "sim/output/places.hpp"
#include "sim/setup/profile_file.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_version = 1;

std::string print(const Json& document) {
    // A module may log, or name a lock with, bytes that are not UTF-8.
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json to_json(const Frame& frame) {
    return {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}};
}

Json to_json(const std::vector<BriefFinding>& mentions) {
    Json list = Json::array();
    for (const BriefFinding& mention : mentions) {
        list.push_back({{"kind", name_of(mention.kind)}, {"locks", mention.locks}, {"summary", mention.summary}});
        if (mention.place.line != 0) {
            list.back()["site"] = to_json(mention.place);
        }
    }
    return list;
}

Json to_json(const Reported& reported, Symbols& symbols) {
    const Finding& finding = reported.finding();
    const Places places(symbols, reported.recording->history);
    Json entry{{"kind", name_of(finding.kind)}, {"locks", finding.locks}, {"summary", finding.summary}};
    if (const auto frames = places.stack(finding.origin); !frames.empty()) {
        entry["site"] = to_json(reported.place.value_or(frames.front()));
    }
    if (!finding.advice.empty()) {
        entry["advice"] = finding.advice;
    }
    if (!reported.replay.empty()) {
        entry["replay"] = reported.replay;
    }
    if (const Recording& run = *reported.recording; run.strike) {
        entry["fault"] = {
            {"type", kernel::faults::type_names[static_cast<std::size_t>(run.schedule.fault->fault.type)]},
            {"summary", run.strike->text}};
        if (const auto frames = places.stack(run.strike->origin); !frames.empty()) {
            entry["fault"]["site"] = to_json(frames.front());
        }
    }
    if (!reported.workload.empty()) {
        entry["workload"] = reported.workload;
        entry["reproducers"] = reported.reproducers;
    }
    if (reported.found_after_seconds) {
        entry["found_after_seconds"] = *reported.found_after_seconds;
    }
    if (!reported.patch.empty()) {
        entry["patch"] = reported.patch;
    }
    if (!reported.commit_form.empty()) {
        entry["commit_form"] = reported.commit_form;
    }
    entry["preemptions"] = reported.recording->preemptions;
    if (reported.follows) {
        entry["follows"] = *reported.follows;
    }
    if (predicts_hang(finding.kind)) {
        entry["confirmed"] = !reported.confirmed_by.empty();
    }
    Json& evidence = entry["evidence"] = Json::array();
    for (const Evidence& item : evidence_with_leads(finding, reported.recording->history)) {
        Json stack = Json::array();
        for (const Frame& frame : places.stack(item.origin)) {
            stack.push_back(to_json(frame));
        }
        evidence.push_back({{"text", places.text(item)}, {"task", places.task(item.origin)}, {"stack", stack}});
    }
    return entry;
}

void add_cases(Json& document, const Verdict& verdict, Symbols& symbols) {
    // Both in the order of CaseStatus.
    constexpr std::array lists{"passed", "failed", "skipped", "known_failures", "unexpected_passes"};
    constexpr std::array words{"passed", "failed", "skipped", "known-failure", "unexpected-pass"};
    for (const char* list : lists) {
        document[list] = Json::array();
    }
    Json cases = Json::array();
    for (const CaseResult& result : verdict.cases) {
        const auto status = static_cast<std::size_t>(result.status);
        document[lists.at(status)].push_back(result.name);
        if (result.status == CaseStatus::unexpected_pass) {
            document["passed"].push_back(result.name);
        }
        Json entry{{"name", result.name},
                   {"rule", result.rule},
                   {"result", words.at(status)},
                   {"schedules", result.schedules}};
        if (result.status == CaseStatus::skipped) {
            entry["reason"] = result.skip_reason;
        }
        for (const Reported& reported : result.findings) {
            entry["findings"].push_back(to_json(reported, symbols));
        }
        cases.push_back(entry);
    }
    document["cases"] = cases;
}

Json to_json(const BenchResults& results) {
    Json bench{{"driver", results.driver}, {"busy", results.was_busy}};
    for (const char* list : {"traffic", "control", "locks", "skipped"}) {
        bench[list] = Json::array();
    }
    for (const BenchResults::Row& row : results.traffic) {
        bench["traffic"].push_back({{"name", row.benchmark},
                                    {"bytes", row.bytes},
                                    {"median_ns", row.median_ns},
                                    {"p25_ns", row.p25_ns},
                                    {"p75_ns", row.p75_ns},
                                    {"p99_ns", row.p99_ns},
                                    {"least_messages_per_second", row.least_per_second},
                                    {"most_messages_per_second", row.most_per_second},
                                    {"messages_per_second", row.per_second},
                                    {"bytes_per_second", row.per_second * row.bytes}});
    }
    for (const BenchResults::Row& row : results.control) {
        bench["control"].push_back({{"name", row.benchmark},
                                    {"verb", row.verb},
                                    {"median_ns", row.median_ns},
                                    {"p25_ns", row.p25_ns},
                                    {"p75_ns", row.p75_ns},
                                    {"p99_ns", row.p99_ns}});
    }
    for (const kernel::LockTime& lock : results.locks) {
        bench["locks"].push_back({{"class", lock.name},
                                  {"acquisitions", lock.acquisitions},
                                  {"contentions", lock.contentions},
                                  {"wait_ns", lock.wait_ns},
                                  {"longest_wait_ns", lock.longest_wait_ns},
                                  {"hold_ns", lock.hold_ns},
                                  {"longest_hold_ns", lock.longest_hold_ns}});
    }
    for (const BenchResults::Skip& skip : results.skipped) {
        bench["skipped"].push_back({{"name", skip.benchmark}, {"reason", skip.reason}});
    }
    if (!results.failed.empty()) {
        bench["failed"] = results.failed;
    }
    return bench;
}

}  // namespace

std::string json_report(const Verdict& verdict, Symbols* symbols) {
    Json document{{"version", report_version}, {"schedules", verdict.schedules}, {"seconds", verdict.seconds}};
    Json& findings = document["findings"] = Json::array();
    for (const Reported& reported : verdict.findings) {
        Json& entry = findings.emplace_back(to_json(reported, *symbols));
        if (verdict.is_of_model && entry.contains("confirmed")) {
            entry["confirmed"] = false;
        }
    }
    if (!verdict.core.empty()) {
        document["core"] = verdict.core;
    }
    if (!verdict.driver.empty()) {
        add_cases(document, verdict, *symbols);
    }
    if (verdict.is_comparison || !verdict.existing.empty()) {
        document["existing"] = to_json(verdict.existing);
    }
    if (verdict.is_comparison) {
        document["fixed"] = to_json(verdict.fixed);
        Json& unreached = document["unreached"] = Json::array();
        for (const auto& [file, line] : verdict.unreached) {
            unreached.push_back(file + ":" + std::to_string(line));
        }
    }
    if (verdict.bench) {
        document["bench"] = to_json(*verdict.bench);
    }
    if (verdict.faults) {
        document["faults"] = *verdict.faults;
    }
    if (verdict.exhaustive) {
        document["exhaustive"] = true;
    }
    if (verdict.covered_preemptions) {
        document["covered_preemptions"] = *verdict.covered_preemptions;
    }
    if (!verdict.bounds.empty()) {
        document["bounds"] = verdict.bounds;
    }
    if (!verdict.incomplete.empty()) {
        document["incomplete"] = verdict.incomplete;
    }
    if (verdict.interrupted) {
        document["interrupted"] = true;
    }
    if (verdict.suppressed != 0) {
        document["suppressed"] = verdict.suppressed;
    }
    if (verdict.reproduced) {
        document["reproduced"] = *verdict.reproduced;
    }
    if (const auto& report = verdict.report) {
        document["report"] = {{"kind", kind_of(*report)},
                              {"locks", report->locks},
                              {"verdict", outcome_of(verdict)},
                              {"doubts", report->doubts},
                              {"assumptions", report->assumptions},
                              {"claim", report->claim},
                              {"steps", report->steps},
                              {"count", report->report_count}};
        if (!verdict.report_module.empty()) {
            document["report"]["module"] = verdict.report_module;
        }
        if (report->is_dump) {
            document["report"]["missing"] = report->missing;
        }
        for (const reader::BlockedTask& task : report->tasks) {
            document["report"]["tasks"].push_back({{"name", task.name},
                                                   {"pid", task.pid},
                                                   {"function", task.function},
                                                   {"waits_for", task.waits_for},
                                                   {"holds", task.holds},
                                                   {"blocked_by", task.blocked_by},
                                                   {"role", task.is_cause ? "cause" : "victim"}});
        }
    }
    if (verdict.logged) {
        Json& log = document["log"] = Json::array();
        for (const LogLine& line : verdict.logged->log) {
            log.push_back(line.text);
        }
    }
    if (!verdict.answer.empty()) {
        document["answer"] = verdict.answer;
    }
    if (!verdict.notes.empty()) {
        document["notes"] = verdict.notes;
    }
    if (!verdict.error.empty()) {
        document["error"] = verdict.error;
    }
    return print(document);
}

std::string json_new_driver(const std::string& folder, const std::vector<std::string>& files) {
    return print({{"version", report_version}, {"findings", Json::array()}, {"folder", folder}, {"files", files}});
}

std::string json_catalog() {
    Json document{{"version", report_version}, {"findings", Json::array()}};
    for (const Scenario& scenario : scenarios()) {
        document["scenarios"].push_back({{"name", scenario.name}, {"summary", scenario.summary}});
    }
    for (const drivers::Profile& profile : builtin_profiles()) {
        document["devices"].push_back({{"name", profile.name}, {"summary", profile.summary}});
    }
    for (const NamedFix& fix : all_fixes()) {
        document["fixes"].push_back({{"name", fix.name}, {"summary", fix.summary}});
    }
    return print(document);
}

}  // namespace verbsim::sim
