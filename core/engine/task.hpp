// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"

namespace verbsim::engine {

using Nanoseconds = std::uint64_t;
inline constexpr Nanoseconds never = std::numeric_limits<Nanoseconds>::max();

enum class Context : std::uint8_t { process, softirq, hardirq };

/// On whose behalf a task runs or an alarm is set.
enum class Party : std::uint8_t {
    /// The code under test, of its own accord: its init and exit, its threads and timers, and the work that they queue.
    user,
    /// A core or verbsim, and whatever answers a device, though it may call the user's code.
    core,
    /// Hardware, which needs no CPU.
    device,
    /// What a boot has left running, and all that this starts. It may go on for ever.
    resident,
};

/// In place of a CPU's number: the task can migrate, or the handler land anywhere.
inline constexpr int any_cpu = -1;
/// The task stays on the first CPU that it is seen on.
inline constexpr int some_cpu = -2;
/// The handler runs on the CPU of the task that raises it.
inline constexpr int this_cpu = -3;

/// What the step that starts at a switch point does to its object. Two steps on one object commute only if both read.
enum class Action : std::uint8_t {
    read,
    /// Changes state in a way that can let a loop end. The right choice when in doubt.
    write,
    /// Locks and unlocks come in pairs, so a loop of them alone makes no progress.
    lock,
    unlock,
    /// Sleeps or yields, and changes nothing else.
    pause,
    /// A module's unmarked accesses. They order nothing, so they do not hide a data race.
    plain_read,
    plain_write,
    /// Touches a whole range, as kfree and memcpy do: it orders nothing, and commutes with nothing.
    sweep,
};

struct Step {
    Action action = Action::read;
    /// Null stands for an object of the task's own.
    const void* object = nullptr;
    Call call;
};

/// Whether it is a primitive's step or a marked access, which can order one task after another.
constexpr bool synchronises(Action action) {
    return action != Action::plain_read && action != Action::plain_write && action != Action::sweep;
}

constexpr bool only_reads(const Step& step) {
    return step.action == Action::read || step.action == Action::plain_read;
}

/// Whether the order of two tasks' steps can matter.
constexpr bool conflict(const Step& one, const Step& other) {
    return one.action == Action::sweep || other.action == Action::sweep ||
           (one.object == other.object && one.object != nullptr && !(only_reads(one) && only_reads(other)));
}

struct Task;

/// What a parked task waits for. It lives on that task's stack, and the hang checker reads it.
struct Wait {
    Call call;
    const void* object = nullptr;
    /// Completes "waits for ...", for a wait that is not for a lock: "a completion", "its work items to finish".
    const char* what = "";
    /// The `lockdep_map` of the lock, or of the pseudo-lock, that names this wait in a report.
    const void* lock = nullptr;
    /// Lists the tasks that must each move before this wait can end. Null if unknown, as for a completion; for a
    /// real lock the validator knows them. It is called between steps and only reads.
    void (*blockers)(const Wait& wait, arena::Vector<const Task*>& tasks) = nullptr;
    /// It waits to take `lock`, a real one.
    bool acquires = false;
    /// A signal would end it, so it is not stuck for good while other tasks run.
    bool breakable = false;
    /// A reader of `lock`.
    bool shared = false;
    /// The task keeps its CPU, so an interrupt can land on it.
    bool spins = false;
    /// An interruptible wait for work to do. At the end of a run, a task that waits like this is not stuck.
    bool idle = false;
};

/// A thread of execution: a kernel thread, a process inside a system call, a worker running its items, or one
/// run of an interrupt handler. It is freed when it ends.
struct Task {
    /// In order of creation. A schedule's tasks count on from the last that the boot left alive, or from 1.
    std::uint32_t id = 0;
    Context context = Context::process;
    Party party = Party::core;
    std::array<char, 32> name{};

    /// Changed only by the task itself, through core/kernel/preempt.hpp.
    bool irqs_off = false;
    int preempt_depth = 0;
    int bh_depth = 0;

    /// The CPU that it is bound to, `any_cpu` or `some_cpu`. Change it through `Engine::bind`.
    int affinity = any_cpu;
    /// How deep it is in `migrate_disable()`, and whether that is all that binds it.
    int migration_depth = 0;
    bool bound_for_now = false;

    /// It has read the time, so a loop that it goes round may be waiting for a deadline.
    bool reads_clock = false;
    /// It loops until told to stop, so its running for ever is no fault.
    bool daemon = false;
    /// The engine wants `enter_atomic` and `leave_atomic` for this task.
    bool tracked = false;

    /// The step that it takes next or is taking.
    Step step;
    /// Set while it is parked.
    const Wait* wait = nullptr;
    /// Its wait has a deadline.
    bool timed = false;
    /// Since its last switch point it has done something that may let a loop end.
    bool progressed = false;
    /// A module's accesses since its last switch point.
    std::uint32_t accesses = 0;
    /// How many locks it holds, for strategies that steer.
    std::uint32_t locks_held = 0;
    /// The `lockdep_map` of the lock in whose queue it stands, parked or not.
    const void* entering_lock = nullptr;
    /// The engine's count of steps when it was created.
    std::uint64_t first_step = 0;
    /// The same when it last began a wait or a work item.
    std::uint64_t rested_step = 0;
    /// The handler that runs on top of it.
    const Task* interrupted_by = nullptr;
    /// Its latest step or wait, in a run that keeps a history.
    Origin origin;
    std::span<std::byte> stack;

    void (*body)(void* argument) = nullptr;
    void* argument = nullptr;
    /// The thread function, work function, handler or probe that it is in, or as a new thread is about to call.
    const void* function = nullptr;
    /// For a worker of the deterministic engine: where its item was queued.
    Origin queued_at;

    /// Owned by the run's strategy; 0 in a new task.
    std::int64_t priority = 0;
    /// Owned by core/check.
    void* checks = nullptr;
    /// Owned by core/kernel, which is called back when the task ends.
    void* kernel = nullptr;
    void (*on_exit)(Task& task) = nullptr;

    [[nodiscard]] bool atomic() const {
        return (static_cast<int>(context) | static_cast<int>(irqs_off) | preempt_depth | bh_depth) != 0;
    }
    /// The kernel's `in_interrupt()`.
    [[nodiscard]] bool in_interrupt() const { return context != Context::process || bh_depth != 0; }
};

}  // namespace verbsim::engine
