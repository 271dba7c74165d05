// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/engine/task.hpp"

namespace verbsim::engine {

/// Why a run cannot go on.
enum class Stall : std::uint8_t {
    /// No task can run and no alarm is set.
    nothing_can_run,
    /// Tasks run, but only round loops that they have been round before.
    endless_loop,
    /// A task has waited for far longer than Linux allows, while timers go on.
    long_wait,
    /// Not the modules' fault: the run has no verdict.
    step_limit,
};

struct Fault {
    enum class Cause : std::uint8_t {
        bad_address,
        /// Outside the address space, so the processor does not say what it was.
        bad_pointer,
        stack_overflow,
        arithmetic,
        bad_instruction,
        /// A loop with no switch point and no access to memory.
        watchdog,
        /// These two are limits of ours. The first is a loop like the last that may yet end.
        long_silence,
        too_many_tasks,
    };

    Cause cause;
    std::uintptr_t address = 0;
    Origin origin;
    /// The return addresses beyond `origin`, innermost first.
    std::vector<Site> callers = {};
};

/// How an engine tells the checkers above it what happens.
class Observer {
public:
    virtual ~Observer() = default;

    /// In the task, after its body.
    virtual void on_exit(Task& task) = 0;
    /// After a boot, in no task. What exists now is there before every schedule.
    virtual void on_booted() = 0;
    /// Looks for tasks that wait for one another. True ends the run.
    virtual bool find_deadlock(std::span<Task* const> tasks) = 0;
    /// The run ends after these two.
    virtual void on_stall(Stall stall, std::span<Task* const> tasks) = 0;
    virtual void on_fault(const Fault& fault, const Task& task) = 0;

    /// These are called only in a run with `trace_order`. `from` is null for an alarm.
    virtual void on_step(Task& task) = 0;
    virtual void on_handover(const Task* from, Task& to) = 0;
};

}  // namespace verbsim::engine
