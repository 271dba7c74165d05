// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/commands.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/text.hpp"
#include "sim/commands/debugger.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/commands/progress.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/nearby.hpp"
#include "sim/search/search.hpp"
#include "sim/session/schedule_store.hpp"
#include "sim/session/typical_walk.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {
namespace {

/// What a claim to have covered schedules leaves out.
std::vector<std::string> bounds_of(const SearchResult& result, const Setup& setup) {
    std::vector<std::string> bounds{
        setup.reorders ? "stores take effect in the order in which they run, and a load misses one at most once"
                       : "memory is sequentially consistent",
        "CPUs that no task has used are alike"};
    if (!setup.race_timeouts) {
        bounds.emplace_back("no time-out beats a device or the core");
        bounds.emplace_back("a long sleep outside exit and polling loops outlasts whatever can run");
        bounds.emplace_back("no task stalls for 30 seconds right after it sets a timer");
    }
    if (result.bounds.early_alarms) {
        bounds.push_back(fmt::format("at most {} alarms of any kind ring early", engine::most_early_alarms));
    }
    if (result.bounds.timeouts) {
        bounds.push_back(fmt::format("time-outs come early at most {} times", engine::most_holds));
    }
    if (result.bounds.stay) {
        bounds.push_back(fmt::format("the modules stay loaded for at most {} steps or {} timer events",
                                     engine::long_stay_steps, engine::long_stay_steps / engine::stay_steps_per_alarm));
    }
    return bounds;
}

/// Says how much of all schedules a search has covered.
void state_coverage(Verdict& verdict, const SearchResult& result, const SearchOptions& options, const Setup& setup) {
    if (result.schedules == 0 && !verdict.interrupted) {
        verdict.incomplete.emplace_back(
            options.shard == 0  ? "No schedule was run. Give --schedules a number above 0."
            : result.exhaustive ? "This shard has no schedule to run: there is only one, and shard 1 runs it."
                                : "This shard has no schedule to run. Raise --schedules, or use fewer shards.");
    }
    if (!verdict.incomplete.empty()) {
        return;
    }
    verdict.exhaustive = result.exhaustive;
    verdict.exhaustive_within_bounds = result.finished && !result.exhaustive;
    verdict.covered_preemptions = result.covered_preemptions;
    if (options.strategy != StrategyName::exhaustive) {
        return;
    }
    if (result.finished || result.covered_preemptions) {
        verdict.bounds = bounds_of(result, setup);
    }
    if (!result.finished && !result.stopped && !verdict.interrupted) {
        verdict.notes.emplace_back(
            result.schedules == options.schedules
                ? "The exhaustive search is not finished; raise --schedules or lower --preemptions."
                : "That is not everything: the module draws random numbers, has tasks that spin at once, or runs too "
                  "long.");
    }
}

Verdict verdict_on(const std::shared_ptr<const Recording>& recording, double seconds, const KnownFindings& known,
                   Session& session) {
    Verdict verdict{.schedules = 1, .seconds = seconds, .logged = recording};
    for (std::size_t position = 0; position < recording->findings.size(); ++position) {
        if (const Finding& finding = recording->findings[position]; known.match(finding)) {
            verdict.suppressed += known.note_if_existing(finding, verdict.existing) ? 0 : 1;
        } else {
            verdict.findings.push_back({recording, position});
        }
    }
    relate(verdict.findings, session.symbols());
    verdict.incomplete = recording->gaps.sentences();
    note_if_cut_short(verdict, recording->gaps);
    return verdict;
}

}  // namespace

Verdict search_and_record(const Request& request, SearchOptions options, SessionSlot& slot,
                          const std::function<bool(Kind)>& skips) {
    KnownFindings known(request);
    Session& session = slot.emplace(request.setup);
    known.use_for(session);
    options.is_suppressed = [&](const Finding& finding) { return known.match(finding); };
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
                    .interrupted = interrupted(),
                    .incomplete = result.gaps.sentences()};
    state_coverage(verdict, result, options, session.setup());
    if (skips) {
        std::erase_if(result.hits, [&](const Hit& hit) { return skips(hit.kind); });
    }
    known.account_for(result.hits, verdict);
    verdict.findings = record_hits(session, result.hits);
    note_if_cut_short(verdict, result.gaps);
    relate(verdict.findings, session.symbols());
    save_schedules(verdict, session, request.out);
    return verdict;
}

Verdict run_command(const Request& request, SessionSlot& slot) {
    KnownFindings known(request);
    Session& session = slot.emplace(request.setup);
    known.use_for(session);
    const std::uint64_t seed = mix(request.search.seed, 0);
    TypicalWalk strategy;
    const Stopwatch stopwatch;
    const auto recording = session.record(strategy, seed);
    Verdict verdict = verdict_on(recording, stopwatch.seconds(), known, session);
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
    KnownFindings known(request);
    const ScheduleFile file = open_schedule(path, request.setup.linux_tree, slot);
    Session& session = *slot;
    known.use_for(session);
    if (request.gdb) {
        enter_debugger(path, session.core());
    }
    const Stopwatch stopwatch;
    Schedule schedule = bind_schedule(file, session);
    const auto has_them = [&](const std::vector<Finding>& findings) { return has_recorded_findings(file, findings); };
    SearchResult nearby;
    if (request.gdb) {
        // A trial run would stop at every breakpoint and crash too.
        stop_at_findings(session);
    } else if (const Session::Outcome outcome = session.rerun(schedule);
               !has_them(outcome.findings) && !outcome.gaps.met_limit) {
        nearby = search_near(session, schedule, has_them);
        schedule = nearby.accepted.value_or(schedule);
    }
    const auto recording = session.record(schedule);
    // The finding for which `fuzz` or `check` saved it may be a known bug, or look like one.
    if (const auto leading = leading_findings(recording->findings);
        !leading.empty() && runs_workloads(session) && known.match(leading.back()) &&
        (!does_no_damage(leading.back()) ||
         std::ranges::all_of(leading, [&](const Finding& finding) { return known.match(finding); }))) {
        known.show_linux_bugs();
    }
    Verdict verdict = verdict_on(recording, stopwatch.seconds(), known, session);
    for (Reported& entry : verdict.findings) {
        entry.replay = path;
    }
    verdict.schedules += nearby.schedules;
    verdict.reproduced = has_them(recording->findings) && file.findings.empty() == recording->findings.empty();
    if (!*verdict.reproduced) {
        verdict.notes.emplace_back(nearby.schedules == 0
                                       ? "It did not end as recorded."
                                       : "It did not end as recorded, and a search near it did not show its findings.");
    } else if (nearby.accepted) {
        verdict.notes.emplace_back(
            "The recorded steps no longer fit, so replay searched near them. This schedule has the recorded findings.");
    } else {
        verdict.notes.emplace_back(ends_as_recorded(file, *recording)
                                       ? "It ended as recorded."
                                       : "It has the recorded findings, though not every step went as recorded.");
    }
    if (*verdict.reproduced) {
        // The findings are all that a replay claims.
        verdict.incomplete.clear();
    }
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
