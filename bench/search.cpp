// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The search: its speed, its memory, and how it scales.
#include <algorithm>
#include <filesystem>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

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

void measure_search(benchmark::State& state, int jobs, const Words& options = {}) {
    const Finished search =
        explore(source_path("bench/modules/three_threads.c"), (quick() ? 50'000L : 300'000L) * jobs, jobs, options);
    state.counters["rate"] = search.schedules_per_second();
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

[[maybe_unused]] const bool search_registered = [] {
    add_once("search/floor", measure_floor)->Repetitions(search_repetitions());
    for (const int jobs : {1, 2}) {
        add_once("search/jobs_" + std::to_string(jobs), [jobs](benchmark::State& state) {
            measure_search(state, jobs);
        })->Repetitions(search_repetitions());
    }
    add_once("search/sc", [](benchmark::State& state) {
        measure_search(state, 1, {"--memory-model", "sc"});
    })->Repetitions(search_repetitions());
    add_once("memory/long_search", measure_long_search);
    add_once("memory/iwpm", measure_iwpm);
    for (const auto& size : {std::pair{"tasks", 1'000},
                             {"tasks", 10'000},
                             {"work", 10'000},
                             {"work", 100'000},
                             {"classes", 5'000},
                             {"classes", 50'000}}) {
        add_once("scale/" + std::string(size.first) + "_" + std::to_string(size.second), [size](
                                                                                             benchmark::State& state) {
            measure_scale(state, std::string(size.first) + ".c", size.second);
        })->Repetitions(quick() ? 1 : 3);
    }
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
