// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <csignal>

#include "core/abi/kthread.h"

namespace verbsim::sim {

/// A task that takes SIGKILL and can be waited for.
class ProgramThread {
public:
    template <auto Body, class Owner>
    void start(Owner& owner, const char* name) {
        owner_ = &owner;
        task_ = kthread_create(
            [](void* argument) {
                auto& self = *static_cast<ProgramThread*>(argument);
                allow_signal(SIGKILL);
                complete(&self.started_);
                (static_cast<Owner*>(self.owner_)->*Body)();
                complete_all(&self.ended);
                return 0;
            },
            this, "%s", name);
        get_task_struct(task_);
        wake_up_process(task_);
        wait_for_completion(&started_);
    }

    void kill() { send_sig(SIGKILL, task_, 1); }

    void join() {
        wait_for_completion(&ended);
        kthread_stop_put(task_);
    }

    completion ended{};

private:
    void* owner_ = nullptr;
    task_struct* task_ = nullptr;
    completion started_{};
};

}  // namespace verbsim::sim
