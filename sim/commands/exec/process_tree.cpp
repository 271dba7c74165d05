// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "core/base/text.hpp"
#include "uapi/bridge/filter.hpp"

namespace verbsim::sim {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// How long COMMAND has to end by itself, and how close two Ctrl-Cs must be to overrule it.
constexpr std::chrono::seconds grace_period(2);
constexpr int signal_status_base = 128;

bool has_child(idtype_t type, pid_t pid) {
    siginfo_t ignored{};
    return waitid(type, static_cast<id_t>(pid), &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/// Until we wait for a child, its pid is given to no other process.
std::set<pid_t> own_children() {
    std::set<pid_t> children;
    DIR* processes = has_child(P_ALL, 0) ? opendir("/proc") : nullptr;
    if (processes == nullptr) {
        return children;
    }
    while (const dirent* entry = readdir(processes)) {
        if (const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
            pid > 0 && has_child(P_PID, pid)) {
            children.insert(pid);
        }
    }
    closedir(processes);
    return children;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) {
        pointers.push_back(const_cast<char*>(word.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

sigset_t handled_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2}) {
        sigaddset(&signals, signal);
    }
    struct sigaction hang_up {};
    if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) {
        sigaddset(&signals, SIGHUP);
    }
    return signals;
}

bool make_socket_pair(std::array<int, 2>& ends) {
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
}

bool asks_to_stop(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGHUP;
}

}  // namespace

ProcessTree::ProcessTree(const std::string& program, const std::vector<std::string>& command,
                         const std::vector<std::string>& environment, const std::function<void()>& clean_up)
    : other_children_(own_children()) {
    const pid_t simulator = getpid();
    // Orphans become our children. That also keeps them our descendants, which is what Yama asks for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const auto child_action = std::signal(SIGCHLD, SIG_DFL);
    const sigset_t signals = handled_signals();
    sigprocmask(SIG_BLOCK, &signals, &old_mask_);
    signals_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    nudges_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    std::array<int, 2> gate{-1, -1};
    command_ = signals_.get() >= 0 && nudges_.get() >= 0 && make_socket_pair(gate) ? fork() : -1;
    if (command_ < 0) {
        throw InputError("cannot start {}: {}", command.front(), std::strerror(errno));
    }
    if (command_ != 0) {
        close(gate[0]);
        gate_ = Descriptor(gate[1]);
        return;
    }
    close(gate[1]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    // A copy of the filter's listener lies unread in this socket until the keeper ends. Without a listener the host
    // fails each filtered call, and programs that outlived verbsim for a moment would act on those answers.
    std::array<int, 2> store{-1, -1};
    command_ = make_socket_pair(store) ? fork() : -1;
    if (command_ < 0) {
        std::fprintf(stderr, "verbsim: cannot start %s: %s\n", program.c_str(), std::strerror(errno));
        _exit(2);
    }
    if (command_ != 0) {
        close(gate[0]);
        keep(simulator, clean_up);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, child_action);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
    if (char byte = 0; uapi::bridge::install_filter({store[0], gate[0]}) && read(gate[0], &byte, 1) == 1) {
        execvpe(program.c_str(), pointers_to(command).data(), pointers_to(environment).data());
        std::fprintf(stderr, "verbsim: cannot run %s: %s\n", program.c_str(), std::strerror(errno));
    }
    _exit(2);
}

void ProcessTree::keep(pid_t simulator, const std::function<void()>& clean_up) {
    // `timeout -s KILL` and CI runners kill verbsim's whole group.
    setpgid(0, 0);
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    other_children_.clear();
    const sigset_t signals = handled_signals();
    while (!status_ && getppid() == simulator) {
        siginfo_t sent{};
        const int signal = sigwaitinfo(&signals, &sent);
        if (signal == SIGCHLD) {
            reap();
        } else if (signal > 0) {
            kill(sent.si_pid == simulator ? command_ : simulator, signal);
        }
    }
    kill_all();
    // Always: one signal may have killed both, and COMMAND be the first to go.
    clean_up();
    _exit(status_.value_or(2));
}

ProcessTree::~ProcessTree() {
    kill_all();
}

Descriptor ProcessTree::take_filter() {
    return uapi::bridge::receive_filter(gate_.get());
}

void ProcessTree::start() {
    [[maybe_unused]] const ssize_t written = write(gate_.get(), "", 1);
}

void ProcessTree::nudge() {
    eventfd_write(nudges_.get(), 1);
}

ProcessTree::Signal ProcessTree::next_signal() {
    constexpr int period_ms = 100;
    std::array<pollfd, 2> sources{{{signals_.get(), POLLIN, 0}, {nudges_.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), period_ms);
    eventfd_t count = 0;
    eventfd_read(nudges_.get(), &count);
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof(signal)) != sizeof(signal)) {
        return {};
    }
    return {static_cast<int>(signal.ssi_signo), signal.ssi_code == SI_KERNEL};
}

void ProcessTree::reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        other_children_.erase(pid);
        if (pid == command_ && !status_) {
            status_ = WIFEXITED(status) ? WEXITSTATUS(status) : signal_status_base + WTERMSIG(status);
        }
    }
}

void ProcessTree::kill_all() {
    // Each round makes the next generation our children.
    for (bool found = true; found;) {
        std::vector<pid_t> killed;
        for (const pid_t pid : own_children()) {
            if (!other_children_.contains(pid) && kill(pid, SIGKILL) == 0) {
                killed.push_back(pid);
            }
        }
        for (const pid_t pid : killed) {
            waitpid(pid, nullptr, __WALL);
        }
        found = !killed.empty();
    }
}

std::optional<int> ProcessTree::wait(const std::function<bool()>& gives_up) {
    auto deadline = SteadyClock::time_point::max();
    auto last_interrupt = SteadyClock::now() - grace_period;
    int stopped_by = 0;
    while (!status_ && !gives_up() && SteadyClock::now() < deadline) {
        const auto [signal, from_terminal] = next_signal();
        const auto now = SteadyClock::now();
        if (signal == SIGCHLD) {
            reap();
        } else if (from_terminal && signal != SIGHUP) {
            // COMMAND has had it too, and a debugger or an interpreter means to live on.
            stopped_by = signal;
            deadline = now - std::exchange(last_interrupt, now) < grace_period ? now : deadline;
        } else if (signal != 0 && signal != SIGPIPE) {
            kill(command_, signal);
            if (asks_to_stop(signal)) {
                stopped_by = signal;
                deadline = std::min(deadline, now + grace_period);
            }
        }
    }
    kill_all();
    return !status_ && SteadyClock::now() >= deadline ? signal_status_base + stopped_by : status_;
}

int ProcessTree::await_signal(const std::function<bool()>& done) {
    // One request often comes twice, to the process and to its group.
    const auto deaf_until = SteadyClock::now() + grace_period / 2;
    while (!done()) {
        if (const int signal = next_signal().number; asks_to_stop(signal) && SteadyClock::now() > deaf_until) {
            return signal;
        }
    }
    return 0;
}

}  // namespace verbsim::sim
