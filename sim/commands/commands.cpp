// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/commands.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/commands/debugger.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/progress.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/search.hpp"
#include "sim/search/suppressions.hpp"
#include "sim/session/schedule_store.hpp"
#include "sim/session/typical_walk.hpp"
#include "sim/support/interrupt.hpp"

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
    const ScheduleFile file = open_schedule(path, slot);
    Session& session = *slot;
    const Schedule schedule = bind_schedule(file, session);
    if (request.gdb) {
        enter_debugger(path, session.core());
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
