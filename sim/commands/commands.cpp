// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/commands.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/debugger.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/progress.hpp"
#include "sim/commands/repro_report.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/search.hpp"
#include "sim/search/suppressions.hpp"
#include "sim/session/schedule_file.hpp"
#include "sim/session/typical_walk.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/suggest.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

Suppressions read_suppressions(const Request& request) {
    Suppressions suppressions;
    for (const std::string& file : request.suppression_files) {
        suppressions.add_file(file);
    }
    return suppressions;
}

void note_init_failure(Verdict& verdict, const Session& session) {
    if (const InitFailure& failure = session.init_failure(); failure.target != nullptr) {
        const char* name = strerrorname_np(-failure.error);
        verdict.notes.push_back(fmt::format("{} failed to load: its init function returned {}{}.", failure.target->name,
                                            failure.error, name != nullptr ? fmt::format(" (-{})", name) : ""));
    }
}

Verdict verdict_on(const std::shared_ptr<const Recording>& recording, double seconds, const Suppressions& suppressions,
                   Session& session) {
    Verdict verdict{.schedules = 1, .seconds = seconds, .logged = recording};
    for (std::size_t position = 0; position < recording->findings.size(); ++position) {
        if (suppressions.match(recording->findings[position], session.symbols())) {
            ++verdict.suppressed;
        } else {
            verdict.findings.push_back({recording, position});
        }
    }
    relate(verdict.findings, session.symbols());
    note_init_failure(verdict, session);
    return verdict;
}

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

/// A question is reproduced if its run finds what the answer says, and nothing else.
Verdict answer_question(const Scenario& scenario, Verdict verdict) {
    std::vector<Kind> found;
    found.reserve(verdict.findings.size());
    for (const Reported& entry : verdict.findings) {
        found.push_back(entry.finding().kind);
    }
    verdict.introduction = fmt::format("{}: {}", scenario.name, scenario.summary);
    verdict.log_is_table = true;
    verdict.answer.assign(scenario.answer.begin(), scenario.answer.end());
    verdict.reproduced = found == scenario.expected;
    if (!*verdict.reproduced) {
        verdict.notes.emplace_back(found.empty()
                                       ? "Not reproduced: nothing goes wrong with these devices and fixes."
                                       : "Not reproduced: these are not the findings that the case is about.");
    } else if (!found.empty()) {
        verdict.notes.push_back(fmt::format("Reproduced. `--fix {}` shows it repaired.", scenario.name));
    }
    return verdict;
}

}  // namespace

Verdict search_and_record(const Request& request, SearchOptions options, SessionSlot& slot,
                          const std::function<bool(Kind)>& skips) {
    const Suppressions suppressions = read_suppressions(request);
    Session& session = slot.emplace(request.setup);
    options.is_suppressed = [&](const Finding& finding) { return suppressions.match(finding, session.symbols()); };
    catch_interrupts();
    const Stopwatch stopwatch;
    SearchResult result = [&] {
        ProgressLine progress(std::max<std::uint64_t>(options.schedules / options.shards, 1));
        if (progress.enabled()) {
            options.on_progress = [&](std::uint64_t done, std::size_t found) { progress.update(done, found); };
        }
        return search(session, options);
    }();
    if (result.nondeterministic) {
        refuse_nondeterminism();
    }
    Verdict verdict{.schedules = result.schedules,
                    .seconds = stopwatch.seconds(),
                    .searched = true,
                    .exhaustive = result.exhaustive && options.shard == 0,
                    .covered_preemptions = result.covered_preemptions,
                    .interrupted = interrupted()};
    if (options.strategy == StrategyName::exhaustive && !result.exhaustive && !result.stopped && !verdict.interrupted) {
        verdict.notes.emplace_back(
            result.schedules == options.schedules
                ? "The exhaustive search is not finished; raise --schedules or lower --preemptions."
                : "That is not everything: the module draws random numbers, has tasks that spin at once, or runs too "
                  "long.");
    }
    if (result.exhaustive && options.shard != 0) {
        verdict.notes.emplace_back("There is only one schedule, and shard 1 runs it.");
    }
    note_init_failure(verdict, session);
    if (skips) {
        std::erase_if(result.sightings, [&](const Sighting& sighting) { return skips(sighting.kind); });
    }
    verdict.findings = record_sightings(session, result.sightings);
    verdict.suppressed = result.sightings.size() - verdict.findings.size();
    relate(verdict.findings, session.symbols());
    save_schedules(verdict, session, request.out);
    return verdict;
}

Verdict run_command(const Request& request, SessionSlot& slot) {
    const Suppressions suppressions = read_suppressions(request);
    Session& session = slot.emplace(request.setup);
    const std::uint64_t seed = mix(request.search.seed, 0);
    TypicalWalk strategy;
    const Stopwatch stopwatch;
    const auto recording = session.record(strategy, seed);
    Verdict verdict = verdict_on(recording, stopwatch.seconds(), suppressions, session);
    if (!request.setup.threaded) {
        save_schedules(verdict, session, request.out);
    }
    return verdict;
}

Verdict explore_command(const Request& request, SessionSlot& slot) {
    SearchOptions options = request.search;
    if (!request.keep_going) {
        options.ends_search = [](const Finding& finding) { return !predicts_hang(finding.kind); };
    }
    return search_and_record(request, options, slot);
}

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
        return answer_question(*scenario, run_command(request, slot));
    }
    if (scenario->expected.empty()) {
        Verdict verdict = explore_command(request, slot);
        verdict.introduction = fmt::format("{}: {}", scenario->name, scenario->summary);
        verdict.reproduced = !verdict.findings.empty();
        if (!*verdict.reproduced) {
            verdict.notes.emplace_back("Not reproduced: nothing goes wrong with these devices.");
        }
        return verdict;
    }
    SearchOptions options = request.search;
    Expectation so_far(scenario->expected);
    // A scenario that only warns is searched to the end, for the hang that it should not have.
    if (!request.keep_going && !std::all_of(scenario->expected.begin(), scenario->expected.end(), predicts_hang)) {
        options.ends_search = [&](const Finding& finding) { return so_far.meet(finding); };
        options.jobs = 1;
    }
    Verdict verdict = search_and_record(request, options, slot);
    Expectation expectation(scenario->expected);
    for (const Reported& entry : verdict.findings) {
        expectation.meet(entry.finding());
    }
    verdict.introduction = fmt::format("{}: {}", scenario->name, scenario->summary);
    verdict.reproduced = expectation.missing().empty();
    verdict.notes.push_back(*verdict.reproduced
                                ? fmt::format("Reproduced. `--fix {}` shows it repaired.", scenario->name)
                                : fmt::format("Not reproduced: {} is missing.", name_of(expectation.missing().back())));
    return verdict;
}

Verdict compile_command(const Request& request) {
    const Session session(request.setup);
    Verdict verdict;
    for (const Target& target : session.targets()) {
        if (target.image >= 0) {
            verdict.notes.push_back(fmt::format("{}: {}", target.name, target.module.binary.string()));
        }
    }
    return verdict;
}

Verdict replay_command(const Request& request, SessionSlot& slot) {
    const std::string& path = request.setup.targets.front();
    const Suppressions suppressions = read_suppressions(request);
    const ScheduleFile file = read_schedule(path);
    Session& session = slot.emplace(file.setup);
    const Schedule schedule = bind_schedule(file, session);
    if (request.gdb) {
        enter_debugger(path);
        stop_at_findings(session);
    }
    const Stopwatch stopwatch;
    const auto recording = session.record(schedule);
    Verdict verdict = verdict_on(recording, stopwatch.seconds(), suppressions, session);
    for (Reported& entry : verdict.findings) {
        entry.replay = path;
    }
    verdict.reproduced = ends_as_recorded(file, *recording);
    verdict.notes.emplace_back(*verdict.reproduced ? "It ended as recorded." : "It did not end as recorded.");
    for (std::size_t index = 0; index < file.modules.size() && !*verdict.reproduced; ++index) {
        const Target& target = session.targets()[index];
        if (target.module.code_digest != file.modules[index].code_digest) {
            verdict.notes.push_back(fmt::format(
                "{} has the same source but was built by another compiler or verbsim; explore it again.", target.name));
        }
    }
    return verdict;
}

}  // namespace verbsim::sim
