// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"

namespace verbsim::sim {

/// COMMAND and every process that descends from it, daemons too. Make it while verbsim has one thread: it blocks the
/// signals that it handles, and later threads inherit that.
///
/// A keeper process stands between verbsim and COMMAND, so that someone is left to end them all if verbsim is killed.
/// It has a copy of this object, passes signals on both ways, and ends with COMMAND's status.
class ProcessTree {
public:
    /// COMMAND's process gets the bridge's filter, and waits for `start`. The keeper calls `clean_up` when all have
    /// ended. Throws InputError.
    ProcessTree(const std::string& program, const std::vector<std::string>& command,
                const std::vector<std::string>& environment, const std::function<void()>& clean_up);
    ProcessTree(const ProcessTree&) = delete;
    ProcessTree& operator=(const ProcessTree&) = delete;
    ~ProcessTree();

    /// The filter's listener. Throws InputError if the host forbids one.
    Descriptor take_filter();
    void start();

    /// Waits until COMMAND ends, verbsim is told to stop, or `gives_up`, which is asked ten times a second. Then ends
    /// every process that is left. Gives COMMAND's status as a shell would; none if it was given up.
    std::optional<int> wait(const std::function<bool()>& gives_up);
    /// Makes `wait` and `await_signal` ask their question now. From any thread.
    void nudge();
    /// After `wait`: a signal that tells verbsim to stop at once, or 0 when `done`.
    int await_signal(const std::function<bool()>& done);

private:
    struct Signal {
        int number = 0;
        bool from_terminal = false;
    };

    [[noreturn]] void keep(pid_t simulator, const std::function<void()>& clean_up);
    Signal next_signal();
    void reap();
    void kill_all();

    sigset_t old_mask_{};
    Descriptor signals_{-1};
    Descriptor nudges_{-1};
    Descriptor gate_{-1};
    /// Children that are not COMMAND's: those that verbsim started with, and those that it may not kill.
    std::set<pid_t> other_children_;
    /// The keeper, and in the keeper COMMAND.
    pid_t command_ = 0;
    std::optional<int> status_;
};

}  // namespace verbsim::sim
