// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// What the benchmarks share. Each gives figures under its name, and targets.toml says which are compared with which.
/// The time of an iteration is the usual figure; any other goes in a counter.
namespace verbsim::bench {

using Words = std::vector<std::string>;

/// `bench/run --quick`: do a tenth of the work or less.
bool quick();
/// For searches that are compared with one another: a virtual core's speed varies from second to second.
inline int search_repetitions() {
    return quick() ? 1 : 9;
}

/// This build's program.
std::string verbsim_path();
/// A path under the checkout.
std::string source_path(std::string_view path);
/// A path in a folder that lasts between runs, for what a benchmark builds or writes.
std::string scratch_path(std::string_view path);
/// A path under the shared material, which is found as the tests find it. Throws Skipped if it is not there.
std::string shared_path(std::string_view path);
/// A Linux 6.12 source tree, from the shared material's script.
std::string source_tree();
/// The reference machine's script and its built kernel tree. Both throw Skipped until that kernel has been built.
std::string linux_vm();
std::string linux_tree();

/// This machine lacks what the benchmark needs. Any other exception is a failure.
struct Skipped : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Finished {
    /// Its stdout and stderr together.
    std::string output;
    double seconds;
    /// Only from `run_verbsim`.
    double peak_megabytes = 0;
    /// With those of the processes that it waited for.
    double cpu_seconds = 0;

    /// The number that follows the first `label` in the output. Throws if there is none.
    [[nodiscard]] double number_after(std::string_view label) const;
    /// Of a search with --json.
    [[nodiscard]] double schedules_per_second() const {
        return number_after("\"schedules\":") / number_after("\"seconds\":");
    }
};

/// In place of a status: 0 or 1.
inline constexpr int any_verdict = -1;

/// Runs a program in the scratch folder. Throws unless it ends with `status`.
Finished run_program(const Words& command, int status = 0);
Finished run_verbsim(Words arguments, int status = 0);

/// Times the loop of a kernel module in bench/modules/ on real threads. The module takes a parameter `rounds` and logs
/// "elapsed_ns=N". `options` go to `verbsim run`.
void time_module(benchmark::State& state, std::string_view module, const Words& options);

/// These register a benchmark, and turn its exceptions into skips and failures. The first is for a loop over `state`,
/// the second for one that sets its own time, as `time_module` does. The last runs `body` just once, with no loop.
benchmark::internal::Benchmark* add_loop(const std::string& name, std::function<void(benchmark::State&)> body);
benchmark::internal::Benchmark* add_timed(const std::string& name, std::function<void(benchmark::State&)> body);
benchmark::internal::Benchmark* add_once(const std::string& name, std::function<void(benchmark::State&)> body);

}  // namespace verbsim::bench
