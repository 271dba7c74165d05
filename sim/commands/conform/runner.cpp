// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/conform/runner.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "sim/commands/findings.hpp"
#include "sim/search/search.hpp"
#include "sim/search/shrink.hpp"
#include "sim/search/strategies/random_walk.hpp"
#include "sim/session/schedule_store.hpp"

namespace verbsim::sim {
namespace {

/// For a case that is not explored, after the schedule with no preemption.
constexpr std::uint64_t random_schedules = 2;
/// Shrinking takes about a second, and one fault in a driver can fail every case.
constexpr unsigned most_shrunk = 3;

/// What follows the case's name in its "ok" line; nothing if it has none.
std::optional<std::string> directive_of(const CaseResult& result, const Recording& recording) {
    const std::string lead = "ok 1 " + result.name;
    for (const LogLine& line : recording.log) {
        if (line.text.starts_with(lead)) {
            return line.text.substr(lead.size());
        }
    }
    return std::nullopt;
}

}  // namespace

CaseRunner::CaseRunner(Session& session, SearchOptions options, std::filesystem::path out, bool faults)
    : session_(session), options_(std::move(options)), out_(std::move(out)) {
    options_.ends_search = [](const Finding& /*finding*/) { return true; };
    if (faults) {
        sweep_.emplace(session, options_, FaultSweep::Effort::sample, session.targets().back().image);
    }
}

bool CaseRunner::counts(const Finding& finding) const {
    return !options_.is_suppressed || !options_.is_suppressed(finding);
}

void CaseRunner::run(CaseResult& result, bool known_to_fail) {
    constexpr std::string_view skip_directive = " # SKIP ";
    const auto start = std::chrono::steady_clock::now();
    session_.set_parameter({"conform.only", result.name});
    // With no decisions, no task is preempted: the simplest schedule goes first.
    std::shared_ptr<const Recording> recording = session_.record(Schedule{mix(options_.seed, 0), {}, {}});
    result.schedules = 1;
    gaps_.add(recording->gaps);
    take_findings(result, recording);
    if (result.findings.empty()) {
        const std::optional<std::string> directive = directive_of(result, *recording);
        if (!recording->gaps.failures.empty()) {
            result.status = CaseStatus::skipped;
            result.skip_reason = "it has no verdict";
            return;
        }
        if (!directive && recording->findings.empty()) {
            throw InputError("the case {} gave no result", result.name);
        }
        if (directive && directive->starts_with(skip_directive)) {
            result.status = CaseStatus::skipped;
            result.skip_reason = directive->substr(skip_directive.size());
            return;
        }
    }
    const bool goes_on = result.findings.empty() && !result.is_long;
    std::optional<Schedule> schedule = goes_on ? find_failure(result) : std::nullopt;
    if (!schedule && goes_on && sweep_ && !known_to_fail) {
        schedule = first_failure(result, sweep_->run());
    }
    if (schedule) {
        recording = session_.record(*schedule);
        take_findings(result, recording);
        if (result.findings.empty()) {
            refuse_nondeterminism();
        }
    }

    if (result.findings.empty()) {
        result.status = known_to_fail ? CaseStatus::unexpected_pass : CaseStatus::passed;
    } else {
        result.status = known_to_fail ? CaseStatus::known_failure : CaseStatus::failed;
    }
    if (result.status == CaseStatus::failed) {
        std::set<std::filesystem::path> saved;
        const std::filesystem::path path =
            ScheduleFolder(out_, session_, saved).save("conform-" + result.name, *recording);
        for (Reported& entry : result.findings) {
            entry.replay = path;
        }
    }
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Schedule CaseRunner::simplified(const Schedule& schedule, FindingKey key) {
    if (shrunk_++ >= most_shrunk) {
        return schedule;
    }
    // The shorter one may come to the same place by calls that are suppressed.
    const Schedule shorter = shrink(session_, schedule, key);
    const auto is_counted = [this](const Finding& finding) { return counts(finding); };
    return std::ranges::any_of(session_.record(shorter)->findings, is_counted) ? shorter : schedule;
}

std::optional<Schedule> CaseRunner::first_failure(CaseResult& result, const SearchResult& found) {
    if (found.nondeterministic) {
        refuse_nondeterminism();
    }
    result.schedules += found.schedules;
    gaps_.add(found.gaps);
    on_hits(found.hits);
    for (const Hit& hit : found.hits) {
        if (!hit.suppressed) {
            return simplified(hit.schedule, hit.key);
        }
    }
    return std::nullopt;
}

std::optional<Schedule> CaseRunner::find_failure(CaseResult& result) {
    if (result.explored) {
        return first_failure(result, search(session_, options_));
    }
    RandomWalk strategy;
    for (std::uint64_t number = 1; number <= random_schedules; ++number) {
        const std::uint64_t seed = mix(options_.seed, number);
        const Session::Outcome outcome = session_.run(strategy, seed, false);
        ++result.schedules;
        gaps_.add(outcome.gaps);
        for (const Finding& finding : outcome.findings) {
            if (counts(finding)) {
                return simplified({seed, {}, outcome.result.decisions()}, key_of(finding));
            }
        }
    }
    return std::nullopt;
}

void CaseRunner::take_findings(CaseResult& result, const std::shared_ptr<const Recording>& recording) {
    for (std::size_t position = 0; position < recording->findings.size(); ++position) {
        if (counts(recording->findings[position])) {
            result.findings.push_back({recording, position});
        }
    }
    relate(result.findings, session_.symbols());
}

}  // namespace verbsim::sim
