// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/completion.h"
#include "core/kernel/sched/thread.hpp"
#include "uapi/simulated_process.hpp"

namespace verbsim::sim {

/// Stands by while the current task waits for a file in a system call. If that lasts a few seconds it sends a signal,
/// as a user would press Ctrl-C; and if the file is readable by then, a wake-up has been lost, which is a finding.
class BlockingCall {
public:
    BlockingCall(uapi::SimulatedProcess& process, int descriptor, Call call);
    BlockingCall(const BlockingCall&) = delete;
    BlockingCall& operator=(const BlockingCall&) = delete;
    ~BlockingCall();

    /// If it is not, nothing would end the wait.
    [[nodiscard]] bool is_watched() const { return is_watched_; }

private:
    static int watch(void* self);
    /// Another thread may have closed the descriptor, and opened something else under its number.
    bool has_its_file();
    bool is_left_asleep();

    uapi::SimulatedProcess& process_;
    int descriptor_;
    uapi::File* file_;
    kernel::Thread& sleeper_ = kernel::current_thread();
    Call call_;
    completion returned_{};
    completion watch_ended_{};
    bool is_watched_ = false;
};

}  // namespace verbsim::sim
