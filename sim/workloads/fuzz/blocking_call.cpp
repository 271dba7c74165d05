// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/fuzz/blocking_call.hpp"

#include <fmt/core.h>

#include "core/abi/kthread.h"
#include "core/base/finding.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"

namespace verbsim::sim {
namespace {

constexpr unsigned long patient_ticks = 500;

}  // namespace

BlockingCall::BlockingCall(uapi::SimulatedProcess& process, int descriptor, Call call)
    : process_(process), descriptor_(descriptor), file_(process.find(descriptor)), call_(call) {
    init_completion(&returned_);
    init_completion(&watch_ended_);
    is_watched_ = !IS_ERR(kthread_run(watch, this, "user"));
}

BlockingCall::~BlockingCall() {
    if (is_watched_) {
        complete_all(&returned_);
        wait_for_completion(&watch_ended_);
        sleeper_.notified = false;
    }
    if (file_ != nullptr) {
        file_->put();
    }
}

bool BlockingCall::has_its_file() {
    uapi::File* now = process_.find(descriptor_);
    if (now != nullptr) {
        now->put();
    }
    return now == file_;
}

/// Whoever made the file readable has had a whole wait in which to wake it.
bool BlockingCall::is_left_asleep() {
    const auto sleeps_idly = [this] { return sleeper_.task->wait != nullptr && sleeper_.task->wait->idle; };
    return process_.poll(descriptor_).readable && wait_for_completion_timeout(&returned_, patient_ticks) == 0 &&
           process_.poll(descriptor_).readable && has_its_file() && sleeps_idly() && !engine::get().timed_out_early();
}

int BlockingCall::watch(void* argument) {
    auto& self = *static_cast<BlockingCall*>(argument);
    if (wait_for_completion_timeout(&self.returned_, patient_ticks) == 0) {
        self.process_.enter();
        if (self.is_left_asleep()) {
            const Origin& wait = self.sleeper_.task->origin;
            check::report({.kind = Kind::warning,
                           .summary = fmt::format("{} sleeps on though its file is readable: a wake-up has been lost.",
                                                  self.sleeper_.task->name.data()),
                           .origin = wait,
                           .evidence = {{"It sleeps here", wait}},
                           .advice = "Wake the file's queue after each event that is added to it."});
        }
        kernel::use_user_memory(nullptr);
        self.sleeper_.notified = true;
        kernel::try_to_wake_up(self.sleeper_, TASK_INTERRUPTIBLE, self.call_);
    }
    kthread_complete_and_exit(&self.watch_ended_, 0);
}

}  // namespace verbsim::sim
