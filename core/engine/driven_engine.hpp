// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>

#include "core/engine/engine.hpp"
#include "core/engine/observer.hpp"

namespace verbsim::engine {

/// How long modules usually stay loaded: until nothing can run and no alarm is due within this time. A thread that is
/// busy until told to stop would spend all of it, hence the steps.
inline constexpr Nanoseconds usual_stay_ns = 1'000'000'000;
inline constexpr std::uint64_t usual_stay_steps = 1000;

/// An engine as a run's first task sees it: that task alone decides when the others have had their time.
class DrivenEngine : public Engine {
public:
    /// Lets the other tasks run until none can and no alarm is due within `span`, or for about `steps` steps.
    /// False if nothing will ever run again.
    virtual bool settle(Nanoseconds span, std::uint64_t steps) = 0;
    /// Lets the other tasks run while the modules are loaded. A search varies how long, and if `can_unload` may end it
    /// at any moment.
    virtual void stay_loaded(bool can_unload) = 0;
    /// Whether any other task, but for the residents, is more than standing by.
    virtual bool others_are_busy() = 0;
    /// Visits the other tasks; on real threads, only those that are parked.
    virtual void visit_others(const std::function<void(const Task&)>& visit) = 0;
    /// Has the observer explain why, and ends the run.
    [[noreturn]] virtual void stall(Stall why) = 0;
};

/// Whether the current task, a first one, waits for this one while it is busy. Only a boot waits for the residents.
inline bool is_waited_for(const Task& task) {
    return &task != &current() && (task.party != Party::resident || current().party == Party::resident);
}

/// It sleeps until there is work, or loops until it is told to stop, and may do so for ever.
inline bool is_standing_by(const Wait* wait, bool timed, bool daemon) {
    if (wait != nullptr && !timed) {
        return wait->idle;
    }
    return daemon || (wait != nullptr && wait->idle);
}

}  // namespace verbsim::engine
