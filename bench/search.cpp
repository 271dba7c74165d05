// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The search: its speed, its memory, how it scales, and how soon each strategy finds a bug.
#include "sim/search/search.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "bench/suite.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

int search_repetitions() {
    return quick() ? 1 : 3;
}

/// The first run compiles the module, and the compiler's memory and time would count.
Finished run_warm(Words arguments, const Words& full_size, int status = 0) {
    run_verbsim(arguments, status);
    arguments.insert(arguments.end(), full_size.begin(), full_size.end());
    return run_verbsim(arguments, status);
}

Finished explore(const std::string& target, long schedules, int jobs, Words options = {}) {
    options.insert(options.end(), {"explore", target, "--json", "--jobs", std::to_string(jobs), "--schedules", "1"});
    return run_warm(options, {"--schedules", std::to_string(schedules)});
}

void measure_floor(benchmark::State& state) {
    const std::string source = source_path("bench/baselines/fibers.cpp");
    const std::string program = scratch_path("floor");
    if (!fs::exists(program) || fs::last_write_time(program) < fs::last_write_time(source)) {
        run_program({"g++", "-O2", "-std=c++20", source, "-lboost_context", "-o", program});
    }
    state.counters["rate"] = run_program({program}).number_after("");
}

void measure_search(benchmark::State& state, int jobs) {
    const Finished search =
        explore(source_path("bench/modules/three_threads.c"), (quick() ? 50'000L : 300'000L) * jobs, jobs);
    state.counters["rate"] = search.number_after("\"schedules\":") / search.number_after("\"seconds\":");
}

void measure_long_search(benchmark::State& state) {
    const std::string workload = source_path("bench/modules/three_threads.c");
    state.counters["short"] = explore(workload, 10'000, 1).peak_megabytes;
    state.counters["long"] = explore(workload, quick() ? 200'000 : 10'000'000, 1).peak_megabytes;
}

void measure_iwpm(benchmark::State& state) {
    state.counters["megabytes"] =
        std::max(explore("iwpm-hello", quick() ? 2'000 : 100'000, 1, {"--fix", "all"}).peak_megabytes,
                 run_verbsim({"repro", "iwpm-hello"}).peak_megabytes);
}

/// One whole `run`, with its history. What the smallest size costs is no part of the growth.
void measure_scale(benchmark::State& state, const std::string& module, int count) {
    const Words command{"run", source_path("bench/modules/" + module), "--json", "--param", "count=1"};
    const Finished least = run_warm(command, {});
    const Finished run = run_warm(command, {"--param", "count=" + std::to_string(count)});
    state.counters["time"] = (run.number_after("\"seconds\":") - least.number_after("\"seconds\":")) * 1e6 / count;
    state.counters["memory"] = (run.peak_megabytes - least.peak_megabytes) * 1e3 / count;
}

/// The median over the seeds. A search that finds nothing counts as its whole length.
double schedules_to_first_bug(sim::Session& session, sim::StrategyName strategy, bool only_warns) {
    std::vector<std::uint64_t> counts;
    for (std::uint64_t seed = 1; seed <= (quick() ? 4 : 20); ++seed) {
        sim::SearchOptions options{.seed = seed, .schedules = quick() ? 1'000U : 10'000U, .strategy = strategy};
        options.ends_search = [&](const Finding& finding) { return only_warns || !predicts_hang(finding.kind); };
        counts.push_back(sim::search(session, options).schedules);
    }
    std::sort(counts.begin(), counts.end());
    return static_cast<double>(counts[counts.size() / 2 - 1] + counts[counts.size() / 2]) / 2;
}

void compare_strategies(benchmark::State& state, const std::string& target, bool only_warns) {
    using Name = sim::StrategyName;
    constexpr std::array<std::pair<const char*, Name>, 4> rivals{
        {{"random", Name::random}, {"pct", Name::pct}, {"pos", Name::pos}, {"surw", Name::surw}}};
    sim::Session session({.targets = {target}});
    std::vector<double> medians;
    for (const auto& [name, strategy] : rivals) {
        state.counters[name] = medians.emplace_back(schedules_to_first_bug(session, strategy, only_warns));
    }
    state.counters["best"] = *std::min_element(medians.begin(), medians.end());
    state.counters["portfolio"] = schedules_to_first_bug(session, Name::portfolio, only_warns);
}

void add_first_bugs() {
    try {
        for (const fs::directory_entry& entry : fs::directory_iterator(shared_path("races"))) {
            const fs::path& file = entry.path();
            if (file.extension() == ".c" && !file.stem().string().ends_with("_fixed")) {
                add_once("first_bug/" + file.stem().string(),
                         [file](benchmark::State& state) { compare_strategies(state, file, false); });
            }
        }
    } catch (const Skipped& reason) {
        add_once("first_bug/races", [reason](benchmark::State& /*state*/) { throw Skipped(reason); });
    }
    for (const sim::Scenario& scenario : sim::scenarios()) {
        if (scenario.answer.empty() && !scenario.expected.empty()) {
            add_once("first_bug/" + std::string(scenario.name), [&scenario](benchmark::State& state) {
                compare_strategies(state, std::string(scenario.name),
                                   std::all_of(scenario.expected.begin(), scenario.expected.end(), predicts_hang));
            });
        }
    }
}

[[maybe_unused]] const bool search_registered = [] {
    add_once("search/floor", measure_floor)->Repetitions(search_repetitions());
    for (const int jobs : {1, 2}) {
        add_once("search/jobs_" + std::to_string(jobs), [jobs](benchmark::State& state) {
            measure_search(state, jobs);
        })->Repetitions(search_repetitions());
    }
    add_once("memory/long_search", measure_long_search);
    add_once("memory/iwpm", measure_iwpm);
    for (const auto& size : {std::pair{"tasks", 1'000}, {"tasks", 10'000}, {"classes", 5'000}, {"classes", 50'000}}) {
        add_once("scale/" + std::string(size.first) + "_" + std::to_string(size.second), [size](
                                                                                             benchmark::State& state) {
            measure_scale(state, std::string(size.first) + ".c", size.second);
        })->Repetitions(search_repetitions());
    }
    add_first_bugs();
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
