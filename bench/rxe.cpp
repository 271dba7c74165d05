// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Linux's rxe on the built-in core: how fast a search is, and how soon it finds rxe's races. And the release beside it.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* released_commit = "7e19024";

/// Gives the CPU-minutes of the build that a new user's first command does.
double build_afresh(const std::string& commit, const std::string& folder) {
    if (quick()) {
        throw Skipped("it builds verbsim, which a quick run does not");
    }
    fs::remove_all(folder);
    fs::create_directories(folder);
    try {
        run_program({"sh", "-c", R"(git -C "$0" archive "$1" | tar -xC "$2" && test -x "$2/verbsim")", source_path(""),
                     commit, folder});
    } catch (const std::runtime_error&) {
        throw Skipped("it needs a git checkout with the commit " + commit);
    }
    return run_program({folder + "/verbsim", "--version"}).cpu_seconds / 60;
}

/// The release is built once, and kept with the time that it took.
double release_minutes() {
    const std::string record = scratch_path("release.minutes");
    double minutes = 0;
    if (!(std::ifstream(record) >> minutes)) {
        minutes = build_afresh(released_commit, scratch_path("release"));
        std::ofstream(record) << minutes;
    }
    return minutes;
}

std::string released_program() {
    release_minutes();
    return scratch_path("release/build/bin/verbsim");
}

/// teardown.c includes headers from a copy of rxe beside it.
Words teardown_search(const std::string& program, const fs::path& checkout, const Words& options) {
    const fs::path folder = scratch_path(program == verbsim_path() ? "teardown" : "released-teardown");
    const fs::path rxe = fs::path(source_tree()) / "drivers/infiniband/sw/rxe";
    fs::create_directories(folder);
    fs::copy(rxe, folder / "rxe", fs::copy_options::update_existing | fs::copy_options::recursive);
    for (const char* file : {"teardown.c", "ends.h"}) {
        fs::copy(checkout / "tests/linux" / file, folder / file, fs::copy_options::update_existing);
    }
    Words command{program, "explore", folder / "teardown.c", "--device", folder / "rxe", "--jobs", "1", "--json"};
    command.insert(command.end(), options.begin(), options.end());
    return command;
}

void measure_teardown(benchmark::State& state, const std::string& program, const fs::path& checkout,
                      Words options = {}) {
    run_program(teardown_search(program, checkout, {"--schedules", "1"}), any_verdict);
    options.insert(options.end(), {"--schedules", "5000", "--keep-going", "--suppressions",
                                   checkout / "tests/linux/rxe.suppressions"});
    state.counters["rate"] =
        run_program(teardown_search(program, checkout, options), any_verdict).schedules_per_second();
}

/// The median over five seeds. A search that finds nothing counts as its whole length.
double seconds_to_first_bug(const std::string& path, const std::string& strategy) {
    std::vector<double> times;
    for (const char* seed : {"1", "2", "3", "4", "5"}) {
        Words options{"--param", "path=" + path, "--strategy", strategy, "--seed", seed, "--schedules", "20000"};
        if (path == "multicast" || path == "mw") {
            // The other two paths' bugs can be met on any.
            options.insert(options.end(), {"--suppressions", source_path("tests/linux/rxe.suppressions")});
        }
        times.push_back(run_program(teardown_search(verbsim_path(), source_path(""), options), any_verdict)
                            .number_after("\"seconds\":"));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

[[maybe_unused]] const bool rxe_registered = [] {
    add_once("rxe/search", [](benchmark::State& state) {
        measure_teardown(state, verbsim_path(), source_path(""));
    })->Repetitions(search_repetitions());
    add_once("rxe/search_sc", [](benchmark::State& state) {
        measure_teardown(state, verbsim_path(), source_path(""), {"--memory-model", "sc"});
    })->Repetitions(search_repetitions());
    add_once("release/rxe_search", [](benchmark::State& state) {
        measure_teardown(state, released_program(), scratch_path("release"));
    })->Repetitions(search_repetitions());
    add_once("release/search", [](benchmark::State& state) {
        state.counters["rate"] =
            run_program({released_program(), "explore", source_path("bench/modules/three_threads.c"), "--jobs", "1",
                         "--json", "--schedules", "300000"})
                .schedules_per_second();
    })->Repetitions(search_repetitions());
    add_once("first_command/release", [](benchmark::State& state) { state.counters["minutes"] = release_minutes(); });
    add_once("first_command/now",
             [](benchmark::State& state) { state.counters["minutes"] = build_afresh("HEAD", scratch_path("fresh")); });
    for (const std::string path : {"destroy", "unplug", "multicast", "mw"}) {
        add_once("first_bug/" + path, [path](benchmark::State& state) {
            for (const char* strategy : {"random", "portfolio"}) {
                state.counters[strategy] = seconds_to_first_bug(path, strategy);
            }
        });
    }
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
