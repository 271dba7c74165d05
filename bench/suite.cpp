// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bench/suite.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "sim/support/strings.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

/// The report takes the median.
int repetitions() {
    return quick() ? 1 : 3;
}

int limit_seconds() {
    return quick() ? 60 : 600;
}

pid_t start_program(const Words& command, int output) {
    std::vector<char*> arguments;
    for (const std::string& word : command) {
        arguments.push_back(const_cast<char*>(word.c_str()));
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, scratch_path("").c_str());
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::runtime_error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
    }
    return pid;
}

benchmark::internal::Benchmark* add_guarded(const std::string& name, std::function<void(benchmark::State&)> body) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it.
    return benchmark::RegisterBenchmark(name.c_str(), [body = std::move(body)](benchmark::State& state) {
        try {
            body(state);
        } catch (const Skipped& reason) {
            state.SkipWithError(fmt::format("skipped: {}", reason.what()).c_str());
        } catch (const std::exception& error) {
            state.SkipWithError(error.what());
        }
        if (state.error_occurred()) {
            state.KeepRunning();
        }
    });
}

}  // namespace

bool quick() {
    return std::getenv("VERBSIM_BENCH_QUICK") != nullptr;
}

std::string source_path(std::string_view path) {
    return fs::path(VERBSIM_SOURCE_DIR) / path;
}

std::string scratch_path(std::string_view path) {
    const fs::path folder = fs::path(VERBSIM_BUILD_DIR) / "bench/scratch";
    fs::create_directories(folder);
    return folder / path;
}

std::string shared_path(std::string_view path) {
    const char* elsewhere = std::getenv("VERBSIM_SHARED");
    const fs::path root =
        elsewhere != nullptr ? fs::absolute(elsewhere) : fs::path(VERBSIM_SOURCE_DIR).parent_path() / "shared";
    if (!fs::exists(root / path)) {
        throw Skipped(fmt::format("no shared/{} beside the checkout or in $VERBSIM_SHARED", path));
    }
    return root / path;
}

std::string source_tree() {
    if (quick()) {
        throw Skipped("it compiles Linux's code, which a quick run does not");
    }
    if (const char* named = std::getenv("VERBSIM_LINUX")) {
        return fs::absolute(named);
    }
    const std::string output = run_program({shared_path("reference/linux-tree"), "6.12"}).output;
    const std::size_t start = output.rfind('\n', output.size() - 2) + 1;
    return output.substr(start, output.size() - 1 - start);
}

std::string linux_tree() {
    const auto variable = [](const char* name, const fs::path& otherwise) {
        const char* value = std::getenv(name);
        return value != nullptr ? fs::path(value) : otherwise;
    };
    const fs::path cache = variable("XDG_CACHE_HOME", variable("HOME", "/") / ".cache");
    const fs::path tree = variable("LINUX_VM_CACHE", cache / "linux-vm") / "linux-source-6.12";
    if (!fs::exists(tree / "arch/x86/boot/bzImage")) {
        throw Skipped("the reference kernel is not built; shared/reference/linux-vm --tree builds it");
    }
    return tree;
}

std::string linux_vm() {
    linux_tree();
    return shared_path("reference/linux-vm");
}

double Finished::number_after(std::string_view label) const {
    const std::size_t found = output.find(label);
    if (found == std::string::npos) {
        throw std::runtime_error(fmt::format("there is no '{}' in:\n{}", label, output));
    }
    return std::stod(output.substr(found + label.size()));
}

Finished run_program(const Words& command, int status) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    const auto start = std::chrono::steady_clock::now();
    const pid_t pid = start_program(command, ends[1]);
    close(ends[1]);
    std::string output;
    std::array<char, 4096> buffer{};
    pollfd readable{ends[0], POLLIN, 0};
    for (ssize_t count = 1; count > 0;) {
        if (poll(&readable, 1, (limit_seconds() + 1) * 1000) == 0) {
            output += "(killed after a long silence)";
            kill(pid, SIGKILL);
            break;
        }
        count = read(ends[0], buffer.data(), buffer.size());
        output.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    close(ends[0]);
    int end = 0;
    rusage usage{};
    wait4(pid, &end, 0, &usage);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (!WIFEXITED(end) || (WEXITSTATUS(end) != status && (status != any_verdict || WEXITSTATUS(end) > 1))) {
        throw std::runtime_error(
            fmt::format("{} did not end with status {}:\n{}", sim::join(command, " "), status, output));
    }
    const auto seconds = [](timeval time) {
        return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    return {output, elapsed.count(), 0, seconds(usage.ru_utime) + seconds(usage.ru_stime)};
}

std::string verbsim_path() {
    return VERBSIM_BUILD_DIR "/bin/verbsim";
}

Finished run_verbsim(Words arguments, int status) {
    // A child's peak memory starts at its parent's, so a small program has to stand between.
    arguments.insert(arguments.begin(), {"time", "--quiet", "--format=peak_kibibytes=%M", "timeout", "--foreground",
                                         std::to_string(limit_seconds()), verbsim_path()});
    Finished run = run_program(arguments, status);
    run.peak_megabytes = run.number_after("peak_kibibytes=") * 1024 / 1e6;
    return run;
}

void time_module(benchmark::State& state, std::string_view module, const Words& options) {
    Words command{"run",     source_path("bench/modules/").append(module),  "--engine", "threaded",
                  "--param", fmt::format("rounds={}", state.max_iterations)};
    command.insert(command.end(), options.begin(), options.end());
    while (state.KeepRunningBatch(state.max_iterations)) {
        state.SetIterationTime(run_verbsim(command).number_after("elapsed_ns=") * 1e-9);
    }
}

benchmark::internal::Benchmark* add_loop(const std::string& name, std::function<void(benchmark::State&)> body) {
    return add_guarded(name, std::move(body))->Repetitions(repetitions())->UseRealTime();
}

benchmark::internal::Benchmark* add_timed(const std::string& name, std::function<void(benchmark::State&)> body) {
    return add_guarded(name, std::move(body))->Repetitions(repetitions())->UseManualTime();
}

benchmark::internal::Benchmark* add_once(const std::string& name, std::function<void(benchmark::State&)> body) {
    const auto once = [body = std::move(body)](benchmark::State& state) {
        while (state.KeepRunning()) {
            body(state);
        }
    };
    return add_guarded(name, once)->Iterations(1)->UseRealTime();
}

}  // namespace verbsim::bench

BENCHMARK_MAIN();
