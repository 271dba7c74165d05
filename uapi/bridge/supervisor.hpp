// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {

/// Takes the calls that the filter stops, and keeps the tasks that carry them out. An idle one counts as running.
class Supervisor {
public:
    Supervisor(Server& server, Descriptor listener);

    [[nodiscard]] int listener() const { return listener_.get(); }
    /// In the server's task, when the listener is readable.
    void take_call();
    /// Ends the sleeps of the calls whose threads have died.
    void kill_abandoned_calls();
    /// From any thread. The tasks end when they have nothing left to do.
    void stop();

private:
    void work();

    Server& server_;
    const Descriptor listener_;

    /// Guards what follows. The server's mutex may be taken under it.
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::unique_ptr<Trap>> waiting_;
    std::set<Trap*> running_;
    std::size_t idle_tasks_ = 0;
    bool stopped_ = false;
};

}  // namespace verbsim::uapi::bridge
