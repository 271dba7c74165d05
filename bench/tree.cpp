// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// --linux: the first build of a tree, the time from an edit to a verdict, and a search's speed and memory.
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

/// The tree as links to its files, so that one can be edited.
fs::path editable_tree() {
    const std::string tree = source_tree();
    fs::path copy = scratch_path("linux");
    if (!fs::exists(copy)) {
        fs::remove_all(scratch_path("linux.part"));
        run_program({"cp", "-as", tree + "/.", scratch_path("linux.part")});
        fs::rename(scratch_path("linux.part"), copy);
    }
    return copy;
}

std::string own_module() {
    return source_path("bench/modules/connection.c");
}

Words connect_on_tree(const std::string& command, const std::string& module = own_module()) {
    return {command, module, "--linux", editable_tree(), "--device", "rxe"};
}

void measure_first_build(benchmark::State& state) {
    const std::string cache = scratch_path("empty-cache");
    Words command = connect_on_tree("compile");
    command.insert(command.begin(), {"env", "VERBSIM_CACHE=" + cache, verbsim_path()});
    fs::remove_all(cache);
    state.counters["minutes"] = run_program(command).cpu_seconds / 60;
    fs::remove_all(cache);
}

void measure_tree_edit(benchmark::State& state) {
    const Words command = connect_on_tree("run");
    const fs::path file = editable_tree() / "drivers/infiniband/core/cma.c";
    const fs::path original = file.string() + ".orig";
    if (!fs::exists(original)) {
        fs::rename(file, original);
    }
    const auto save = [&](const std::string& addition) {
        std::ofstream(file) << std::ifstream(original).rdbuf() << addition;
    };
    save("");
    run_verbsim(command);
    run_verbsim(command);
    state.counters["unchanged"] = run_verbsim(command).seconds;
    save(fmt::format("long cma_edited = {};\n", std::chrono::system_clock::now().time_since_epoch().count()));
    state.counters["seconds"] = run_verbsim(command).seconds;
    save("");
}

void measure_connect_search(benchmark::State& state, Words command, int schedules) {
    command.insert(command.end(), {"--json", "--jobs", "1", "--schedules", "1"});
    run_verbsim(command);
    command.back() = std::to_string(schedules);
    const Finished search = run_verbsim(command);
    state.counters["rate"] = search.schedules_per_second();
    state.counters["megabytes"] = search.peak_megabytes;
}

void measure_fuzz(benchmark::State& state) {
    state.counters["rate"] =
        run_verbsim({"fuzz", "--linux", editable_tree(), "--jobs", "1", "--seconds", "15", "--json"}, any_verdict)
            .schedules_per_second();
}

[[maybe_unused]] const bool tree_registered = [] {
    add_once("tree/first_build", measure_first_build);
    add_once("tree/edit", measure_tree_edit)->Repetitions(quick() ? 1 : 3);
    add_once("tree/search", [](benchmark::State& state) {
        measure_connect_search(state, connect_on_tree("explore"), 2'000);
    })->Repetitions(3);
    add_once("tree/fuzz", measure_fuzz);
    add_once("tree/builtin_search", [](benchmark::State& state) {
        measure_connect_search(state, {"explore", own_module(), "--device", "roce"}, quick() ? 2'000 : 20'000);
    })->Repetitions(quick() ? 1 : 3);
    add_once("tree/shared_search", [](benchmark::State& state) {
        measure_connect_search(state, connect_on_tree("explore", shared_path("workloads/connect.c")), 2'000);
    })->Repetitions(3);
    add_once("tree/shared_builtin_search", [](benchmark::State& state) {
        measure_connect_search(state, {"explore", shared_path("workloads/connect.c"), "--device", "roce"},
                               quick() ? 2'000 : 20'000);
    })->Repetitions(quick() ? 1 : 3);
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
