// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/supervisor.hpp"

#include <sys/ioctl.h>

#include "uapi/bridge/server.hpp"

namespace verbsim::uapi::bridge {

Supervisor::Supervisor(Server& server, Descriptor listener) : server_(server), listener_(std::move(listener)) {
    // From Linux 6.6 on, this hands the CPU straight from the caller to us and back. Older headers lack its name.
    constexpr unsigned long set_flags = SECCOMP_IOW(4, __u64);
    constexpr unsigned long synchronous_wake_up = 1;
    ioctl(listener_.get(), set_flags, synchronous_wake_up);
}

void Supervisor::take_call() {
    seccomp_notif call{};
    if (ioctl(listener(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        return;
    }
    auto trap = std::make_unique<Trap>(server_, listener(), call);
    if (!trap->needs_task()) {
        return;
    }
    std::unique_lock lock(mutex_);
    waiting_.push_back(std::move(trap));
    const bool needs_another = waiting_.size() > idle_tasks_;
    lock.unlock();
    if (needs_another) {
        server_.spawn("client", [this] { work(); });
    } else {
        changed_.notify_one();
    }
}

void Supervisor::work() {
    for (std::unique_lock lock(mutex_);;) {
        ++idle_tasks_;
        changed_.wait(lock, [this] { return stopped_ || !waiting_.empty(); });
        --idle_tasks_;
        if (waiting_.empty()) {
            return;
        }
        // A run that halts drops the task here, and with it the trap.
        Trap* trap = waiting_.front().release();
        waiting_.pop_front();
        running_.insert(trap);
        lock.unlock();
        trap->run();
        lock.lock();
        running_.erase(trap);
        delete trap;
    }
}

void Supervisor::kill_abandoned_calls() {
    const std::lock_guard lock(mutex_);
    for (Trap* trap : running_) {
        if (trap->is_abandoned()) {
            server_.with_mutex([trap] { trap->kill(); });
        }
    }
}

void Supervisor::stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
}

}  // namespace verbsim::uapi::bridge
