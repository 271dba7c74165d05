// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>

#include "core/engine/engine.hpp"
#include "core/engine/observer.hpp"

namespace verbsim::engine {

/// An engine as a run's first task sees it: that task alone decides when the others have had their time.
class DrivenEngine : public Engine {
public:
    /// Lets the other tasks run until none can and no alarm is due within `span`, or for about `steps` steps.
    /// False if nothing will ever run again.
    virtual bool settle(Nanoseconds span, std::uint64_t steps) = 0;
    /// Whether any other task is more than standing by.
    virtual bool others_are_busy() = 0;
    /// Visits the other tasks; on real threads, only those that are parked.
    virtual void visit_others(const std::function<void(const Task&)>& visit) = 0;
    /// Has the observer explain why, and ends the run.
    [[noreturn]] virtual void stall(Stall why) = 0;
};

/// It sleeps until there is work, or loops until it is told to stop, and may do so for ever.
inline bool is_standing_by(const Wait* wait, bool timed, bool daemon) {
    if (wait != nullptr && !timed) {
        return wait->idle;
    }
    return daemon || (wait != nullptr && wait->idle);
}

}  // namespace verbsim::engine
