// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/exec.hpp"

#include <sys/resource.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <thread>

#include "core/base/guard.hpp"
#include "core/base/text.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "sim/commands/exec/control.hpp"
#include "sim/commands/exec/failure_log.hpp"
#include "sim/commands/exec/process_tree.hpp"
#include "sim/commands/exec/program.hpp"
#include "sim/commands/exec/providers.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/output/lcov.hpp"
#include "sim/output/pcap.hpp"
#include "sim/output/text_report.hpp"
#include "sim/session/session.hpp"
#include "sim/session/typical_walk.hpp"
#include "sim/workloads/init/builtin_core.hpp"
#include "sim/workloads/init/slots.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::sim {
namespace {

/// eth0 and eth1 are always there.
constexpr unsigned least_interfaces = 2;

void tell(const std::string& sentence) {
    std::fprintf(stderr, "verbsim: %s\n", sentence.c_str());
}

/// Prints each finding as it happens.
class LiveReport {
public:
    LiveReport(Session& session, const KnownFindings& known) : session_(session), known_(known) {}

    void add(const Finding& finding) {
        const std::lock_guard lock(symbols_mutex_);
        if (known_.match(finding)) {
            const std::size_t before = existing_.size();
            if (known_.note_if_existing(finding, existing_) && existing_.size() != before) {
                tell("a known bug of Linux's own: " + existing_.back().summary);
            }
            return;
        }
        ++count_;
        auto recording = std::make_shared<Recording>();
        recording->findings = {finding};
        {
            const Guard guard(machine().history->guard);
            recording->history = *machine().history;
        }
        Page page(wants_colour(STDERR_FILENO));
        write_findings(page, {.findings = {{recording, 0}}, .live = true}, session_.symbols(), "");
        std::fprintf(stderr, "\nverbsim: %s\n", page.text().c_str());
    }

    std::string place_of(Site site) {
        const std::lock_guard lock(symbols_mutex_);
        const Frame& frame = session_.symbols().frames(site).front();
        return fmt::format("{}() at {}:{}", frame.function, frame.file.substr(frame.file.rfind('/') + 1), frame.line);
    }

    [[nodiscard]] std::size_t count() const { return count_; }

private:
    Session& session_;
    const KnownFindings& known_;
    std::vector<BriefFinding> existing_;
    std::mutex symbols_mutex_;
    std::size_t count_ = 0;
};

/// Each shared queue and each open file takes one of the simulator's.
void raise_descriptor_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/// The processes have gone, so a call or a release that cannot end is a hang.
void wait_for_releases(const uapi::bridge::Server& server, engine::DrivenEngine& engine) {
    constexpr engine::Nanoseconds round_ns = 1'000'000;
    constexpr engine::Nanoseconds limit_ns = 60'000'000'000;
    constexpr std::uint64_t round_steps = 50;
    const engine::Nanoseconds deadline = engine.now() + limit_ns;
    while (server.busy()) {
        if ((!engine.settle(round_ns, round_steps) || engine.now() > deadline) && server.busy()) {
            engine.stall(engine::Stall::nothing_can_run);
        }
        std::this_thread::sleep_for(std::chrono::nanoseconds(round_ns / 10));
    }
}

/// Runs the machine for as long as COMMAND lasts. Gives COMMAND's status, or none if the machine stopped first.
std::optional<int> host(Session& session, uapi::bridge::Server& server, ProcessTree& processes, std::uint64_t seed,
                        Gaps& gaps) {
    std::atomic<bool> started = false;
    std::atomic<bool> over = false;
    session.while_loaded = [&] {
        kernel::core().load_module("rdma_ucm");
        offer_mock_links();
        started = true;
        processes.start();
        server.serve();
        wait_for_releases(server, session.engine());
        kernel::core().unload_module("rdma_ucm");
    };
    std::optional<int> status;
    // Tasks that wait for a client notice a halt only when it has gone, so this is no task.
    std::thread watcher([&] {
        status = processes.wait([&] { return over || (started && engine::ThreadedEngine::halted()); });
        server.disconnect();
        if (const int signal = processes.await_signal([&] { return over.load(); }); signal != 0) {
            server.remove_folder();
            _exit(128 + signal);
        }
    });
    TypicalWalk unused;
    gaps = session.record(unused, seed)->gaps;
    over = true;
    processes.nudge();
    watcher.join();
    session.while_loaded = nullptr;
    return status;
}

void print_log_line(std::uint64_t time_ns, std::string_view line) {
    Page page(false);
    page.line(0, with_timestamp(time_ns, line));
    std::fputs(page.text().c_str(), stderr);
}

}  // namespace

int exec_command(const Request& request) {
    const std::string program = find_program(request.program.front());
    KnownFindings known(request);
    const Preload preload;
    const Providers providers(request.setup);
    Setup setup = request.setup;
    if (setup.devices.empty()) {
        setup.devices = {setup.linux_tree.empty() ? "roce" : "rxe"};
    }
    Session session(setup);
    known.use_for(session);
    adapt_builtin_core_to_programs();
    kernel::share_with_host();
    LiveReport report(session, known);
    FailureLog failures(request.log ? tell : std::function<void(const std::string&)>(),
                        [&](Site site) { return report.place_of(site); });
    arena::part<kernel::Reasons>().listener = &failures;
    machine().snapshot();

    std::optional<Capture> capture;
    if (!request.pcap.empty()) {
        // A path that cannot be written is refused before COMMAND runs.
        std::ignore = capture.emplace().save(request.pcap);
    }
    session.on_new_finding = [&](const Finding& finding) { report.add(finding); };
    if (request.log) {
        session.on_log_line = print_log_line;
    }
    uapi::bridge::Server server({"/dev/infiniband", "/sys/class/infiniband", "/sys/class/misc/rdma_cm"},
                                std::max(least_interfaces, static_cast<unsigned>(setup.devices.size())));
    server.after_call = std::bind_front(&FailureLog::after_call, &failures);
    server.control = control_machine;
    server.tell = tell;
    ProcessTree processes(program, request.program, preload.environment(providers.added_to(server.environment())),
                          [&] { server.remove_folder(); });
    server.supervise(processes.take_filter());
    raise_descriptor_limit();
    Gaps gaps;
    const std::optional<int> status = host(session, server, processes, mix(request.search.seed, 0), gaps);

    const std::vector<std::string> incomplete = gaps.sentences();
    if (report.count() != 0) {
        tell(counted(report.count(), "finding") + (status ? "." : "; the machine could not go on."));
    } else if (!status && incomplete.empty()) {
        tell("the machine could not go on after a finding that is suppressed or known, or an error that is expected.");
    }
    for (const std::string& reason : incomplete) {
        tell("incomplete: " + reason);
    }
    if (capture) {
        tell(capture->save(request.pcap));
    }
    if (setup.coverage) {
        tell(save_coverage(request.out));
    }
    if (status.value_or(0) != 0) {
        if (const auto lines = failures.latest(); !lines.empty()) {
            tell("COMMAND failed. These are the last verbs and requests that did; --log shows all:");
            for (const std::string& line : lines) {
                std::fprintf(stderr, "  %s\n", line.c_str());
            }
        }
        return *status;
    }
    return status && report.count() == 0 && incomplete.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace verbsim::sim
