// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The mock device's data path, from a module and from perftest, beside what the host needs for as much.
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>
#include <sstream>
#include <system_error>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

constexpr std::size_t message_bytes = std::size_t{64} << 10U;

struct alignas(4096) MessageBuffer : std::array<char, message_bytes> {};

/// In nanoseconds.
template <class Work>
double time_of_each(int rounds, Work work) {
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
        work();
    }
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / rounds;
}

int scaled(int rounds) {
    return quick() ? rounds / 10 : rounds;
}

/// A child that sends back each byte that it is sent.
class EchoProcess {
public:
    EchoProcess() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0 || (pid = fork()) < 0) {
            throw std::system_error(errno, std::generic_category(), "cannot start a child");
        }
        socket_ = ends[pid == 0 ? 1 : 0];
        close(ends[pid == 0 ? 0 : 1]);
        if (pid == 0) {
            for (char byte = 0; read(socket_, &byte, 1) == 1 && write(socket_, &byte, 1) == 1;) {
            }
            _exit(0);
        }
    }
    EchoProcess(const EchoProcess&) = delete;
    EchoProcess& operator=(const EchoProcess&) = delete;
    ~EchoProcess() {
        close(socket_);
        waitpid(pid, nullptr, 0);
    }

    void round_trip() const {
        if (char byte = 0; write(socket_, &byte, 1) != 1 || read(socket_, &byte, 1) != 1) {
            throw std::runtime_error("the child has gone");
        }
    }

    pid_t pid = -1;

private:
    int socket_ = -1;
};

void measure_memcpy(benchmark::State& state) {
    MessageBuffer from{};
    MessageBuffer to{};
    state.counters["rate"] = message_bytes / time_of_each(scaled(200'000), [&] {
                                 benchmark::DoNotOptimize(from);
                                 std::memcpy(to.data(), from.data(), message_bytes);
                                 benchmark::DoNotOptimize(to);
                             });
}

void measure_process_read(benchmark::State& state) {
    MessageBuffer theirs{};
    MessageBuffer ours{};
    const EchoProcess child;
    const iovec local{ours.data(), message_bytes};
    const iovec remote{theirs.data(), message_bytes};
    state.counters["rate"] = message_bytes / time_of_each(scaled(50'000), [&] {
                                 if (process_vm_readv(child.pid, &local, 1, &remote, 1, 0) < 0) {
                                     throw Skipped("the host forbids process_vm_readv");
                                 }
                             });
}

void measure_round_trip(benchmark::State& state) {
    const EchoProcess child;
    state.counters["latency"] = time_of_each(scaled(20'000), [&] { child.round_trip(); }) / 1e3;
}

Finished run_messages(const Words& options) {
    Words command{"run", source_path("bench/modules/messages.c"), "--engine", "threaded", "--device", "roce"};
    command.insert(command.end(), options.begin(), options.end());
    return run_verbsim(command);
}

void measure_write(benchmark::State& state) {
    const int rounds = scaled(200'000);
    const Finished run =
        run_messages({"--no-checks", "--param", "write=1", "--param", fmt::format("rounds={}", rounds)});
    state.counters["rate"] = static_cast<double>(message_bytes) * rounds / run.number_after("elapsed_ns=");
}

void measure_qps(benchmark::State& state, int count) {
    // The first run may have to compile the module, and the compiler's memory would count.
    run_messages({});
    const Finished least = run_messages({"--param", "count=2"});
    const Finished run = run_messages({"--param", fmt::format("count={}", count)});
    state.counters["time"] = run.number_after("elapsed_ns=") / 1e3 / count;
    state.counters["memory"] = (run.peak_megabytes - least.peak_megabytes) * 1e3 / count;
}

/// A script that runs a perftest tool's server, and then its client once the server listens.
std::string perftest_script(std::string_view tool, std::size_t bytes, int rounds) {
    return fmt::format(
        "{0} -x 1 -F -s {1} -n {2} --report_gbits >/dev/null & "
        "while ! grep -qs ':4853 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do kill -0 $! || exit 1; sleep 0.1; done; "
        "{0} -x 1 -F -s {1} -n {2} --report_gbits 127.0.0.1 && wait $!",
        tool, bytes, rounds);
}

/// The figure in a column, counted from 0, of perftest's line of results for that size.
double perftest_figure(const Finished& run, std::size_t bytes, int column) {
    const std::size_t line = run.output.find(fmt::format("\n {} ", bytes));
    std::istringstream figures(line != std::string::npos ? run.output.substr(line) : "");
    double figure = 0;
    for (int index = 0; index <= column; ++index) {
        if (!(figures >> figure)) {
            throw std::runtime_error("perftest gave no result:\n" + run.output);
        }
    }
    return figure;
}

constexpr std::size_t latency_bytes = 2;

double average_rate(const Finished& run) {
    return perftest_figure(run, message_bytes, 3) / 8;
}

double typical_latency(const Finished& run) {
    return perftest_figure(run, latency_bytes, 4);
}

/// In a network namespace of its own, where perftest's port is free and out of others' reach.
Finished run_under_exec(const std::string& script) {
    try {
        run_program({"unshare", "--map-root-user", "--net", "sh", "-c", "command -v ib_write_bw && command -v ip"});
    } catch (const std::runtime_error&) {
        throw Skipped("it needs perftest, iproute2 and a network namespace");
    }
    return run_program({"unshare", "--map-root-user", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh",
                        verbsim_path(), "exec", "--", "sh", "-c", script});
}

void add_repeated(const std::string& name, std::function<void(benchmark::State&)> body) {
    add_once(name, std::move(body))->Repetitions(quick() ? 1 : 3);
}

[[maybe_unused]] const bool verbs_registered = [] {
    add_repeated("host/memcpy_64k", measure_memcpy);
    add_repeated("host/process_vm_readv_64k", measure_process_read);
    add_repeated("host/socket_round_trip", measure_round_trip);
    add_timed("verbs/send_64", [](benchmark::State& state) {
        time_module(state, "messages.c", {"--no-checks", "--device", "roce"});
    });
    add_repeated("verbs/write_64k", measure_write);
    add_repeated("exec/write_bw", [](benchmark::State& state) {
        state.counters["rate"] =
            average_rate(run_under_exec(perftest_script("ib_write_bw", message_bytes, scaled(20'000))));
    });
    add_repeated("exec/send_lat", [](benchmark::State& state) {
        state.counters["latency"] =
            typical_latency(run_under_exec(perftest_script("ib_send_lat", latency_bytes, scaled(10'000))));
    });
    for (const int count : {10'000, 100'000}) {
        add_repeated(fmt::format("scale/qps_{}", count),
                     [count](benchmark::State& state) { measure_qps(state, count); });
    }
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
